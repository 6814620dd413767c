"""Looks for a finite distribution that solves a problem, with as few outcomes as it can."""

from collections.abc import Iterator
from fractions import Fraction

from vscheck.checker.certificate import Certificate
from vscheck.checker.expectations.steps import sure_part
from vscheck.checker.problem import Problem
from vscheck.checker.witnesses import specialised
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, Term, number
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.expectations.moments import has_expectation
from vscheck.prover.layers import Rest
from vscheck.prover.sequences.witnesses import with_round_values

MOST_OUTCOMES = 4


def by_outcomes(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """A chain that begins with `outcomes`."""
    operators = {part.op for part in problem.formula.walk()}
    if not (problem.declared.random or operators & set(EXPECTATIONS)):
        return None
    tables = list(_chances(problem)) if operators & set(EXPECTATIONS) and problem.declared.random else [()]
    spare = WorkBudget(0.8 * budget.left)  # It takes nothing from the other tables.
    for place, chances in enumerate(tables):
        hints = chances, _starts(problem)
        share = budget.share(1 if place == len(tables) - 1 else 0.3)
        if chain := rest(specialised(problem, "outcomes", hints).problem, share):
            return Certificate("outcomes", hints, (chain,))
        if not budget:
            break
    is_equated = sum(fact.op == "eq" and has_expectation(fact) for fact in _stated(problem)) > 1
    for count in (2, MOST_OUTCOMES) if is_equated and problem.declared.random else ():
        hints = (number(Fraction(1, count)),) * (count - 1), _starts(problem)
        if chain := with_round_values(
            specialised(problem, "outcomes", hints).problem, spare.share(count / 5)
        ):
            return Certificate("outcomes", hints, (chain,))
    return None


def _stated(problem: Problem) -> Iterator[Term]:
    """The comparisons, other than those which say that something holds surely."""
    return (part for fact in problem.facts if not sure_part(fact) for part in fact.walk() if part.is_formula)


def _chances(problem: Problem) -> Iterator[tuple[Term, ...]]:
    """For each number of outcomes: equal probabilities, and then any."""
    yield ()
    for count in range(2, MOST_OUTCOMES + 1):
        yield (number(Fraction(1, count)),) * (count - 1)
        if count == 2 and problem.declared.vectors:  # The search for vectors is best at set probabilities.
            yield (number(Fraction(1, 10)),)
        yield tuple(problem.fresh(f"p[{k}]") for k in range(1, count))


def _starts(problem: Problem) -> tuple[Term, ...]:
    """The terms of random sequences, such as x(0), that the goal has outside its expectations.

    A recurrence makes the whole sequence random, but whoever writes such a goal takes that term to be fixed.
    """

    def outside(term: Term) -> Iterator[Term]:
        if term.op == "call" and term.value in problem.declared.random and term.args[0].op == "num":
            yield term
        elif term.op not in (*EXPECTATIONS, *BINDERS):
            yield from (start for part in term.args for start in outside(part))

    goal = problem.facts[-1]
    return tuple(dict.fromkeys(outside(goal))) if any(p.op in EXPECTATIONS for p in goal.walk()) else ()
