"""Theorem 1: the tuned VS-loss has a small worst-group error, whatever the imbalance."""

from sympy import Rational, sqrt

from vscheck import Claim, Q, replace

from .model import mixture
from .notation import C0, R_plus, c, c1, d, delta, worst_group_error
from .regime import C1, SHARP_C0, assumption_2, core_dominates, descent, small_step, tuning
from .settings import WINDOW
from .strategies import across_regime

theorem_1 = Claim(
    "theorem-1",
    title="The tuned VS-loss has small worst-group error",
    source="Theorem 1, eq. (4)",
    constants={c: Rational(1, 80), c1: C1, C0: SHARP_C0},
    given=[assumption_2, core_dominates, descent, tuning, small_step],
    fails_with_probability=delta,
    holds=worst_group_error <= Q(c * R_plus / sqrt(d)),
    model=mixture,
    evidence=across_regime(WINDOW),
    controls=[replace(c, Rational(1, 2)), replace(sqrt(d), 1)],
    fit=c,
)
