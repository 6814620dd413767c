"""Eq. (15): every example is a support vector, so the limit interpolates the labels y/Δ."""

from sympy import Eq

from vscheck import Claim, for_all, instead

from .model import mixture
from .notation import C0, Delta, delta, group, i, svm_margin
from .regime import SHARP_C0, assumption_2, core_dominates, tuning
from .settings import WINDOW
from .strategies import across_regime

interpolates = for_all(i, Eq(svm_margin(i), 1 / Delta(group(i))))

eq_15 = Claim(
    "eq-15",
    title="The limit interpolates the labels ±1/Δ",
    source="Section III-E, eq. (15)",
    constants={C0: SHARP_C0},
    given=[assumption_2, core_dominates, tuning],
    fails_with_probability=delta,
    holds=interpolates,
    estimate="the SVM is solved in floating point, with its KKT conditions verified",
    tolerance=1e-6,
    model=mixture,
    evidence=across_regime(WINDOW),
    controls=[instead("the labels ±1", for_all(i, Eq(svm_margin(i), 1)))],
)
