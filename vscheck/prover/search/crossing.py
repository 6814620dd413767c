"""Looks for a change of sign, which shows that a problem with one unsolved equation has a solution."""

from itertools import pairwise
from typing import Any

from flint import arb

from vscheck.checker.arithmetic.derivatives import continuous
from vscheck.checker.arithmetic.intervals import Interval
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.witnesses import gap_of
from vscheck.expressions.evaluate import Evaluation, NoValue, TooCoarse, fraction, precision, rational
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import ONE, TRUE, ZERO, Term, variable
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.search.solutions import SolutionSearch

MOST_EQUATIONS = 4
_GRID = sorted(
    [arb(0), *(sign * arb(2) ** k for sign in (1, -1) for k in (*range(-8, 12), -64, -20, 20, 64))]
)


def crossing(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """A certificate that the problem has a solution, by the intermediate value theorem."""
    found = (_root(narrower, problem.names, budget) for narrower in with_equations(problem))
    return next(filter(None, found), None)


def place_of(certificate: Certificate) -> str:
    """Where the crossing is, in words."""
    x, *_, low, _ = certificate.hints
    return f"{x} ≈ {arb(rational(low)).str(6, radius=False)}"


def with_equations(problem: Problem) -> list[Problem]:
    """Problems that have an equation among their facts, and whose solutions solve this one."""
    found = [problem] * any(fact.op == "eq" for fact in problem.facts)
    for part in (part for fact in problem.facts if fact.op != "eq" for part in _comparisons(fact)):
        is_size = part.op == "le" and part.args[0].op in ("abs", "pow") and part.args[1] == ZERO
        if part.op == "eq" or is_size:
            found.append(problem.replace({part: TRUE}).plus(compare("eq", *part.args)))
    return list(dict.fromkeys(found))[:MOST_EQUATIONS]


def _comparisons(fact: Term) -> list[Term]:
    return [part for a in fact.args for part in _comparisons(a)] if fact.op in ("and", "or") else [fact]


def _root(problem: Problem, names: tuple[Any, ...], budget: WorkBudget) -> Certificate | None:
    problem, values = _without_definitions(problem, names)
    equations = [fact for fact in problem.facts if fact.op == "eq"]
    if len(equations) != 1:
        return None
    others = Problem(tuple(fact for fact in problem.facts if fact.op != "eq"), problem.integers)
    for name in (name for name in equations[0].names if name not in problem.integers):
        for _ in range(12):
            if (solution := SolutionSearch(others, budget, seed=int(budget.left)).sample(20)) is not None:
                fixed = {other: solution.get(other, ONE) for other in names if other != name}
                gap = gap_of(equations[0].substitute(fixed))
                with precision(128):
                    if ends := _crosses(gap, others.formula.substitute(fixed), name):
                        point = tuple(value.substitute(fixed) for value in values)
                        return Certificate("crossing", (variable(name), point, gap, *map(fraction, ends)))
    return None


def _without_definitions(problem: Problem, names: tuple[Any, ...]) -> tuple[Problem, list[Term]]:
    """The problem without its equations x == term for a real x, and each name in terms of those left."""
    values = list(map(variable, names))
    while definitions := [
        (fact, {x: value})
        for fact in problem.facts
        for x, value in ((fact.args, fact.args[::-1]) if fact.op == "eq" else ())
        if x.op == "var" and x.value not in (*problem.integers, *value.names)
    ]:
        equation, definition = definitions[0]
        problem = Problem(tuple(f for f in problem.facts if f != equation), problem.integers).replace(
            definition
        )
        values = [value.replace(definition) for value in values]
    return problem, values


def _crosses(gap: Term, rest: Term, name: Any) -> tuple[arb, arb] | None:
    """The ends of a short interval in which the gap has a root, and the rest holds."""

    def sign(x: arb) -> int:
        try:
            return Evaluation({name: x}).sign(gap)
        except (NoValue, TooCoarse):
            return 0

    for (low, first), (high, last) in pairwise((x, sign(x)) for x in _GRID):
        for halvings in range(100 if first * last < 0 else 0):
            ranges = Ranges({variable(name): Interval(low, high)})
            if halvings > 24 and ranges.shows(continuous(gap, name)) and ranges.shows(rest):
                return low, high
            middle = ((low + high) / 2).mid()
            if not sign(middle):
                break
            low, high = (middle, high) if sign(middle) == first else (low, middle)
    return None
