"""Shows by the intermediate value theorem that a problem with one unsolved equation has a solution."""

from itertools import pairwise
from typing import Any

from flint import arb

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import Evaluation, NoValue, TooCoarse, precision
from vscheck.expressions.logic import compare, rational_value
from vscheck.expressions.terms import ONE, TRUE, ZERO, Term, variable
from vscheck.prover.cases import eliminate
from vscheck.prover.derivatives import continuous
from vscheck.prover.intervals import Interval
from vscheck.prover.proofs import Budget
from vscheck.prover.ranges import Ranges
from vscheck.prover.search import Search

MOST_EQUATIONS = 4
_GRID = sorted(
    [arb(0), *(sign * arb(2) ** k for sign in (1, -1) for k in (*range(-8, 12), -64, -20, 20, 64))]
)


def crossing(problem: Problem, budget: Budget) -> str | None:
    """Where the problem has a solution, in words."""
    return next(filter(None, (_root(narrower, budget) for narrower in with_equations(problem))), None)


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


def _root(problem: Problem, budget: Budget) -> str | None:
    problem = eliminate(Problem((*problem.facts, TRUE), problem.integers))
    facts = [fact for fact in problem.facts if not _only_defines(fact, problem)]
    equations = [fact for fact in facts if fact.op == "eq"]
    if len(equations) != 1:
        return None
    left, right = equations[0].args
    while right == ZERO and (
        left.op == "abs" or (left.op == "pow" and (rational_value(left.args[1]) or 0) > 0)
    ):
        left = left.args[0]
    gap = left - right
    others = Problem(tuple(fact for fact in facts if fact.op != "eq"), problem.integers)
    for name in (name for name in gap.names if name not in problem.integers):
        for _ in range(12):
            search = Search(others, budget, seed=int(budget.left))
            if (solution := search.sample(20)) is not None:
                start = gap.replace({variable(n): solution.get(n, ONE) for n in gap.names if n != name})
                rest = others.formula.substitute({n: value for n, value in solution.items() if n != name})
                with precision(128):
                    if (place := _crosses(start, rest, name)) is not None:
                        return f"{name} ≈ {place.str(6, radius=False)}"
    return None


def _only_defines(fact: Term, problem: Problem) -> bool:
    """Whether the fact is an equation for a real variable that no other fact has."""
    return fact.op == "eq" and any(
        x.op == "var"
        and x.value not in problem.integers
        and x.value not in value.names
        and sum(x.value in other.names for other in problem.facts) == 1
        for x, value in (fact.args, fact.args[::-1])
    )


def _crosses(gap: Term, rest: Term, name: Any) -> arb | None:
    """A point close to a root of the gap at which the rest holds."""

    def sign(x: arb) -> int:
        try:
            return Evaluation({name: x}).sign(gap)
        except (NoValue, TooCoarse):
            return 0

    for (low, first), (high, last) in pairwise((x, sign(x)) for x in _GRID):
        for halvings in range(100 if first * last < 0 else 0):
            ranges = Ranges({variable(name): Interval(low, high)})
            if halvings > 24 and ranges.shows(continuous(gap, name)) and ranges.shows(rest):
                return low
            middle = ((low + high) / 2).mid()
            if not sign(middle):
                break
            low, high = (middle, high) if sign(middle) == first else (low, middle)
    return None
