"""Tries a few round values for each variable, which meets equations of moments that no sampling does."""

from typing import Any

from vscheck.checker.arithmetic.points import outcome
from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import precision
from vscheck.expressions.terms import HALF, ONE, ZERO, Term, number
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.search.sampling import Estimate, may_hold

_VALUES = (ONE, ZERO, -ONE, number(2), HALF)
_SUBTERMS_PER_UNIT = 400


def on_a_grid(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """A point, by going back from each choice that breaks a fact to the last choice that the fact has."""
    if not problem.is_scalar or not problem.names:
        return None
    order: list[Any] = []
    while open_facts := [new for fact in problem.facts if (new := [x for x in fact.names if x not in order])]:
        order += sorted(open_facts, key=len)[0]
    due: dict[Any, list[tuple[Term, float]]] = {name: [] for name in order}
    for fact in (fact for fact in problem.facts if fact.names):
        due[max(fact.names, key=order.index)].append((fact, sum(1 for _ in fact.walk()) / _SUBTERMS_PER_UNIT))
    point: dict[Any, Term] = {}

    def broken(name: Any) -> Term | None:
        at = Estimate(point)
        for fact, work in due[name]:
            budget.spend(work)
            if not may_hold(fact, at):
                return fact
        return None

    def blamed(place: int) -> set[Any] | None:
        """The earlier names whose values leave none for those from this place on. None if some do."""
        if place == len(order):
            return None if outcome(problem.formula, point) is True else set(order)
        name, causes = order[place], set[Any]()
        for value in (each for each in _VALUES if budget and (each != HALF or name not in problem.integers)):
            point[name] = value
            found = set(fact.names) if (fact := broken(name)) else blamed(place + 1)
            if found is None or name not in found:
                return found
            causes |= found
        return causes - {name}

    with precision(96):
        is_found = blamed(0) is None
    return Certificate("point", (tuple(point[name] for name in problem.names),)) if is_found else None
