"""Witnesses: what a point shows about a statement, and that a problem has a solution."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import arb

from vscheck.checker.arithmetic.derivatives import continuous
from vscheck.checker.arithmetic.intervals import Interval
from vscheck.checker.arithmetic.points import is_integer, outcome
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import Certificate, require
from vscheck.checker.hints import as_name, as_rational, as_term, as_values
from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import Evaluation, precision
from vscheck.expressions.implication import Implication
from vscheck.expressions.logic import rational_value
from vscheck.expressions.terms import ZERO, Term, apply


def outcome_at(statement: Implication, point: Mapping[Any, Term]) -> Term | bool | None:
    """A subterm that leaves the statement undefined at the point; False if it is false there; else None."""
    if not all(is_integer(point[name]) for name in statement.integers):
        return None
    if any(outcome(apply("eq", value, value), {}) is not True for value in point.values()):
        return None  # A coordinate such as 1/0 is no number.
    failed = [result for h in statement.hypotheses if (result := outcome(h, point)) is not True]
    if failed:  # A hypothesis must be defined where the others hold.
        return failed[0] if len(failed) == 1 and isinstance(failed[0], Term) else None
    # Of the premises of a claim A => B => C, the first that does not hold must be defined.
    premises = (outcome(premise, point) for premise in statement.as_implication()[0])
    premise = next((result for result in premises if result is not True), True)
    links = [outcome(link, point) for link in statement.goal.parts("and")]
    undefined = [result for result in (premise, *links) if isinstance(result, Term)]
    return undefined[0] if undefined else False if False in links else None


def check_solution(problem: Problem, witness: Certificate) -> None:
    """Verify that the problem has a solution."""
    require(witness.rule in ("point", "crossing") and not witness.by, "a point or a crossing is needed")
    (_point if witness.rule == "point" else _crossing)(problem, *witness.hints)


def _point(problem: Problem, values: Sequence[Term]) -> None:
    point = as_values(values, problem.names)
    _require_whole(problem, point)
    require(outcome(problem.formula, point) is True, "its example does not meet the hypotheses")


def _crossing(
    problem: Problem, x: Term, values: Sequence[Term], gap: Term, low: Fraction, high: Fraction
) -> None:
    """By the intermediate value theorem, `gap` has a root x between `low` and `high`, where the facts hold.

    `values` gives each variable as a term in x.
    """
    name = as_name(x)
    point = as_values(values, problem.names, free=[name])
    _require_whole(problem, point)
    with precision(128):
        ends = [arb(as_rational(end)).mid() for end in (low, high)]
        ranges = Ranges({x: Interval(*ends)})
        require(ends[0] < ends[1] and ranges.shows(continuous(as_term(gap), name)), "the gap may jump")
        first, last = (Evaluation({name: end}).sign(gap) for end in ends)
        require(first * last < 0, "the gap does not change its sign")
        require(_holds_at_root(problem.formula.substitute(point), gap, ranges), "a fact may fail at the root")


def _require_whole(problem: Problem, point: Mapping[Any, Term]) -> None:
    values = (value for name, value in point.items() if name in problem.integers)
    require(all(not value.names and is_integer(value) for value in values), "an integer has no whole value")


def _holds_at_root(formula: Term, gap: Term, ranges: Ranges) -> bool:
    if formula.op in ("and", "or"):
        return (all if formula.op == "and" else any)(_holds_at_root(f, gap, ranges) for f in formula.args)
    if formula.op in ("eq", "le") and (formula.args[0] == formula.args[1] or gap_of(formula) == gap):
        return True
    return ranges.shows(formula)


def gap_of(comparison: Term) -> Term:
    """A term at whose roots the two sides are equal."""
    left, right = comparison.args
    while right == ZERO and (
        left.op == "abs" or (left.op == "pow" and (rational_value(left.args[1]) or 0) > 0)
    ):
        left = left.args[0]
    return left - right
