"""Theorem 2: the LA-loss has a large worst-group error under imbalance and strong spurious features."""

from sympy import Eq, Implies, Rational, sqrt

from vscheck import Claim, Fact, Named, Proof, Q, replace, total

from .geometry import near_diagonal, overlaps
from .gram_form import svm_form
from .lemma_8 import greatest_overlap
from .model import mixture
from .notation import (
    Delta,
    L,
    R_minus,
    R_plus,
    b,
    c,
    c1,
    d,
    delta,
    dual,
    epsilon,
    group,
    i,
    j,
    limit_correlation,
    mean_product,
    member,
    n,
    projection,
    size,
    svm_correlation,
    svm_margin,
    svm_norm,
    tau,
    u,
    worst_group_error,
)
from .regime import C1, assumption_2, core_dominates, descent, la_loss, small_step
from .settings import UNSCALED
from .sharp_event import SHARP_CONSTANTS, enough_examples, implicit_bias, likely
from .steps import all_signs
from .strategies import across_regime

least_error = Q(c * R_plus * sqrt(n / d) * (1 / tau + greatest_overlap))


def prove(p: Proof) -> Fact:
    """The limit is the SVM whatever ω and ι are, and there every βᵢ is close to 1/d."""
    form = all_signs(p)
    [event] = p.union_bound(likely, by=enough_examples(p))
    direction, wide = implicit_bias(p, event)
    svm = p.use(svm_form, wide)
    p.know(svm["signs"], svm["norm"])
    unscaled = p.have(Eq(Delta(b), 1), Delta).at(b=group(i))
    feasible = p.have(svm_margin(i) >= 1, svm["feasible"], unscaled)
    tight = p.have(Implies(dual(i) > 0, Eq(svm_margin(i), 1)), svm["slackness"], unscaled)

    mass, minority = total(i, dual(i)), total(i, member(i, -1) * dual(i))
    length = p.sum(i, Eq(dual(i) * svm_margin(i), dual(i)), tight)
    length = p.have(Eq(svm_norm**2, mass), length, svm_norm, name="‖w‖² = Σβ")
    some = p.have(mass > 0, length)
    near = near_diagonal(p, dual(j), event["norms"], overlaps(p, event["pairs"]))
    noise = u * d / n * mass
    below = p.have(
        (1 - epsilon) * d * dual(i) <= 1 + noise, near, tight, some, svm_margin, name="βᵢ from above"
    )
    above = p.have((1 + epsilon) * d * dual(i) >= 1 - noise, near, feasible, svm_margin, name="βᵢ from below")
    light = p.have(
        (1 - epsilon - u) * d * mass <= n, p.sum(i, (1 - epsilon) * d * dual(i) <= 1 + noise, below)
    )
    heavy = p.have(
        (1 + epsilon + u) * d * mass >= n, p.sum(i, (1 + epsilon) * d * dual(i) >= 1 - noise, above)
    )
    excess = (1 + epsilon + 2 * u) / (1 - epsilon)
    even = p.have(dual(i) <= excess * mass / n, below, heavy)
    few = p.sum(i, member(i, -1) * dual(i) <= member(i, -1) * excess * mass / n, even, member)
    few = p.have(
        minority <= excess * mass / tau, few, form["sizes"].at(b=-1), some, size, name="the minority's share"
    )

    overlap = p.let("overlap", equals=R_minus / R_plus + 2 * sqrt(L) / sqrt(R_plus), shown="E")
    p.know(p.have(overlap >= 0, overlap))
    worth = R_plus * (member(i, -1) + overlap)
    each = p.have(projection(i, -1) <= worth, event["projections"].at(b=-1), mean_product, member, overlap)
    summed = p.sum(i, dual(i) * projection(i, -1) <= dual(i) * worth, each)
    rate = excess * R_plus * (1 / tau + overlap)
    aligned = p.have(svm_correlation(-1) <= rate * mass, summed, few, some, svm_correlation)
    aligned = p.have(
        limit_correlation(-1) <= rate * svm_norm, aligned, length, direction["correlations"].at(b=-1)
    )
    short = p.have(excess * svm_norm <= c * sqrt(n / d), length, light)
    weak = p.have(limit_correlation(-1) <= c * R_plus * sqrt(n / d) * (1 / tau + overlap), aligned, short)
    wider = p.have(overlap <= greatest_overlap, overlap)
    weak = p.have(limit_correlation(-1) <= least_error.args[0], weak, wider, name="(48)")
    return p.have(worst_group_error >= least_error, weak, worst_group_error, name="(11)")


theorem_2 = Claim(
    "theorem-2",
    title="The LA-loss has large worst-group error under imbalance",
    source="Theorem 2, eq. (11)",
    constants=SHARP_CONSTANTS | {c: Rational(13, 10), c1: C1},
    given=[assumption_2, core_dominates, Named("imbalance", tau >= 1), descent, la_loss, small_step],
    fails_with_probability=delta,
    holds=worst_group_error >= least_error,
    proof=prove,
    model=mixture,
    evidence=across_regime(UNSCALED),
    controls=[replace(c, Rational(1, 4))],
    fit=c,
)
