"""The order in which the methods are tried, cheapest first."""

from collections.abc import Callable

from vscheck.prover import refinement
from vscheck.prover.logic import Problem
from vscheck.prover.proofs import Budget, Outcome
from vscheck.prover.refinement import Plan, refine
from vscheck.prover.search import Search


def solve(problem: Problem, budget: Budget, depth: int = 0) -> Outcome:
    """A solution, a proof that there is none, or None."""
    search = Search(problem, budget)

    def by_solver(plan: Plan, part: float) -> Outcome:
        return refine(problem, plan, budget.share(part), search.near)

    steps: list[Callable[[], Outcome]] = [
        lambda: search.sample(16),
        lambda: by_solver(refinement.QUICK, 0.2),
        lambda: search.sample(150),
        lambda: search.descend(6, 60),
        lambda: by_solver(refinement.CONVEX, 0.2),
        lambda: by_solver(refinement.NUMERIC, 0.2),
        lambda: by_solver(refinement.LOG_SPACE, 0.2),
        lambda: search.sample(1000),
        lambda: search.descend(16, 250),
        lambda: by_solver(refinement.PATIENT, 1),
    ]
    for step in steps:
        if budget and (outcome := step()) is not None:
            return outcome
    return None


def prove(problem: Problem, budget: Budget) -> Outcome:
    """The same without any search for a solution."""
    for plan in (
        refinement.QUICK,
        refinement.CONVEX,
        refinement.NUMERIC,
        refinement.LOG_SPACE,
        refinement.PATIENT,
    ):
        if (outcome := refine(problem, plan, budget.share(0.4))) is not None:
            return outcome
    return None
