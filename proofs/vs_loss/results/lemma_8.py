"""Lemma 8: how fast the iterate's correlation with each group's mean can grow."""

from collections.abc import Callable

from sympy import Expr, Ge, Le, Rational, sqrt
from sympy.logic.boolalg import Boolean

from vscheck import Claim, Fact, Proof, for_all, replace, t

from ..model.mixture import mixture
from ..model.notation import (
    C0,
    L,
    R_minus,
    R_plus,
    alpha,
    b,
    c1,
    correlation,
    eta,
    group,
    group_gradient_sum,
    group_weight,
    i,
    member,
    projection,
    t1,
)
from ..model.regime import (
    C1,
    PAPER_C0,
    B,
    assumption_2_without_A,
    good_event,
    other_mean,
    own_mean,
    valid_loss,
)
from ..model.settings import UNSCALED, WINDOW, brisk
from ..strategies import across_regime
from .steps import all_signs

least_overlap = R_minus / R_plus - c1 / sqrt(C0)
greatest_overlap = R_minus / R_plus + c1 * sqrt(L / R_plus)


def gain(own: Expr, other: Expr) -> Expr:
    """What steps t₁ … t add to ρ, if an example counts for `own` in the same group, or else for `other`."""
    return eta * R_plus * (own * group_gradient_sum(t1, t, b) + other * group_gradient_sum(t1, t, -b))


def prove_growth(p: Proof, relation: Callable[[Expr, Expr], Boolean], own: Expr, other: Expr) -> Fact:
    """Each example adds to ρ its coefficient's growth, times a projection that (19c) or (19d) bounds."""
    all_signs(p)
    noise = p.have(c1 * sqrt(R_plus) * sqrt(L) <= c1 / sqrt(C0) * R_plus, B, name="(B)")
    worth = R_plus * (own * member(i, b) + other * member(i, -b))
    same = [p.congruence(projection(i, b), projection(i, sign * group(i))) for sign in (1, -1)]
    each = p.have(
        relation(projection(i, b), worth), own_mean, other_mean, noise, same, member, name="(19c), (19d)"
    )

    growth = alpha(i, t) - alpha(i, t1)
    rising = p.induction(growth >= 0, base=[], step=[p.suppose(growth >= 0), alpha], since=t1)
    later = p.suppose(t >= t1)
    added = alpha(i, t + 1) - alpha(i, t1)
    positive = p.have(added >= 0, rising.at(t=t + 1), later)
    total_added = p.sum(i, relation(added * projection(i, b), added * worth), each, positive)
    bound = relation(correlation(t + 1, b), correlation(t1, b) + gain(own, other))
    return p.discharge(t >= t1, p.have(bound, total_added, correlation, group_gradient_sum, group_weight))


lower = Claim(
    "lemma-8.lower",
    title="The correlation grows at least with the group's own gradient",
    source="Lemma 8, eq. (35), repaired",
    note="The paper's C is taken to be C₀. A larger C gives a stronger bound, which --set C0 checks.",
    constants={c1: C1, C0: PAPER_C0},
    given=[assumption_2_without_A, valid_loss, good_event],
    holds=for_all(
        t1,
        t,
        b,
        correlation(t + 1, b) >= correlation(t1, b) + gain(Rational(1, 2), least_overlap),
        where=t >= t1,
    ),
    proof=lambda p: prove_growth(p, Ge, Rational(1, 2), least_overlap),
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
    proof=lambda p: prove_growth(p, Le, Rational(3, 2), greatest_overlap),
    model=mixture,
    evidence=across_regime(WINDOW + UNSCALED, brisk, with_A=False),
    controls=[replace(eta, eta / 2), replace(R_minus, 0)],
)
