"""The mean value theorem: g ≥ 0 if it is so at an anchor, and g does not fall on the way from there."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.derivatives import continuous, derivative, differentiable, is_smooth
from vscheck.checker.arithmetic.exact import essential
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import require
from vscheck.checker.hints import as_name, as_term
from vscheck.checker.problem import Premise, Problem
from vscheck.checker.rules.enclosure import is_evidently_empty, unsettled
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare, conditions, negation
from vscheck.expressions.terms import HALF, ONE, ZERO, Term, number, variable

AT_LIMIT, SLOPE = "the limit", "the derivative"
_FAR = number(2**20)


class Approach(NamedTuple):
    """An anchor that x only tends to. It must be shown that g ≥ −`error` beyond `start`."""

    start: Term
    error: Term  # It tends to 0.
    upwards: bool


def approaches(x: Term) -> dict[str, Approach]:
    """The anchors that are limits, by name."""
    return {
        "infinity": Approach(_FAR, x ** Fraction(-1, 2), upwards=True),
        "minus_infinity": Approach(-_FAR, (-x) ** Fraction(-1, 2), upwards=False),
        "zero": Approach(ONE / _FAR, x**HALF, upwards=False),
    }


def mean_value(
    problem: Problem, x: Term, anchor: Term | str, is_tight: bool, bounds_only: bool
) -> Iterator[Premise]:
    """Rules out a last fact g < 0, or g ≤ 0.

    For g ≤ 0, something must be strict: the derivative if g `is_tight` at the anchor, and otherwise the value
    there. With `bounds_only`, the premises on the derivative forget all that is known of x but its bounds.
    """
    name, given, fact = as_name(x), problem.hypotheses, problem.facts[-1]
    require(fact.op in ("lt", "le") and fact.args[1] == ZERO, "the last fact is not g < 0 or g <= 0")
    g, is_strict = fact.args[0], fact.op == "le"
    require(is_smooth(g, name), "the term has a kink or a jump")
    below, above = (_beside(problem, x, op, bounds_only) for op in ("lt", "gt"))
    yield from _showing("continuity", given, continuous(g, name))
    if isinstance(anchor, str):
        start, error, upwards = approaches(x)[anchor]
        floor = [compare("gt", x)] * (anchor == "zero")
        way = (above if upwards else below).plus(*floor)
        far = way.plus(compare("gt" if upwards else "lt", x, start))
        yield from _showing(AT_LIMIT, given, *floor)
        yield from _showing(AT_LIMIT, far, continuous(g, name), compare("ge", g, -error))
        ways, is_tight = [(way, not upwards)], True
    else:
        others = set(problem.names) - {name}
        require(others.issuperset(as_term(anchor).names), "the anchor is not a term in the other variables")
        defined = [*conditions(anchor), continuous(g, name).replace({x: anchor})]
        there = compare("gt" if is_strict and not is_tight else "ge", g.replace({x: anchor}))
        apart = [compare("ne", x, anchor)] if is_strict and is_tight else []
        yield from _showing(f"at {x} = {anchor}", given, *defined, there, *apart)
        ways = [(below.plus(compare("gt", x, anchor)), True), (above.plus(compare("lt", x, anchor)), False)]
    for way, is_rising in ways:
        if not is_evidently_empty(way):
            yield from _showing("differentiability", way, differentiable(g, name))
            smooth = way.plus(differentiable(g, name))
            with precision(96):
                algebra = Algebra(Ranges.under(smooth))
                slope = algebra.term(essential(algebra, algebra.lower(derivative(g, name))))
            sign = ("g" if is_rising else "l") + ("t" if is_strict and is_tight else "e")
            yield Premise(f"{SLOPE} in {x}", smooth.plus(negation(compare(sign, slope))))


def _showing(label: str, region: Problem, *claims: Term) -> Iterator[Premise]:
    for problem, _ in unsettled(region, *(part for claim in claims for part in claim.parts("and"))):
        yield Premise(label, problem)


def bounds_on(x: Term, problem: Problem) -> list[Term]:
    """The facts that compare x itself with a term that is free of x."""
    inequalities = (fact for fact in problem.facts if fact.op in ("lt", "le") and x in fact.args)
    return [fact for fact in inequalities if x.value not in fact.args[fact.args[0] == x].names]


def _beside(problem: Problem, x: Term, op: str, bounds_only: bool) -> Problem:
    """A region that has every real x below (`lt`) or above (`gt`) one that meets the hypotheses."""
    given, integers = problem.hypotheses, problem.integers - {x.value}
    if not bounds_only:  # The old x stays, under a new name.
        taken = {*problem.names, *problem.integers}
        end = variable(next(new for k in count(1) if (new := str(x) + "′" * k) not in taken))
        integers |= {end.value} if x.value in problem.integers else set()
        return Problem(given.replace({x: end}).facts, integers).plus(compare(op, x, end))
    lows, highs = ([fact for fact in bounds_on(x, given) if fact.args[side] == x] for side in (1, 0))
    spans = [
        compare("le" if low.op == high.op == "le" else "lt", low.args[0], high.args[1])
        for low in lows
        for high in highs
        if low.args[0].names or high.args[1].names
    ]
    kept = [compare("lt", *bound.args) for bound in (highs if op == "lt" else lows)]
    return Problem(tuple(f for f in given.facts if x.value not in f.names), integers).plus(*spans, *kept)
