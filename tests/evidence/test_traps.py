"""Claims on which a careless evaluation would give the wrong verdict."""

import itertools
import sys

import numpy as np
import pytest
from sympy import Abs, Eq, Implies, Max, Rational, Symbol, exp, log

from vscheck import (
    Claim,
    Growth,
    InputError,
    Model,
    Sample,
    Verdict,
    at_every_step,
    check,
    examples,
    for_all,
    grid,
    integers,
    iterates,
    observable,
    reals,
    replace,
    replay,
    t,
    total,
)

n, k = integers("n k")
c, a = reals("c a")
(i,) = examples("i", n)
x, y, gap, row = observable("x", i), observable("y"), observable("gap", t), observable("row", i, t)
HALF = Rational(1, 2)
rising = Model(lambda rng, n: {"x": np.sort(rng.random(n))}, grid(n=5))
uniform = Model(lambda rng: {"y": rng.random()})


def results(*claims):
    return check(*claims, profile="quick").claims


def result(holds, model=uniform, **more):
    return results(Claim("claim", holds=holds, model=model, **more))[0]


def near(value):
    return Model(lambda rng: {"y": value + rng.random()})


def run(function, name="gap", **settings):
    return Model(
        lambda rng: {"y": rng.random()},
        grid(**settings),
        iterate=lambda _: ({name: function(s)} for s in itertools.count()),
    )


def test_an_index_out_of_range_has_no_value():
    assert result(for_all(i, x(i) <= x(i + 1), where=i < n - 1), rising).verdict == "supported"
    assert result(for_all(i, x(i - 1) <= x(i), where=i > 0), rising).verdict == "supported"
    for wrapped in (for_all(i, x(i - 1) <= x(i)), x(-1) >= x(0), x(n) >= 0):
        found = result(wrapped, rising)
        assert found.verdict == "undecided"
        assert "out of range" in found.reason


def test_an_index_is_never_rounded():
    assert "not a whole number" in result(x(n / 2) <= x(n - 1), rising).reason


def test_a_run_must_yield_every_example_and_no_more():
    found = result(at_every_step(for_all(i, row(i, t) <= 1)), run(lambda s: [0, 0, 9], "row", n=2))
    assert "shape (3,), not (2,)" in found.reason


@pytest.mark.parametrize("failure", [None, HALF])
def test_overflow_inside_a_side_decides_nothing(failure):
    def verdict(holds):
        return result(holds, near(800), fails_with_probability=failure, controls=[replace(y, 2 * y)]).verdict

    assert verdict(log(1 + exp(y)) <= 802) == "supported"
    assert verdict(log(1 + exp(y)) >= 900) == ("rejected" if failure else "refuted")


def test_an_infinite_observable_still_compares():
    model = Model(lambda rng: {"y": np.inf if rng.random() < 0.9 else 0.0})
    assert result(y <= 1, model, fails_with_probability=0.1).verdict == "rejected"
    assert result(y <= 1, model).verdict == "refuted"
    assert result(y <= 10**201, Model(lambda rng: {"y": (1e200 * 1e200) ** 0.5})).verdict == "undecided"


def test_a_division_by_zero_is_no_pass():
    falling = run(lambda s: 1 / (s + 2))
    assert result(at_every_step(gap(t) <= 1 / t), falling).verdict == "undecided"
    assert result(at_every_step(gap(t) <= 1 / t, since=1), falling).verdict == "supported"


def test_underflow_at_some_places_hides_no_violation():
    model = Model(lambda rng: {"x": [0.1, 800.0]}, grid(n=2))
    assert result(for_all(i, exp(-x(i)) <= 2 * exp(-2 * x(i))), model).verdict == "refuted"


def test_whole_numbers_are_exact():
    dice = Model(lambda rng: {"y": rng.integers(1, 7)})
    assert result(y < 6, dice).verdict == "refuted"
    assert result(y < 6, dice, fails_with_probability=0.02).verdict == "rejected"
    large = Model(lambda rng: {"y": 10**12 + rng.integers(-1, 2)})
    assert result(y <= 10**12, large, controls=[replace(10**12, 1)]).verdict == "refuted"


