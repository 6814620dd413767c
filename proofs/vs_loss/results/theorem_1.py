"""Theorem 1: the tuned VS-loss has a small worst-group error, whatever the imbalance."""

from sympy import Min, Rational, sqrt

from vscheck import Claim, Fact, Proof, Q, at_every_step, for_all, replace, t

from ..model.mixture import mixture
from ..model.notation import (
    C0,
    Delta,
    L,
    R_minus,
    R_plus,
    alpha,
    b,
    c,
    c1,
    c4,
    correlation,
    d,
    delta,
    epsilon,
    first_scaled_gradient,
    group_weight,
    i,
    iota,
    limit_correlation,
    loss_at_zero,
    mean_product,
    member,
    n,
    n_minus,
    n_plus,
    norm,
    omega,
    projection,
    share,
    size,
    u,
    weight,
    worst_group_error,
)
from ..model.regime import (
    C1,
    B,
    assumption_2,
    assumption_2_without_A,
    core_dominates,
    descent,
    proportional,
    seven_examples,
    sharp_step,
    small_step,
    tuning,
)
from ..model.settings import WINDOW, brisk, vs
from ..strategies import across_regime
from .geometry import overlap_bound, tuned_reach
from .sharp_event import enough_examples, implicit_bias, likely, likely_event
from .sharp_share import SHARE_CONSTANTS, fair_shares, sharp_share
from .steps import Parts, all_signs, at_most_two, coefficient_signs, moderate, some_weight, whole_weight

# `share` is the least share of the coefficients that a group holds, and c is that less the noise.
WHOLE_WINDOW = SHARE_CONSTANTS | {c: Rational(1, 70)}
PROPORTIONAL = {
    C0: 100,
    epsilon: Rational(1, 250),
    c4: Rational(203, 100),
    u: overlap_bound(c4),
    share: Rational(177, 1000),
    c: Rational(1, 30),
}

tuned_training = [assumption_2, core_dominates, descent, tuning, small_step]
small_error = worst_group_error <= Q(c * R_plus / sqrt(d))
smaller_group = Min(n_plus, n_minus)
normalised = correlation(t, b) / norm(t)


def margin_at_every_step(p: Proof, form: Parts, event: Parts, shares: Parts) -> Fact:
    """The normalised correlation is at least c·R₊·√(min(n₊, n₋)/d), from the first step on."""
    coefficient_signs(p)
    noise = 2 * sqrt(R_plus) * sqrt(L)
    worth = member(i, b) * (R_plus - R_minus) + R_minus - noise
    each = p.have(projection(i, b) >= worth, event["projections"], mean_product, member)
    summed = p.sum(i, alpha(i, t) * projection(i, b) >= alpha(i, t) * worth, each)
    by_groups = correlation(t, b) >= group_weight(t, b) * (R_plus - R_minus) + weight(t) * (R_minus - noise)
    by_groups = p.have(by_groups, summed, form["zero start"], whole_weight(p), correlation, group_weight)
    signal = p.have(share * (R_plus - R_minus) + R_minus - noise >= c * R_plus, B, name="(B)")

    started = p.suppose(t >= 1)
    some = p.have(weight(t) > 0, some_weight(p), started)
    grows = p.have(
        correlation(t, b) >= c * R_plus * weight(t),
        by_groups,
        signal,
        shares["share"],
        some,
        name="correlation",
    )
    moved = p.have(norm(t) > 0, form["means"], grows, some)
    p.know(p.discharge(t >= 1, moved))
    bound = normalised >= c * R_plus * sqrt(smaller_group / d)
    return p.discharge(t >= 1, p.have(bound, grows, shares["norm"], some, moved, name="margin"))


def error_in_the_limit(p: Proof, event: Parts, margins: Fact) -> Fact:
    """Descent has a limit by (14), the margin passes to it, and Lemma 3 turns it into an error."""
    implicit_bias(p, event, moderate(p, at_most_two(p)))
    least = c * R_plus / sqrt(d)
    weaker = p.have(c * R_plus * sqrt(smaller_group / d) >= least)
    started = p.suppose(t >= 1)
    always = p.discharge(t >= 1, p.have(normalised >= least, margins, weaker, started))
    final = p.limit(limit_correlation(b) >= least, always, since=1, name="limit")
    return p.have(small_error, final.at(b=1), final.at(b=-1), worst_group_error, name="(4)")


def small_step_is_moderate(p: Proof) -> Fact:
    majority = first_scaled_gradient(1) <= 4 * loss_at_zero
    majority = p.have(
        majority, at_most_two(p).at(b=1), first_scaled_gradient, loss_at_zero, Delta, omega, iota
    )
    return p.have(sharp_step.formula, small_step, majority)


def prove(p: Proof) -> Fact:
    form = all_signs(p)
    [event] = p.union_bound(likely, by=enough_examples(p))
    shares = p.use(sharp_share, event, small_step_is_moderate(p))
    return error_in_the_limit(p, event, margin_at_every_step(p, form, event, shares))


def prove_sharp(p: Proof) -> Fact:
    form = all_signs(p)
    [event] = p.union_bound(likely)
    return margin_at_every_step(p, form, event, p.use(sharp_share, event))


def prove_proportional(p: Proof) -> Fact:
    form = all_signs(p)
    event = likely_event(p, enough_examples(p, least=69))
    reach = tuned_reach(p, form, [proportional, size, Delta], imbalance=1)
    shares = fair_shares(p, form, event, reach, 1, small_step_is_moderate(p))
    return error_in_the_limit(p, event, margin_at_every_step(p, form, event, shares))


theorem_1 = Claim(
    "theorem-1",
    title="The tuned VS-loss has small worst-group error",
    source="Theorem 1, eq. (4)",
    constants=WHOLE_WINDOW | {c1: C1},
    given=tuned_training,
    fails_with_probability=delta,
    holds=small_error,
    proof=prove,
    model=mixture,
    evidence=across_regime(WINDOW),
    controls=[replace(c, Rational(1, 2)), replace(sqrt(d), 1)],
    fit=c,
)

sharp = Claim(
    "theorem-1.sharp",
    title="The margin gains √min(n₊, n₋), and holds from the first step",
    source="Beyond the paper: Theorem 1, with ‖w‖² bounded term by term",
    note="It needs only n ≥ 7 in place of (A), allows a larger step, and cites nothing about the limit.",
    constants=WHOLE_WINDOW,
    given=[assumption_2_without_A, seven_examples, core_dominates, descent, tuning, sharp_step],
    fails_with_probability=delta,
    holds=at_every_step(for_all(b, normalised >= c * R_plus * sqrt(smaller_group / d)), since=1),
    proof=prove_sharp,
    model=mixture,
    evidence=across_regime(WINDOW, brisk, with_A=False),
    controls=[replace(c, Rational(1, 2)), replace(smaller_group, n**2)],
    fit=c,
)

with_proportional_scales = Claim(
    "theorem-1.proportional",
    title="With Δ proportional to the group sizes, a smaller C₀ will do",
    source="Theorem 1, eq. (4), for Δ ∝ n_b",
    constants=PROPORTIONAL | {c1: C1},
    given=[tuned_training, proportional],
    fails_with_probability=delta,
    holds=small_error,
    proof=prove_proportional,
    model=mixture,
    evidence=across_regime((vs,)),
    controls=[replace(c, 2), replace(sqrt(d), 1)],
    fit=c,
)
