"""Eq. (9): the normalised correlation, from Lemmas 7 and 8."""

from sympy import sqrt

from vscheck import Claim, at_every_step, for_all, replace, t

from .lemma_8 import least_overlap
from .lemma_9 import tuned_descent
from .model import mixture
from .notation import C0, R_plus, b, c1, correlation, d, group_gradient_sum, n, norm
from .regime import C1, PAPER_C0, core_dominates
from .settings import WINDOW
from .strategies import across_regime

own, other = group_gradient_sum(0, t - 1, b), group_gradient_sum(0, t - 1, -b)

eq_9 = Claim(
    "eq-9",
    title="The normalised correlation is at least a weighted share of R₊/√d",
    source="Section III-B, eq. (9), with the repaired Lemma 8",
    note="Dividing by an upper bound on the norm needs a numerator that is not negative, which Lemma 11 gives.",
    constants={c1: C1, C0: PAPER_C0},
    given=[tuned_descent, core_dominates],
    holds=at_every_step(
        for_all(
            b,
            correlation(t, b) / norm(t)
            >= R_plus / (c1 * sqrt(d)) * (own / 2 + least_overlap * other) / (own + other),
        ),
        since=1,
    ),
    model=mixture,
    evidence=across_regime(WINDOW, with_A=False),
    controls=[replace(d, d / n**2)],
)
