"""Witnesses that are whole runs on a line, for iterations that cannot rest or that are implicit."""

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.tails import is_endless
from vscheck.checker.witnesses import specialised
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.sequences.witnesses import by_families


def by_a_run(problem: Problem, budget: WorkBudget) -> Certificate | None:
    """The step `line`, and then numbers for all that is left."""
    if not any(map(is_endless, problem.facts)):
        return None
    try:
        plain = specialised(problem, "line", ()).problem
    except InvalidCertificate:
        return None
    return (found := by_families(plain, budget)) and Certificate("line", by=(found,))
