"""Eq. (15): every example is a support vector, so the limit interpolates the labels y/Δ."""

import numpy as np
from sympy import Eq, Integer

from vscheck import Chart, Claim, Exhibit, Profile, Series, for_all, instead
from vscheck.numerics.flow import approach
from vscheck.numerics.svm import max_margin

from ..model.mixture import loss_of, mixture
from ..model.notation import C0, Delta, delta, group, i, svm_margin
from ..model.regime import assumption_2, core_dominates, tuning
from ..model.settings import HALF, SMALL_C0, WINDOW, least_n, problem, vs
from ..strategies import across_regime

interpolates = for_all(i, Eq(svm_margin(i), 1 / Delta(group(i))))


def closing_in(profile: Profile, seed: int) -> Chart:
    """The left side of (15) along gradient flow, with and without the ι that (5) asks for."""
    C0 = Integer(SMALL_C0)
    point = problem(C0, least_n(C0, HALF), 7, HALF)
    data, tuned = mixture.dataset(np.random.default_rng(seed), point), vs(point)
    scale = loss_of(tuned, data).scale
    length, series, gaps = max_margin(data.gram, scale).norm, [], []
    for name, hyperparameters in {
        "ι as in (5)": tuned,
        "ι = 0": tuned | {"iota_plus": 0, "iota_minus": 0},
    }.items():
        log_times, path = approach(data.gram, loss_of(hyperparameters, data), 1e4)
        times = np.logaddexp(0, log_times + np.log(float(point["d"]))).tolist()
        margins = path @ data.gram.dense()
        margins *= length / np.sqrt(np.sum(path * margins, axis=1, keepdims=True))
        gaps += [np.abs(scale * margins - 1).max(axis=1)]
        for label, members in {"majority": data.group == 1, "minority": data.group == -1}.items():
            low, middle, high = np.quantile(margins[:, members], [0, 0.5, 1], axis=1).tolist()
            series += [Series(label=f"{label}, {name}", x=times, y=middle, low=low, high=high)]
    targets = [1 / scale[0], 1 / scale[-1]]
    return Chart(
        title="The margins close in on 1/Δ",
        caption=f"Gradient flow on one draw with n = {point['n']} and n₋ = {point['n_minus']}, so that 1/Δ "
        f"is {targets[0]:.3g} and {targets[1]:.3g}; predictions are these margins times y = ±1. Bands span "
        f"each group. With ι as in (5), no margin is ever further than {gaps[0].max():.1%} from its target. "
        f"With ι = 0, the furthest goes from {gaps[1][0]:.0%} to {gaps[1][-1]:.2%}.",
        x_label="log(1 + d·time)",
        y_label="‖w_SVM‖·⟨z, w⟩/‖w‖",
        log_x=True,
        log_y=True,
        series=series,
    )


eq_15 = Claim(
    "eq-15",
    title="The limit interpolates the labels ±1/Δ",
    source="Section III-E, eq. (15)",
    constants={C0: SMALL_C0},
    given=[assumption_2, core_dominates, tuning],
    fails_with_probability=delta,
    holds=interpolates,
    estimate="the SVM is solved in floating point, with its KKT conditions verified",
    tolerance=1e-6,
    model=mixture,
    evidence=across_regime(WINDOW),
    controls=[instead("the labels ±1", for_all(i, Eq(svm_margin(i), 1)))],
    exhibits=[Exhibit(closing_in)],
)
