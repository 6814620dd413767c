"""Simplifies a problem, or splits it into cases."""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

from vscheck.checker.arithmetic.polynomials import Monomial, Poly
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.rules.enclosure import is_evidently_empty
from vscheck.checker.rules.signs import Inequality
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare, connect, is_whole, negation, rational_value
from vscheck.expressions.terms import Term
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.methods.refinement import QUICK, refine


class CaseSplit(NamedTuple):
    """A step, and the cases for which it still needs certificates."""

    step: Certificate
    cases: list[Reduction]
    implied: frozenset[Term] = frozenset()  # Facts that a later step may do without.


def by_enclosure(problem: Problem) -> Certificate | None:
    """Rules out a fact by evaluating it over its variables' ranges, or exactly if it has none."""
    return Certificate("enclosure") if is_evidently_empty(problem) else None


def pruned(problem: Problem) -> Reduction:
    """The problem without the alternatives that its other facts settle."""
    reduction, kept = Reduction(problem), []
    if all(fact.op != "or" for fact in problem.facts[:-1]):
        return reduction
    with precision(96):
        ranges = Ranges.under(problem.hypotheses)  # They never draw on an `or`.
        for fact in (fact for fact in problem.facts[:-1] if fact.op != "or" or not ranges.shows(fact)):
            options = [o for o in fact.args if not ranges.shows(negation(o))] if fact.op == "or" else [fact]
            fewer = connect("or", options)
            cover = fewer != fact and by_enclosure(premises(reduction.problem, "cases", (fewer,))[0].problem)
            reduction = reduction.then("cases", fewer, by=(cover,)) if cover else reduction
            kept.append(fewer if cover else fact)
    return reduction.keeping(Problem(()).plus(*kept, problem.facts[-1]).facts)


def cases(problem: Problem, budget: WorkBudget) -> CaseSplit | None:
    """A split that lets the laws of powers or of calculus apply to the goal. None if there is none."""
    goal, given = problem.facts[-1], problem.hypotheses
    if goal.op in ("ne", "or"):
        options = goal.args if goal.op == "or" else [compare(op, *goal.args) for op in ("lt", "gt")]
        return _split(problem, options, budget, [given.plus(option) for option in options])
    with precision(96):
        ranges = Ranges.under(problem)
        for part in (part for part in goal.walk() if part.names):
            if part.op in ("abs", "min", "max", "if"):
                branches = [Reduction(each.problem) for each in premises(problem, "branches", (part,))]
                return CaseSplit(Certificate("branches", (part,)), branches)
            if part.op == "pow" and (base := part.args[0]).names and not _is_polynomial_power(part):
                size = ranges.of(base)
                if size.low >= 0 and not size.positive and not size.high <= 0:
                    return _zero_or_positive(problem, base, budget)
            if part.op == "div" and ranges.is_nonzero(part.args[1]) and not ranges.of(part.args[1]).nonzero:
                size = ranges.of(part.args[1])
                if size.low < 0 < size.high:
                    return _split(problem, [compare(op, part.args[1]) for op in ("lt", "gt")], budget)
        for side, other in (goal.args, goal.args[::-1]) if goal.op in ("lt", "le") else ():
            # Logarithms can be taken of both sides, once each is positive.
            size = Ranges.under(given).of(side)
            may_vanish = size.low >= 0 and not size.positive and size.high > 0
            if (side.op, other.op) == ("add", "exp") and may_vanish:
                zero, positive = compare("le", side), compare("gt", side)
                split = _split(
                    problem, [zero, positive], budget, [problem.plus(zero), problem.assuming(positive)]
                )
                return split and split._replace(implied=frozenset([positive]))
    for fact in given.facts:
        if fact.op == "or":
            rest = Problem(tuple(other for other in problem.facts if other != fact))
            return _split(problem, fact.args, budget, [rest.assuming(option) for option in fact.args])
    return None


def _split(
    problem: Problem, options: Sequence[Term], budget: WorkBudget, wanted: Sequence[Problem] = ()
) -> CaseSplit | None:
    """The cases of these options, if they can be shown to be all. `wanted` has the facts that each keeps."""
    (_, uncovered), *each = premises(problem, "cases", tuple(options))
    cover = by_enclosure(uncovered) or refine(uncovered, QUICK, budget.share(0.25, 150))
    if not isinstance(cover, Certificate):
        return None
    reductions = [Reduction(premise.problem) for premise in each]
    if wanted:
        reductions = [case.keeping(kept.facts) for case, kept in zip(reductions, wanted, strict=True)]
    return CaseSplit(Certificate("cases", tuple(options), (cover,)), reductions)


def _zero_or_positive(problem: Problem, base: Term, budget: WorkBudget) -> CaseSplit | None:
    split = _split(problem, [compare("eq", base), compare("gt", base)], budget)
    if split is None:
        return None
    zero, positive = split.cases
    place = zero.problem.facts.index(compare("eq", base))
    return split._replace(cases=[zero.then("rewrite", place, False), positive])


def _is_polynomial_power(power: Term) -> bool:
    return rational_value(power.args[1]) is not None and is_whole(power.args[1], frozenset())


def eliminate(problem: Problem) -> Reduction:
    """Write each variable that an equation defines in terms of the others. The equation stays."""
    reduction, defined = Reduction(problem), set()
    for place in range(len(problem.facts) - 1):
        fact = reduction.problem.facts[place]
        for backwards in (False, True) if fact.op == "eq" else ():
            x, value = fact.args[::-1] if backwards else fact.args
            if x.op == "var" and x.value not in value.names and x not in defined:
                defined.add(x)
                reduction = reduction.then("rewrite", place, backwards)
                break
    return reduction


def without_roots(reduction: Reduction) -> Reduction:
    """Raise both sides of the goal to powers, while that leaves fewer roots."""
    if reduction.problem.facts[-1].op not in ("lt", "le"):
        return reduction
    with precision(96):
        inequality = Inequality(reduction.problem)
        rows = list(enumerate(inequality.numerator))
        roots = _roots(inequality.numerator)
        degree = lcm(*(e.denominator for key in roots for atom, e in key if not atom.constant))
        selections = (
            None,
            tuple(place for place, (key, _) in rows if key in roots),
            tuple(place for place, (_, c) in rows if c > 0),
            tuple(place for place, (key, c) in rows if key in roots and c > 0),
        )
        for on_left in selections if 1 < degree <= 6 else ():
            try:
                if len(_roots(inequality.raised(degree, on_left)[1])) < len(roots):
                    return without_roots(reduction.then("raise_sides", degree, on_left))
            except InvalidCertificate:  # The smaller side may be negative.
                continue
    return reduction


def _roots(poly: Poly) -> list[Monomial]:
    return [key for key, _ in poly if any(e.denominator > 1 and not atom.constant for atom, e in key)]
