"""Eq. (14): descent converges in direction to the cost-sensitive SVM."""

from sympy import Eq, Integer

from vscheck import Claim, Sample, exact, for_all, instead, reals

from ..model.mixture import FLOW, followed, mixture
from ..model.notation import (
    Delta,
    b,
    best_margin,
    group,
    i,
    limit_correlation,
    limit_margin,
    svm_correlation,
    svm_margin,
    svm_norm,
)
from ..model.regime import C1
from ..model.settings import HALF, cautious, small_corners, with_run
from .lemma_6 import beyond_the_edge, every_loss, well_behaved

# At d = 2n some examples lie off the margin, so the SVM is more than an interpolation.
crowded = {
    name: exact(value)
    for name, value in {"n": 24, "n_minus": 4, "d": 48, "R_plus": 6, "R_minus": 2, "delta": HALF}.items()
}
inside = [
    with_run(point, tuning, cautious) | {"c1": C1}
    for point in (crowded, *small_corners(Integer(10))[:2])
    for tuning in every_loss
]
(log_time,) = reals("log_time")
settings = [each | {"log_time": 10**8} for each in (*inside, *beyond_the_edge)]

eq_14 = Claim(
    "eq-14",
    title="Descent converges in direction to the cost-sensitive SVM",
    source="Section III-E, eq. (14)",
    cited="Kini, Paraskevas, Oymak and Thrampoulidis (NeurIPS 2021), as the paper cites it",
    given=well_behaved,
    holds={
        "margins": for_all(i, Eq(limit_margin(i), svm_margin(i) / svm_norm)),
        "correlations": for_all(b, Eq(limit_correlation(b), svm_correlation(b) / svm_norm)),
    },
    estimate=FLOW,
    tolerance=1e-4,
    refined_by=log_time,
    model=mixture,
    evidence=[Sample(settings, draws=3, model=followed)],
    controls=[
        instead("the plain SVM, whatever Δ is", for_all(i, limit_margin(i) >= best_margin)),
        instead(
            "interpolation, whatever d is", for_all(i, Eq(Delta(group(i)) * limit_margin(i), 1 / svm_norm))
        ),
    ],
)
