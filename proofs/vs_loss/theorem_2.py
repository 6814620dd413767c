"""Theorem 2: the LA-loss has a large worst-group error under imbalance and strong spurious features."""

from sympy import Rational, sqrt

from vscheck import Claim, Named, Q, replace

from .lemma_8 import greatest_overlap
from .model import mixture
from .notation import C0, R_plus, c, c1, d, delta, n, tau, worst_group_error
from .regime import C1, SHARP_C0, assumption_2, core_dominates, descent, la_loss, small_step
from .settings import UNSCALED
from .strategies import across_regime

theorem_2 = Claim(
    "theorem-2",
    title="The LA-loss has large worst-group error under imbalance",
    source="Theorem 2, eq. (11)",
    constants={c: 2, c1: C1, C0: SHARP_C0},
    given=[assumption_2, core_dominates, Named("imbalance", tau >= 1), descent, la_loss, small_step],
    fails_with_probability=delta,
    holds=worst_group_error >= Q(c * R_plus * sqrt(n / d) * (1 / tau + greatest_overlap)),
    model=mixture,
    evidence=across_regime(UNSCALED),
    controls=[replace(c, Rational(1, 4))],
    fit=c,
)
