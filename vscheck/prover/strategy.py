"""The order in which the methods are tried: cheapest first, each with a share of the work that is left."""

from collections.abc import Callable
from functools import partial

from vscheck.claims.evaluate import precision
from vscheck.claims.terms import ONE
from vscheck.prover.cases import cases
from vscheck.prover.logic import Problem
from vscheck.prover.monotonicity import by_monotonicity
from vscheck.prover.proofs import Budget, Outcome, Proof
from vscheck.prover.refinement import CONVEX, LOG_SPACE, NUMERIC, PATIENT, QUICK, Plan, refine
from vscheck.prover.search import BITS, Search
from vscheck.prover.subdivision import by_subdivision

MOST_DERIVATIVES = 6


def solve(problem: Problem, budget: Budget, derivatives: int = 0, may_subdivide: bool = True) -> Outcome:
    """A solution, a proof that there is none, or None."""
    search = Search(problem, budget)
    is_main = derivatives == 0 and may_subdivide

    def by_solver(plan: Plan, part: float) -> Outcome:
        return refine(problem, plan, budget.share(part), search.near)

    def by_cases() -> Outcome:
        proof, share = Proof(), budget.share(0.7)
        split = cases(problem)
        for case in split or ():
            outcome = solve(case, share, derivatives, may_subdivide)
            if isinstance(outcome, dict):
                with precision(BITS):
                    return search.check(dict.fromkeys(problem.names, ONE) | outcome)
            if outcome is None:
                return None
            proof += outcome
        return None if split is None else proof

    def by_derivative() -> Outcome:
        premise = partial(solve, derivatives=derivatives + 1, may_subdivide=may_subdivide and derivatives < 2)
        tries = 0 if derivatives >= MOST_DERIVATIVES else 4 if is_main else 2
        return by_monotonicity(search, budget.share(0.6), premise, tries) if tries else None

    def by_boxes() -> Outcome:
        leftover = partial(solve, derivatives=derivatives, may_subdivide=False)
        return by_subdivision(search, budget.share(0.6), leftover) if may_subdivide else None

    steps: list[Callable[[], Outcome]] = [
        lambda: search.sample(16),
        lambda: by_solver(QUICK, 0.1),
        lambda: search.sample(150 if is_main else 50),
        lambda: search.descend(6 if is_main else 2, 60),
        lambda: by_solver(CONVEX, 0.1),
        by_cases,
        by_derivative,
        by_boxes,
        lambda: by_solver(NUMERIC, 0.2),
        lambda: by_solver(LOG_SPACE, 0.3),
    ]
    if is_main:
        steps += [lambda: search.sample(1000), lambda: search.descend(16, 250), lambda: by_solver(PATIENT, 1)]
    for step in steps:
        if budget and (outcome := step()) is not None:
            return outcome
    return None


def prove(problem: Problem, budget: Budget) -> Proof | None:
    """For a problem that is expected to have no solution, so that the solver goes first."""
    for plan in (QUICK, LOG_SPACE, CONVEX, NUMERIC):
        if isinstance(outcome := refine(problem, plan, budget.share(0.3)), Proof):
            return outcome
    outcome = solve(problem, budget)
    return outcome if isinstance(outcome, Proof) else None
