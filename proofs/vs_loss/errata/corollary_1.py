"""Corollary 1: label noise. The paper does not say which labels define the groups, so both are tested.

The limit of descent is taken to be the SVM (14). Its scales are Δ_b = f_b·n_b/n for the groups that training
sees, so (5) says ½ ≤ f_b ≤ 2.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sympy import Expr, Integer, Rational, ceiling, log, sqrt

from vscheck import (
    Chart,
    Claim,
    Erratum,
    Exhibit,
    Growth,
    Model,
    Named,
    Observed,
    Point,
    Profile,
    Q,
    Sample,
    Table,
    exact,
    mean_interval,
    reals,
    replace,
)

from ..commands.one_instance import error_of
from ..model.data import draw, group_labels, group_means
from ..model.notation import C0, R_plus, c, d, delta, n, n_minus, tau, worst_group_error
from ..model.regime import assumption_2, core_dominates
from ..model.settings import HALF, Setting, least_n
from ..model.svm_limit import limit_correlations, repeats, shares

# The failures need ξn to be large and ξ < 1/C₀, so a small C₀ keeps n small. They depend on ξn and ξ/δ alone.
NOISE_C0 = 16
SUGGESTED, CORNER = (1, 1), (2, HALF)

xi, f_plus, f_minus = reals("xi f_plus f_minus")
rare_flips = Named("rare flips", (xi > 0) & (xi < 1 / C0))
window = Named(
    "(5), with Δ_b = f_b·n_b/n", (f_plus >= HALF) & (f_plus <= 2) & (f_minus >= HALF) & (f_minus <= 2)
)
noisy_training = [assumption_2, core_dominates, Named("imbalance", tau >= 1), rare_flips, window]
enough_minority = Named("enough minority examples", n_minus >= C0 * log(1 / delta))
not_swamped = Named("few flips for each minority example", xi * tau <= 1 / C0)


def trained(
    rng: np.random.Generator, point: dict[str, Any], flipped: NDArray[np.bool_], regroup: bool
) -> list[float]:
    group = group_labels(point["n"], point["n_minus"])
    data = draw(rng, group, point["d"], group_means(point["R_plus"], point["R_minus"]), flipped=flipped)
    seen = np.where(flipped, -group, group) if regroup else group
    return limit_correlations(data, shares(seen) * np.where(seen == 1, point["f_plus"], point["f_minus"]))


def observed_groups(rng: np.random.Generator, **point: Any) -> Observed:
    return {"limit_correlation": trained(rng, point, rng.random(point["n"]) < point["xi"], regroup=True)}


def clean_groups(rng: np.random.Generator, **point: Any) -> Observed:
    return {"limit_correlation": trained(rng, point, rng.random(point["n"]) < point["xi"], regroup=False)}


def last_label_flipped(rng: np.random.Generator, **point: Any) -> Observed:
    """Clean groups, given that the last example, which is in the minority, has its label flipped."""
    flipped = np.append(rng.random(point["n"] - 1) < point["xi"], True)
    return {"limit_correlation": trained(rng, point, flipped, regroup=False)}


regrouped = Model(observed_groups)


def noisy(
    C0: Expr,
    n: int,
    n_minus: int,
    signal: Expr,
    factors: tuple[Any, Any],
    *,
    delta: Expr = HALF,
    xi: Any = None,
) -> Setting:
    """Inside (B), (C) and (D) with R₊/√d = signal and R₋ = 0. Unless given, ξ is 4/5 of its bound."""
    root = 100 * C0 * n * ceiling(signal)
    setting = {
        "n": n,
        "n_minus": n_minus,
        "delta": delta,
        "d": root**2,
        "R_plus": ceiling(signal * root),
        "R_minus": 0,
    }
    setting |= {"xi": xi or Rational(4, 5) / C0, "f_plus": factors[0], "f_minus": factors[1]}
    return {name: exact(value) for name, value in setting.items()}


def swamped(constants: Point) -> list[Setting]:
    """Four minority examples among ever more. R₊/√d grows like √n, so the bound would fall to ξ."""
    C0 = constants["C0"]
    return [noisy(C0, C0 * size, 4, sqrt(4 + size) / 7, SUGGESTED) for size in (4, 12, 40)]


def few_flips(constants: Point) -> list[Setting]:
    """A family like that one, inside the repaired hypotheses."""
    C0 = constants["C0"]
    fewest = least_n(C0, HALF)
    return [
        noisy(C0, fewest * size, fewest, Rational(1, 4), SUGGESTED, xi=1 / (C0 * size)) for size in (2, 6, 20)
    ]


def lone_minority(constants: Point) -> list[Setting]:
    C0 = constants["C0"]
    rare = 1 / (4 * C0)
    return [noisy(C0, least_n(C0, rare), 1, Integer(3), SUGGESTED, delta=rare)]


def ample_minority(constants: Point, swamping: bool) -> list[Setting]:
    """As few minority examples as the repair allows. With `swamping`, ξτ is not held below 1/C₀."""
    C0, settings = constants["C0"], []
    for confidence, imbalance, signal, factors in [
        (HALF, 1, Rational(1, 4), SUGGESTED),
        (HALF, 1, Integer(20), CORNER),
        (HALF, 8, Integer(20), CORNER),
        (HALF, 8, Integer(2), CORNER[::-1]),
        (Rational(1, 5), 2, Integer(20), CORNER),
    ]:
        fewest = least_n(C0, confidence)
        flips = None if swamping or imbalance == 1 else 1 / (C0 * imbalance)
        settings += [noisy(C0, fewest * (1 + imbalance), fewest, signal, factors, delta=confidence, xi=flips)]
    return settings


def in_the_corner(profile: Profile, seed: int) -> Chart:
    rng, rows = np.random.default_rng(seed), []
    for factors in (SUGGESTED, CORNER):
        point = noisy(exact(NOISE_C0), 128, 1, Integer(5), factors)
        draws = [regrouped.instances(rng, [point], [0])[0] for _ in range(repeats(profile))]
        errors = [error_of(each.values["limit_correlation"]) for each in draws]
        rows += [[*map(str, factors), "{:.2f} ({:.2f} to {:.2f})".format(*mean_interval(errors))]]
    return Chart(
        title="The error in a corner of (5)",
        caption=f"Groups from the flipped labels, n = 128, n₋ = 1, ξ = {point['xi']}, R₊/√d = 5. Mean of "
        f"{repeats(profile)} draws, with its 95% interval. The bound is below ξ + ½ whatever c is.",
        table=Table(columns=["f₊", "f₋", "worst-group error"], rows=rows),
    )


observed = Claim(
    "corollary-1.observed-groups",
    title="Benign overfitting, with groups read from the flipped labels",
    source="Corollary 1",
    note="The paper leaves c unnamed, so the verdict rests on the family alone. n₋ counts the minority "
    "before the flips. The limit is the SVM (14), with the suggested Δ.",
    constants={c: 1, C0: NOISE_C0},
    given=noisy_training,
    fails_with_probability=delta,
    holds=worst_group_error <= xi + Q(c * R_plus / sqrt(d)),
    model=regrouped,
    evidence=[Growth(c, n, swamped, effect=0.1, draws=40)],
    exhibits=[Exhibit(in_the_corner)],
    expect="fails",
    erratum=Erratum(
        kind="false",
        why="About ξn flipped majority examples join the minority and share its weight, so the margin is "
        "about n₋/√(n₋ + ξn) times R₊/√d. Only ξn matters, so no C₀ cures it.",
        repair="Add n₋ ≥ C·log(1/δ) and ξτ ≤ 1/C.",
    ),
)

clean = observed.variant(
    "corollary-1.clean-groups",
    title="Benign overfitting, with groups kept from the clean labels",
    note="The bound is weakest at c = 0, so a failure there rules out every c. The limit is the SVM (14).",
    constants={c: 0, C0: NOISE_C0},
    model=Model(clean_groups),
    evidence=[Sample(lone_minority, planted=xi, model=Model(last_label_flipped))],
    expect="fails",
    erratum=Erratum(
        kind="false",
        why="A lone minority label flips with probability ξ, which may exceed δ, and the minority's error "
        "is then above ½.",
        repair="Add n₋ ≥ C·log(1/δ).",
    ),
)

repaired = [
    printed.variant(
        f"{printed.id}.repaired",
        note="The limit is the SVM (14). This repair is simulated, and has no proof.",
        constants={c: Rational(1, 10), C0: NOISE_C0},
        given=[noisy_training, added],
        evidence=[Sample(settings), Growth(c, n, few_flips, effect=0.1)],
        controls=[replace(c, 20)],
    )
    for printed, added, settings in [
        (
            observed,
            [enough_minority, not_swamped],
            lambda constants: ample_minority(constants, swamping=False),
        ),
        (clean, [enough_minority], lambda constants: ample_minority(constants, swamping=True)),
    ]
]
