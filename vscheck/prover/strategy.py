"""The order in which the methods are tried: cheapest first, each with a share of the work that is left."""

from collections.abc import Iterator
from functools import partial

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import negation
from vscheck.expressions.terms import ONE
from vscheck.prover.cases import cases, eliminate, pruned, without_roots
from vscheck.prover.monotonicity import by_monotonicity
from vscheck.prover.points import outcome as truth_at
from vscheck.prover.proofs import Budget, Outcome, Proof
from vscheck.prover.ranges import Ranges
from vscheck.prover.refinement import CONVEX, LOG_SPACE, NUMERIC, PATIENT, QUICK, Plan, refine
from vscheck.prover.search import Search
from vscheck.prover.subdivision import by_subdivision

MOST_DERIVATIVES = 6


def solve(problem: Problem, budget: Budget, derivatives: int = 0, may_subdivide: bool = True) -> Outcome:
    """A solution, a proof that there is none, or None."""
    for outcome in _attempts(Search(problem, budget), derivatives, may_subdivide):
        if outcome is not None or not budget:
            return outcome
    return None


def prove(problem: Problem, budget: Budget) -> Proof | None:
    """For a problem that is expected to have no solution, so that the solver goes first."""
    for plan in (QUICK, LOG_SPACE, CONVEX):
        if isinstance(outcome := refine(problem, plan, budget.share(0.3)), Proof):
            return outcome
    outcome = solve(problem, budget)
    return outcome if isinstance(outcome, Proof) else None


def _by_enclosure(problem: Problem) -> Proof | None:
    """Rules out the last fact by evaluating it over its variables' ranges, or exactly if it has none."""
    goal = problem.facts[-1]
    with precision(128):
        is_false = Ranges.under(problem.hypotheses, passes=3).shows(negation(goal))
    if is_false or (not goal.names and truth_at(goal, {}) is False):
        return Proof(rules=frozenset(["One step is by ball arithmetic alone, which no solver re-checks."]))
    return None


def _attempts(search: Search, derivatives: int, may_subdivide: bool) -> Iterator[Outcome]:
    budget, is_main = search.budget, derivatives == 0 and may_subdivide
    yield search.sample(16)
    problem = pruned(search.problem)

    def by_solver(plan: Plan, most: float) -> Outcome:
        return refine(problem, plan, budget.share(0.25, most), search.near)

    def by_cases(split: list[Problem], share: Budget) -> Outcome:
        proof = Proof()
        for case in split:
            outcome = solve(case, share, derivatives, may_subdivide)
            if not isinstance(outcome, Proof):
                with precision(search.bits):
                    return (
                        None
                        if outcome is None
                        else search.check(dict.fromkeys(search.problem.names, ONE) | outcome)
                    )
            proof += outcome
        return proof

    yield by_solver(QUICK, 150)
    yield _by_enclosure(problem)
    yield search.sample(150 if is_main else 50)
    yield search.descend(6 if is_main else 2, 60)
    yield search.stationary()
    if (simpler := eliminate(problem)) != problem:
        yield by_cases([simpler], budget.share(0.7))
    if (simpler := without_roots(problem)) != problem:
        yield by_cases([simpler], budget.share(0.3))
    yield by_solver(CONVEX, 300)
    if (split := cases(problem)) is not None:
        yield by_cases(split, budget.share(0.8))
    elif derivatives < MOST_DERIVATIVES:
        premise = partial(solve, derivatives=derivatives + 1, may_subdivide=may_subdivide and derivatives < 2)
        at_infinity = partial(solve, derivatives=MOST_DERIVATIVES, may_subdivide=False)
        yield by_monotonicity(problem, search, budget.share(0.7), (premise, at_infinity), 4 if is_main else 2)
    if may_subdivide:
        left_over = partial(solve, derivatives=derivatives, may_subdivide=False)
        yield by_subdivision(problem, search, budget.share(0.7), left_over)
    yield by_solver(NUMERIC, 600)
    yield by_solver(LOG_SPACE, 600)
    if is_main:
        yield search.sample(1000)
        yield search.descend(16, 250)
        yield refine(problem, PATIENT, budget.share(0.7), search.near)
