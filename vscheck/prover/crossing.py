"""Shows by the intermediate value theorem that a problem with one unsolved equation has a solution."""

from itertools import pairwise
from typing import Any

from flint import arb

from vscheck.claims.evaluate import Evaluation, NoValue, TooCoarse, precision
from vscheck.claims.terms import ONE, TRUE, ZERO, Term, variable
from vscheck.prover.cases import eliminate
from vscheck.prover.derivatives import continuous
from vscheck.prover.intervals import Interval
from vscheck.prover.logic import Problem, rational_value
from vscheck.prover.proofs import Budget
from vscheck.prover.ranges import Ranges
from vscheck.prover.search import Search

_GRID = sorted(
    [arb(0), *(sign * arb(2) ** k for sign in (1, -1) for k in (*range(-8, 12), -64, -20, 20, 64))]
)


def crossing(problem: Problem, budget: Budget) -> str | None:
    """Where the problem has a solution, in words."""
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
