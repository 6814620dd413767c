"""Eq. (9): the normalised correlation, from Lemmas 7 and 8."""

from sympy import Eq, sqrt

from vscheck import Claim, Fact, Proof, at_every_step, for_all, replace, t

from ..model.mixture import mixture
from ..model.notation import (
    C0,
    R_plus,
    alpha,
    b,
    c0,
    c1,
    correlation,
    d,
    eta,
    gradient_sum,
    group_gradient_sum,
    group_weight,
    n,
    norm,
    weight,
)
from ..model.regime import C1, PAPER_C0, core_dominates
from ..model.settings import WINDOW
from ..strategies import across_regime
from . import lemma_7, lemma_8
from .lemma_8 import least_overlap
from .lemma_9 import tuned_descent
from .lemma_11 import LEAST_SHARE, comparable, lemma_11
from .steps import all_signs, some_weight, summed_over_time

own, other = group_gradient_sum(0, t - 1, b), group_gradient_sum(0, t - 1, -b)
normalised, scale = correlation(t, b) / norm(t), R_plus / (c1 * sqrt(d))
bound = normalised >= scale * (own / 2 + least_overlap * other) / (own + other)


def prove(p: Proof) -> Fact:
    """Divide (35) by (28), both from step 0 and in terms of the groups' coefficients."""
    form = all_signs(p)
    started = p.suppose(t >= 1)
    first = p.have(Eq(group_weight(0, b), 0), group_weight, alpha)
    from_zero = [started, first, first.at(b=-b), first.at(b=1), first.at(b=-1), group_gradient_sum]
    mine, theirs = group_weight(t, b), group_weight(t, -b)
    useful = mine / 2 + least_overlap * theirs

    at_zero = p.have(Eq(correlation(0, b), 0), form["zero start"], correlation, alpha)
    growth = p.use(lemma_8.lower).at(t1=0, t=t - 1)
    numerator = p.have(correlation(t, b) >= R_plus * useful, growth, at_zero, from_zero, name="(35)")
    length = [p.use(lemma_7.upper).at(t=t - 1), p.have(Eq(norm(0), 0), norm, alpha), gradient_sum, weight]
    denominator = p.have(norm(t) <= c1 * sqrt(d) * weight(t), length, from_zero, name="(28)")

    whole = p.cases(b, Eq(mine + theirs, weight(t)), weight)
    some = p.have(mine + theirs > 0, whole, some_weight(p), started)
    positive = p.have(useful > 0, summed_over_time(p, comparable, p.use(lemma_11)), some, name="Lemma 11")
    moved = p.have(norm(t) > 0, form["means"], p.have(correlation(t, b) > 0, numerator, positive))
    in_weights = normalised >= scale * useful / (mine + theirs)
    in_weights = p.have(in_weights, numerator, denominator, whole, some, positive, moved)
    sums = p.have(Eq(mine, eta * own) & Eq(theirs, eta * other), from_zero)
    return p.discharge(t >= 1, p.have(bound, in_weights, started, sums, some, moved, name="(9)"))


eq_9 = Claim(
    "eq-9",
    title="The normalised correlation is at least a weighted share of R₊/√d",
    source="Section III-B, eq. (9), with the repaired Lemma 8",
    note="Dividing by an upper bound on the norm needs a positive numerator, which Lemma 11 gives. "
    "The paper's C is taken to be C₀.",
    constants={c0: LEAST_SHARE, c1: C1, C0: PAPER_C0},
    given=[tuned_descent, core_dominates],
    holds=at_every_step(for_all(b, bound), since=1),
    proof=prove,
    model=mixture,
    evidence=across_regime(WINDOW, with_A=False),
    controls=[replace(d, d / n**2)],
)