@pytest.mark.parametrize("failure", [None, 0.1])
def test_single_precision_is_trusted_no_further_than_it_goes(failure):
    def draw(rng):
        v = rng.standard_normal(50, dtype=np.float32)
        return {"y": np.sum((v / np.linalg.norm(v)) ** 2)}

    assert result(Eq(y, 1), Model(draw), fails_with_probability=failure).verdict == "supported"


@pytest.mark.parametrize("zero", [total(i, x(i)), y * (x(0) + x(1) + x(2))])
def test_cancellation_inside_a_side_is_rounding(zero):
    def draw(rng, n):
        v = rng.random(n)
        return {"x": v - v.mean(), "y": 2.0}

    assert result(Eq(zero, 0), Model(draw, grid(n=3)), fails_with_probability=0.1).verdict == "supported"


def test_a_quantity_that_underflows_is_not_known_to_be_zero():
    falling = run(lambda s: 1e-5**s)
    assert result(at_every_step(gap(t) > 0), falling).verdict == "undecided"
    assert result(at_every_step(gap(t) >= exp(-12 * t)), falling).verdict == "supported"


@pytest.mark.parametrize(
    "holds",
    [(y - 0.3) ** 2 <= 0, Max(y - 0.3, -y) <= 0, Implies(log(1 + exp(3000 * y)) > 2000, y <= 0)],
)
def test_a_failure_that_balls_do_not_confirm_rejects_nothing(holds):
    model = Model(lambda rng: {"y": 0.1 + 0.2 + 0 * rng.random()})
    assert result(holds, model, fails_with_probability=0.1).verdict == "undecided"


def test_a_step_that_no_observable_takes_is_still_tested():
    assert result((y <= 1) & at_every_step(y <= 10 / (t + 1))).verdict == "refuted"
    assert result(y <= HALF, given=at_every_step(y * t <= 1)).verdict != "refuted"


def test_a_hypothesis_on_one_step_allows_a_refutation():
    assert result(at_every_step(gap(t) <= 5), run(float), given=gap(0) <= 1).verdict == "refuted"


def test_a_hypothesis_on_every_step_allows_no_rejection():
    """It is vacuously true: the hypothesis fails, later than the horizon."""
    found = result(y <= 0, run(float), given=at_every_step(gap(t) <= 1000), fails_with_probability=0.1)
    assert found.verdict == "undecided"


def test_an_iteration_may_update_its_data_in_place():
    def descend(data):
        while True:
            yield {"row": data["x"]}
            data["x"] /= 2

    model = Model(rising.draw, rising.settings, iterate=descend)
    assert result(at_every_step(for_all(i, row(i, t) <= x(i))), model).verdict == "supported"


def test_runs_of_two_lengths_do_not_disturb_each_other():
    def walk(data):
        while True:
            yield {"gap": data["rng"].random()}

    model = Model(lambda rng: {"rng": rng}, iterate=walk)
    short, long = (
        Claim(f"to-{steps}", holds=at_every_step(gap(t) <= 1), model=model, evidence=[Sample(steps=steps)])
        for steps in (10, 20)
    )
    assert results(short, long)[1].trials == results(long)[0].trials


def test_claims_that_differ_only_in_a_constant_are_told_apart():
    (first,) = examples("j", k)
    few, many = (
        Claim(f"first-{count}", holds=for_all(first, x(first) <= x(2)), constants={k: count}, model=rising)
        for count in (2, 5)
    )
    assert [each.verdict for each in results(few, many)] == ["supported", "refuted"]
    power = observable("power", t)
    iterates(power, initially=y, then=c * power(t))
    falls = Claim("falls", holds=at_every_step(power(t) <= 1), constants={c: 0.5}, model=run(float))
    found = results(falls, falls.variant("rises", constants={c: 2}))
    assert [each.verdict for each in found] == ["supported", "refuted"]


