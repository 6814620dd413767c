"""Lemma 11: each group's gradient, less what the other can take away, is a fixed share of the whole."""

from sympy import Rational

from vscheck import Claim, at_every_step, for_all, replace, t

from .lemma_8 import least_overlap
from .lemma_9 import tuned_descent
from .model import mixture
from .notation import C0, b, c0, c1, group_gradient
from .regime import C1, PAPER_C0, core_dominates
from .settings import WINDOW
from .strategies import across_regime

own, other = group_gradient(t, b), group_gradient(t, -b)

lemma_11 = Claim(
    "lemma-11",
    title="The groups' gradient sums are comparable",
    source="Lemma 11, repaired",
    constants={c0: Rational(1, 800), c1: C1, C0: PAPER_C0},
    given=[tuned_descent, core_dominates],
    holds=at_every_step(for_all(b, c0 * (own + other) <= own / 2 + least_overlap * other)),
    model=mixture,
    evidence=across_regime(WINDOW, with_A=False),
    controls=[replace(c0, Rational(1, 5))],
    fit=c0,
)
