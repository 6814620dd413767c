"""Lemma 9: under the tuning (5), no example's scaled gradient runs away from another's."""

from vscheck import Claim, at_every_step, for_all, replace, t

from .model import mixture
from .notation import C0, Delta, c1, gradient, group, i, j
from .regime import C1, PAPER_C0, assumption_2_without_A, descent, good_event, small_step, tuning
from .settings import WINDOW
from .strategies import across_regime

tuned_descent = [assumption_2_without_A, descent, tuning, small_step, good_event]

lemma_9 = Claim(
    "lemma-9",
    title="Gradient ratios stay bounded under the VS-loss",
    source="Lemma 9, eq. (37)",
    constants={c1: C1, C0: PAPER_C0},
    given=tuned_descent,
    holds=at_every_step(
        for_all(i, j, gradient(i, t) / gradient(j, t) <= 4 * c1**2 * Delta(group(j)) / Delta(group(i)))
    ),
    model=mixture,
    evidence=across_regime(WINDOW, with_A=False),
    controls=[replace(c1, "0.49")],
)
