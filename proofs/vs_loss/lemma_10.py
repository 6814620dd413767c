"""Lemma 10: under the LA-loss, gradient ratios never pass the larger of 4c₁² and their initial value."""

from sympy import Max, exp, log

from vscheck import Claim, Constant, Named, at_every_step, for_all, replace, t

from .model import mixture
from .notation import (
    C0,
    c1,
    c3,
    d,
    eta,
    gradient,
    i,
    iota_minus,
    iota_plus,
    j,
    loss_at_zero,
    omega_minus,
    omega_plus,
)
from .regime import C1, PAPER_C0, assumption_2_without_A, descent, good_event, la_loss, small_step
from .settings import UNSCALED
from .strategies import across_regime

initial_ratio = omega_plus * exp(iota_plus) / (omega_minus * exp(iota_minus))
C3 = Constant(
    Max(4 * c1**2, initial_ratio, 1 / initial_ratio),
    depends_on=[omega_plus, omega_minus, iota_plus, iota_minus],
)

lemma_10 = Claim(
    "lemma-10",
    title="Gradient ratios stay bounded under the LA-loss",
    source="Lemma 10, eqs. (45) and (46)",
    constants={c1: C1, c3: C3, C0: PAPER_C0},
    given=[
        assumption_2_without_A,
        descent,
        la_loss,
        small_step,
        Named("step for c₃", eta <= 2 * c1 * log(2) / (c3 * d * loss_at_zero)),
        good_event,
    ],
    holds=at_every_step(for_all(i, j, gradient(i, t) / gradient(j, t) <= c3)),
    model=mixture,
    evidence=across_regime(UNSCALED, with_A=False),
    controls=[replace(c3, 4 * c1**2)],
)
