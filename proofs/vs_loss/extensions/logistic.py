"""Section III-F: the logistic VS-loss, late in training."""

import numpy as np
from sympy import Eq, Integer, Rational, sqrt

from vscheck import (
    Chart,
    Claim,
    Exhibit,
    Named,
    Point,
    Profile,
    Sample,
    Series,
    at_every_step,
    eventually,
    exact,
    for_all,
    instead,
    t,
)

from ..model.mixture import Mixture, scaled_ratios
from ..model.notation import C0, R_plus, b, c, c1, correlation, d, delta, logistic, norm, t0, t1
from ..model.regime import C1, assumption_2, core_dominates, sharp_step, tuning, valid_loss, zero_start
from ..model.settings import HALF, SMALL_C0, Setting, Tuning, least_n, problem, rounded_down, vs
from ..results.lemma_9 import ratio_control

# Theorem 1's bound on the margin, at step t, and the ratio bound (10).
wide_margin = for_all(b, correlation(t, b) / norm(t) >= c * R_plus / sqrt(d))
even_gradients = ratio_control.body

# A model of its own, since `instance` has no use for the extensions.
descending = Mixture(name="descending")


def logistic_run(C0: int, n_minus: int, tuned: Tuning = vs) -> Setting:
    point = problem(exact(C0), least_n(exact(C0), HALF), n_minus, HALF)
    return point | tuned(point) | {"logistic": Integer(1), "eta": rounded_down(1 / point["d"])}


def settings(constants: Point) -> list[Setting]:
    C0 = constants["C0"]
    return [
        logistic_run(C0, 1),
        logistic_run(C0, 1, lambda point: vs(point, HALF, 2)),
        logistic_run(C0, 10, lambda point: vs(point, 2, HALF)),
    ]


def first_steps(profile: Profile, seed: int) -> Chart:
    rng, horizon, taus, firsts = np.random.default_rng(seed), 2000, [], []
    for n_minus in (8, 4, 2, 1):
        point = logistic_run(SMALL_C0, n_minus)
        [run] = descending.instances(rng, [point], [horizon])
        ratios = np.hstack([scaled_ratios(point, block) for block in run.blocks])
        taus += [float(point["n"] / n_minus - 1)]
        firsts += [1 + np.flatnonzero(ratios > float(4 * C1**2)).max(initial=-1)]
    power = np.log(firsts[-1] / firsts[-2]) / np.log(taus[-1] / taus[-2])
    return Chart(
        title="The first step from which (10) holds",
        caption=f"One run of {horizon} steps for each τ, with n = {point['n']}, the suggested tuning and η "
        f"= 1/d. At τ = {taus[-1]:g} it is step {firsts[-1]}, and it grows there like τ to the power "
        f"{power:.1f}.",
        x_label="imbalance τ",
        y_label="step",
        log_x=True,
        log_y=True,
        series=[Series(label="logistic VS-loss", x=taus, y=firsts)],
    )


extension = Claim(
    "extension.logistic",
    title="Late in training, (10) and Theorem 1's margin hold for the logistic VS-loss",
    source="Section III-F, logistic loss",
    note="By Lemma 3 the margin gives (4). It is read from the run of descent itself.",
    constants={c: Rational(1, 20), c1: C1, C0: SMALL_C0},
    given=[
        assumption_2,
        core_dominates,
        valid_loss,
        Named("logistic loss", Eq(logistic, 1)),
        zero_start,
        tuning,
        sharp_step,
    ],
    fails_with_probability=delta,
    holds={"(10)": eventually(t1, even_gradients), "margin": eventually(t0, wide_margin)},
    model=descending,
    evidence=[Sample(settings, steps=1024)],
    controls=[
        instead("(10) from the start", ratio_control),
        instead("the margin from the first step", at_every_step(wide_margin, since=1)),
    ],
    exhibits=[Exhibit(first_steps)],
)
