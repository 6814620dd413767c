"""Finds vectors, functions and sets that solve a problem: examples and counterexamples. See docs/rates.md."""

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.witnesses import specialised
from vscheck.expressions.terms import PREDICATES
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.layers import Rest

_LINE_UNITS = 150  # Of work.
_MOST_ON_A_LINE = 40  # Unknowns.


def by_worst_case(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The steps `interpolate` and `coordinates`, and a point."""
    if not problem.declared.vectors and not any(part.op in PREDICATES for part in problem.formula.walk()):
        return None
    from vscheck.prover.worst_case.search import WorstCaseSearch  # A claim with no vector needs no NumPy.

    try:
        search = WorstCaseSearch(problem, budget)
    except InvalidCertificate:  # A sum or an expectation is left.
        return None
    for turn, found in enumerate(search.attempts()):
        if found is None and turn == 0 and set(search.parameters) - problem.integers:
            found = _on_a_line(search.problem, WorkBudget(_LINE_UNITS, budget), rest)
        if found is not None:
            return Certificate("interpolate", by=(found,))
        if not budget:
            break
    return None


def _on_a_line(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """In one dimension the scalar search applies, which solves equations that tie parameters to lengths."""
    if len(problem.names) > _MOST_ON_A_LINE:
        return None
    point = rest(specialised(problem, "coordinates", (1,)).problem, budget)
    return point and Certificate("coordinates", (1,), (point,))
