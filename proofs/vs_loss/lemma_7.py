"""Lemma 7: the iterate grows no faster than the accumulated gradient and, under the LA-loss, no slower."""

from sympy import sqrt

from vscheck import Claim, at_every_step, eventually, replace, t

from .lemma_5 import C2
from .model import mixture
from .notation import C0, c1, c2, d, eta, gradient_sum, n, norm, t0
from .regime import (
    C1,
    PAPER_C0,
    assumption_2_without_A,
    descent,
    good_event,
    la_loss,
    norms_above,
    small_step,
    two_groups,
    valid_loss,
)
from .settings import UNSCALED, WINDOW, brisk
from .strategies import across_regime

upper = Claim(
    "lemma-7.upper",
    title="The norm grows no faster than the accumulated gradient",
    source="Lemma 7, eq. (28)",
    note="Of Assumption 2 and the good event, only (19a) is needed. C₀ places the draws.",
    constants={c1: C1, C0: PAPER_C0},
    given=[two_groups, valid_loss, norms_above],
    holds=at_every_step(norm(t + 1) <= norm(0) + eta * c1 * sqrt(d) * gradient_sum(0, t)),
    model=mixture,
    evidence=across_regime(WINDOW + UNSCALED, brisk, with_A=False),
    controls=[replace(sqrt(d), 1)],
    fit=c1,
)

lower = Claim(
    "lemma-7.lower",
    title="Under the LA-loss the norm eventually keeps pace with the gradient",
    source="Lemma 7, eq. (29)",
    constants={c1: C1, c2: C2, C0: PAPER_C0},
    given=[assumption_2_without_A, descent, la_loss, small_step, good_event],
    holds=eventually(t0, norm(t + 1) >= norm(t0) + eta * c2 / 4 * sqrt(d / n) * gradient_sum(t0, t)),
    model=mixture,
    evidence=across_regime(UNSCALED, with_A=False),
    controls=[replace(c2, 8)],
)
