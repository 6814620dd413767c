"""Rewrites a problem as simpler ones. Every solution of the problem solves one of them."""

from collections.abc import Iterator
from dataclasses import replace
from math import lcm

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare, connect, is_whole, negation, rational_value, where
from vscheck.expressions.terms import ZERO, Term
from vscheck.prover.algebra import Algebra
from vscheck.prover.exact import numerator
from vscheck.prover.polynomials import Poly
from vscheck.prover.ranges import Ranges


def pruned(problem: Problem) -> Problem:
    """The problem without the alternatives that its other facts settle."""
    if all(fact.op != "or" for fact in problem.facts[:-1]):
        return problem
    with precision(96):
        ranges = Ranges.under(problem.hypotheses)  # They never draw on an `or`.
        kept = [
            connect("or", [option for option in fact.args if not ranges.shows(negation(option))])
            if fact.op == "or"
            else fact
            for fact in problem.facts[:-1]
            if fact.op != "or" or not ranges.shows(fact)
        ]
    return Problem((), problem.integers).plus(*kept, problem.facts[-1])


def cases(problem: Problem) -> list[Problem] | None:
    """A split that lets the laws of powers or of calculus apply to the goal. None if there is none."""
    goal = problem.facts[-1]
    if goal.op in ("ne", "or"):
        options = goal.args if goal.op == "or" else [compare(op, *goal.args) for op in ("lt", "gt")]
        return [problem.hypotheses.plus(option) for option in options]
    with precision(96):
        ranges = Ranges.under(problem)
        for part in (part for part in goal.walk() if part.names):
            if part.op in ("abs", "min", "max", "if"):
                return [_assuming(problem.replace({part: value}), test) for test, value in _branches(part)]
            if part.op == "pow" and (base := part.args[0]).names and not _is_polynomial_power(part):
                size = ranges.of(base)
                if size.low >= 0 and not size.positive and not size.high <= 0:
                    at_zero = _assuming(problem.replace({base: ZERO}), compare("eq", base))
                    return [at_zero, _assuming(problem, compare("gt", base))]
            if part.op == "div" and ranges.is_nonzero(part.args[1]) and not ranges.of(part.args[1]).nonzero:
                size = ranges.of(part.args[1])
                if size.low < 0 < size.high:
                    return [_assuming(problem, compare(op, part.args[1])) for op in ("lt", "gt")]
        for side, other in (goal.args, goal.args[::-1]) if goal.op in ("lt", "le") else ():
            # Logarithms can be taken of both sides, once each is positive.
            size = Ranges.under(problem.hypotheses).of(side)
            if (
                (side.op, other.op) == ("add", "exp")
                and size.low >= 0
                and not size.positive
                and size.high > 0
            ):
                positive = compare("gt", side)
                inside = replace(_assuming(problem, positive), implied=frozenset([positive]))
                return [problem.plus(compare("le", side)), inside]
    for fact in problem.facts[:-1]:
        if fact.op == "or":
            rest = Problem(tuple(other for other in problem.facts if other != fact), problem.integers)
            return [_assuming(rest, option) for option in fact.args]
    return None


def _is_polynomial_power(power: Term) -> bool:
    return rational_value(power.args[1]) is not None and is_whole(power.args[1], frozenset())


def _assuming(problem: Problem, test: Term) -> Problem:
    return Problem((*problem.hypotheses.plus(test).facts, problem.facts[-1]), problem.integers)


def _branches(term: Term) -> Iterator[tuple[Term, Term]]:
    first, *rest = term.args
    if term.op == "if":
        yield from ((where(first, value, defined=False), rest[not value]) for value in (True, False))
    elif term.op == "abs":
        yield from ((compare("ge", first), first), (compare("lt", first), -first))
    else:
        others = Term(term.op, tuple(rest)) if len(rest) > 1 else (rest or [first])[0]
        wins = compare("le" if term.op == "min" else "ge", first, others)
        yield from ((wins, first), (negation(wins), others))


def eliminate(problem: Problem) -> Problem:
    """Write each variable that an equation defines in terms of the others. The equation stays."""
    facts, defined = list(problem.facts), set()
    for index in range(len(facts) - 1):
        fact = facts[index]
        for x, value in (fact.args, fact.args[::-1]) if fact.op == "eq" else ():
            if x.op == "var" and x.value not in value.names and x not in defined:
                defined.add(x)
                facts = [other if i == index else other.replace({x: value}) for i, other in enumerate(facts)]
                break
    return Problem(tuple(facts), problem.integers)


def without_roots(problem: Problem) -> Problem:
    """Raise both sides of the goal to powers, while that leaves fewer roots: 0 ≤ a < b gives a^k < b^k."""
    goal = problem.facts[-1]
    if goal.op not in ("lt", "le"):
        return problem
    with precision(96):
        ranges = Ranges.under(problem.hypotheses)
        algebra = Algebra(ranges)
        gap = numerator(algebra, algebra.lower(goal.args[1] - goal.args[0]))
        roots = _roots(gap)
        degree = lcm(*(e.denominator for key, _ in roots for atom, e in key if not atom.constant))
        splits = [goal.args]
        for small in (
            -roots,
            Poly((key, -c) for key, c in gap if c < 0),
            Poly((key, -c) for key, c in roots if c < 0),
        ):
            splits.append((algebra.term(small), algebra.term(gap + small)))
        for low, high in splits if 1 < degree <= 6 else ():
            if ranges.of(low).low >= 0:
                raised = numerator(algebra, algebra.lower(high**degree - low**degree))
                if len(_roots(raised)) < len(roots):
                    facts = (compare(goal.op, ZERO, side) for side in (high, algebra.term(raised)))
                    return without_roots(problem.hypotheses.plus(*facts))
    return problem


def _roots(poly: Poly) -> Poly:
    return Poly(
        (key, c) for key, c in poly if any(e.denominator > 1 and not atom.constant for atom, e in key)
    )