@pytest.mark.parametrize("bound", [0.5, 0.9])
def test_draws_that_ignore_the_generator_are_not_independent(bound):
    model = Model(lambda rng: {"y": np.random.default_rng(0).random()})  # Always 0.64.
    found = result(y <= bound, model, fails_with_probability=0.3 if bound < 0.6 else 0.05)
    assert found.verdict == "undecided"
    assert "rng" in found.reason


def test_a_spawned_generator_counts_as_randomness():
    model = Model(lambda rng: {"y": rng.spawn(1)[0].random()})
    assert result(y <= 1, model, fails_with_probability=0.1).verdict == "supported"


def test_a_parameter_given_as_a_float_stays_one():
    def draw(rng, a):
        v = np.full(2, a)
        v[0] = 0.5  # An array of integers would make this 0.
        return {"y": v[0]}

    assert result(y >= Rational(1, 4), Model(draw, grid(a=[1.0, 2.5]))).verdict == "supported"


def test_growth_in_a_share_of_draws_that_may_fail_rejects_nothing():
    model = Model(lambda rng, n: {"y": float(n) if rng.random() < 0.3 else 1.0}, grid(n=[10, 100]))
    evidence = [Sample(), Growth(c, along=n, draws=1500)]
    found = result(y <= c, model, constants={c: 2}, fails_with_probability=HALF, evidence=evidence)
    assert found.verdict != "rejected"


class Unkeyed(Model):
    def drawn_from(self, point):
        return point["nothing"]


class Short(Model):
    def instances(self, rng, points, horizons):
        return []


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"fails_with_probability": a, "model": Model(uniform.draw, grid(a=-0.1))}, "negative"),
        ({"fails_with_probability": 0.1, "evidence": Sample(planted=50), "holds": y <= 0.99}, "planted"),
        ({"constants": {a: 2}, "model": Model(uniform.draw, grid(a=1)), "holds": y <= a}, "both"),
        ({"model": Model(uniform.draw, grid(seed=[1, 2]))}, "seed"),
        ({"model": Model(uniform.draw, [])}, "no settings"),
        ({"model": Model(uniform.draw, lambda _: sys.exit())}, "SystemExit"),
        ({"model": Model(uniform.draw, grid(a=1)), "given": [a > 2, Symbol("a") > 3]}, "hypotheses"),
        ({"model": Unkeyed(uniform.draw)}, "KeyError"),
        ({"constants": {c: 0.5}, "holds": y <= c, "model": Model(lambda rng, c=1: {"y": c})}, "constant c"),
        ({"model": Short()}, "one instance"),
        ({"holds": gap(k) <= 1, "model": None}, "no setting gives a value to k"),
    ],
)
def test_one_claims_fault_is_its_own(more, words):
    shared = run(lambda s: 0.5)
    arguments = {"holds": y <= 1, "model": uniform} | more
    faulty = Claim("faulty", **arguments | {"model": arguments["model"] or shared})
    found, sound = results(faulty, Claim("sound", holds=at_every_step(Abs(gap(t)) <= 1), model=shared))
    assert (found.verdict, sound.verdict) == ("undecided", "supported")
    assert words in found.reason


def test_an_experiment_is_checked_when_it_is_stated():
    for experiment in (lambda: Sample(draws=0), lambda: Sample(profiles=["fast"]), lambda: Growth("c", n)):
        with pytest.raises(InputError):
            experiment()


def test_replay_takes_no_single_draw_for_a_refutation_of_a_likely_claim(claims_file):
    file = claims_file("""
        y = observable("y")
        (c,) = reals("c")
        model = Model(lambda rng: {"y": 4 * rng.random()})
        claim = Claim("likely", holds=y <= c, constants={c: 4}, fails_with_probability=0.1, model=model)
    """)
    report = check(file, profile="quick", pins={"c": "exp(1)"}, jobs=1)
    assert [each.outcome for each in replay(report, claims=file)] == ["confirmed"]
    report.claims[0].verdict = Verdict.REFUTED
    assert [each.outcome for each in replay(report, claims=file)] == ["failed"]
