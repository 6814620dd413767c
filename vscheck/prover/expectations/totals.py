"""Takes the mean of a comparison of sums that holds surely."""

from collections.abc import Iterator

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.expressions.logic import negation
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.expectations.moments import has_expectation
from vscheck.prover.layers import Rest, rule_out
from vscheck.prover.sequences.comparison import totals_in
from vscheck.prover.vectors.direct import first_of


def by_sure_sums(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method in the list of `layers`, for a goal that has a sum inside an expectation."""
    goal = problem.facts[-1]
    if goal.op not in ("lt", "ne") or problem.declared.varies(goal):
        return None
    if not any(part.op == "E" and totals_in(part) for part in goal.walk()):
        return None
    return first_of(_attempts(problem, WorkBudget(0.3 * budget.left)))


def _attempts(problem: Problem, budget: WorkBudget) -> Iterator[Certificate | None]:
    claim = negation(problem.facts[-1])
    surely = Reduction(premises(problem, "expectation", (claim,))[0].problem)
    facts = (fact for fact in surely.problem.facts if not has_expectation(fact))
    kept = surely.keeping(tuple(facts))
    if kept.problem.facts[-1:] == surely.problem.facts[-1:] and (found := rule_out(kept.problem, budget)):
        yield Certificate("expectation", (claim,), (kept.closed(found), Certificate("clash")))
