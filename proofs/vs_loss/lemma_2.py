"""Lemma 2: each example's share of the gradient is set by the size of its group."""

from sympy import Rational

from vscheck import Claim, at_every_step, for_all, replace, t

from .lemma_9 import lemma_9, tuned_descent
from .model import mixture
from .notation import C0, c0, c1, gradient, group, group_gradient_sum, i, j, size
from .regime import C1, PAPER_C0
from .settings import WINDOW
from .strategies import across_regime

lemma_2 = Claim(
    "lemma-2",
    title="The minority's gradient keeps up with the majority's",
    source="Lemma 2, eq. (10)",
    constants={c1: C1, c0: 1 / (16 * c1**2), C0: PAPER_C0},
    given=tuned_descent,
    holds={
        "(10), by Δ": lemma_9.conclusion,
        "(10), by group size": at_every_step(
            for_all(i, j, gradient(i, t) / gradient(j, t) <= 16 * c1**2 * size(group(j)) / size(group(i)))
        ),
        "group sums": at_every_step(group_gradient_sum(0, t, -1) >= c0 * group_gradient_sum(0, t, 1)),
    },
    model=mixture,
    evidence=across_regime(WINDOW, with_A=False),
    controls=[replace(c0, Rational(1, 2)), replace(c1, "0.49")],
)
