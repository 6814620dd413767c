"""Lemma 8: how fast the iterate's correlation with each group's mean can grow."""

from sympy import Expr, Rational, sqrt

from vscheck import Claim, for_all, replace, t

from .model import mixture
from .notation import C0, L, R_minus, R_plus, b, c1, correlation, eta, group_gradient_sum, t1
from .regime import C1, PAPER_C0, assumption_2_without_A, good_event, valid_loss
from .settings import UNSCALED, WINDOW, brisk
from .strategies import across_regime

least_overlap = R_minus / R_plus - c1 / sqrt(C0)
greatest_overlap = R_minus / R_plus + c1 * sqrt(L / R_plus)


def gain(own: Expr, other: Expr) -> Expr:
    """What steps t₁ … t add to ρ, if an example of the same group counts for `own` and one of the other for `other`."""
    return eta * R_plus * (own * group_gradient_sum(t1, t, b) + other * group_gradient_sum(t1, t, -b))


lower = Claim(
    "lemma-8.lower",
    title="The correlation grows at least with the group's own gradient",
    source="Lemma 8, eq. (35), repaired",
    constants={c1: C1, C0: PAPER_C0},
    given=[assumption_2_without_A, valid_loss, good_event],
    holds=for_all(
        t1,
        t,
        b,
        correlation(t + 1, b) >= correlation(t1, b) + gain(Rational(1, 2), least_overlap),
        where=t >= t1,
    ),
    model=mixture,
    evidence=across_regime(WINDOW + UNSCALED, brisk, with_A=False),
    controls=[replace(eta, 3 * eta), replace(R_minus, R_plus)],
)

upper = Claim(
    "lemma-8.upper",
    title="The correlation grows at most with the gradients of both groups",
    source="Lemma 8, eq. (36), repaired",
    constants={c1: C1, C0: PAPER_C0},
    given=[assumption_2_without_A, valid_loss, good_event],
    holds=for_all(
        t1,
        t,
        b,
        correlation(t + 1, b) <= correlation(t1, b) + gain(Rational(3, 2), greatest_overlap),
        where=t >= t1,
    ),
    model=mixture,
    evidence=across_regime(WINDOW + UNSCALED, brisk, with_A=False),
    controls=[replace(eta, eta / 2), replace(R_minus, 0)],
)
