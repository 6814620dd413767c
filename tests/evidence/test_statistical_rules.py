"""False alarms and power, on claims whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from sympy import Rational

from vscheck import Claim, Growth, Model, Sample, check, grid, integers, observable, reals, replace
from vscheck.evidence.sampling.statistics import SECOND_LOOK, Rule, mean_interval, share_interval, slope

rate, power, c = reals("rate power c")
(n,) = integers("n")
uniform, size = observable("uniform"), observable("size")
DELTA = Rational(1, 5)


def chances(true_rate, allowed, settings):
    """The exact probabilities that one setting is supported, and rejected, within two looks."""
    rule = Rule(settings)
    first = max(30, rule.enough(allowed))
    later = (SECOND_LOOK - 1) * first
    supports = [rule.upper(k, first + later) <= allowed for k in range(first + later + 1)]
    rejects = [rule.lower(k, first + later) > allowed for k in range(first + later + 1)]
    more = stats.binom.pmf(np.arange(later + 1), later, true_rate)
    supported = rejected = 0
    for k, chance in enumerate(stats.binom.pmf(np.arange(first + 1), first, true_rate)):
        if rule.upper(k, first) <= allowed:
            supported += chance
        elif rule.lower(k, first) > allowed:
            rejected += chance
        else:
            supported += chance * (more @ supports[k : k + later + 1])
            rejected += chance * (more @ rejects[k : k + later + 1])
    return supported, rejected


@pytest.mark.parametrize("allowed", [0.5, 0.2, 0.05])
@pytest.mark.parametrize("settings", [1, 16])
def test_exact_error_rates_and_power(allowed, settings):
    supported, rejected = chances(allowed, allowed, settings)
    assert supported * settings <= 0.01
    assert rejected * settings <= 0.001
    assert chances(allowed / 2, allowed, settings)[0] > 0.97
    assert chances(min(2 * allowed, 0.8), allowed, settings)[1] > 0.99


def test_bounds_agree_with_scipy():
    interval = stats.binomtest(7, 50).proportion_ci
    assert Rule(1).upper(7, 50) == pytest.approx(interval(1 - 0.01).high)
    assert Rule(1).lower(7, 50) == pytest.approx(interval(1 - 0.001).low)
    assert share_interval(7, 50) == pytest.approx((0.14, *interval(0.95)))
    values = [0.3, 0.35, 0.28, 0.41]
    assert mean_interval(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def coin(true_rate, **more):
    return Claim(
        "coin",
        holds=uniform >= rate,
        fails_with_probability=DELTA,
        model=Model(lambda rng: {"uniform": rng.random()}, grid(rate=true_rate)),
        controls=[replace(rate, 1)],
        **{"evidence": [Sample()]} | more,
    )


def verdicts(claim, seeds):
    return [check(claim, profile="quick", seed=seed).claims[0].verdict for seed in range(seeds)]


@pytest.mark.parametrize(
    ("true_rate", "expected"), [(0.05, "supported"), (0.2, "undecided"), (0.45, "rejected")]
)
def test_whole_checks_on_twenty_seeds(true_rate, expected):
    assert verdicts(coin(true_rate), 20) == [expected] * 20


@pytest.mark.parametrize(
    ("probability", "expected"), [(Rational(1, 2), "rejected"), (Rational(1, 10), "undecided")]
)
def test_a_planted_event_counts_at_its_probability_and_never_supports(probability, expected):
    assert verdicts(coin(1, evidence=[Sample(planted=probability)]), 1) == [expected]


def test_slope_bound_false_alarms():
    rng = np.random.default_rng(0)
    x = np.log([10, 30, 100])
    bounds = [
        slope(
            x, [0.25 * each + rng.normal(0, spread, 8) for each, spread in zip(x, (1, 0.3, 0.1), strict=True)]
        )[1]
        for _ in range(5000)
    ]
    assert np.mean(np.array(bounds) > 0.25) <= 0.002


def family(exponent, holds, sizes=(10, 100, 1000)):
    def draw(rng, n):
        return {"size": exponent(n) * rng.lognormal(0, 0.1)}

    return Claim(
        "family",
        holds=holds,
        constants={c: 1000},
        model=Model(draw, grid(n=sizes)),
        evidence=[Sample(), Growth(c, along=n)],
    )


@pytest.mark.parametrize(
    ("growth", "holds", "expected"),
    [
        (lambda n: 1, size <= c, "supported"),
        (lambda n: min(n, 100), size <= c, "supported"),  # It levels off.
        (lambda n: n**-0.5, size <= c, "supported"),  # It improves.
        (lambda n: n**0.5, size <= c, "rejected"),
        (lambda n: 1e6 * n**-0.5, size >= c, "rejected"),
    ],
)
def test_growth_along_a_family(growth, holds, expected):
    assert verdicts(family(growth, holds), 3) == [expected] * 3


def test_a_family_shorter_than_a_decade_decides_nothing():
    (result,) = check(family(lambda n: n, size <= c, sizes=(10, 50)), profile="quick").claims
    assert result.verdict == "undecided"
    assert "decade" in result.reason
