"""Finds three sums that the inequality of Cauchy and Schwarz compares."""

from collections.abc import Iterator
from itertools import combinations, islice, product

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.expressions.terms import HALF, ONE, Term, number
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import Rest
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.comparison import totals_in
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.shapes import outside
from vscheck.prover.vectors.direct import first_of

_MOST_TRIPLES = 6


def by_cauchy_schwarz(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method in the list of `layers`, for a goal with a sum of a sequence and a root or a square."""
    goal = problem.facts[-1]
    powers = (part for part in outside(goal) if part.op == "pow" and part.args[0].op != "num")
    is_curved = any(x.args[1] == HALF or (x.args[1] == number(2) and totals_in(x)) for x in powers)
    if goal.op != "lt" or not is_curved or not any(total.functions for total in totals_in(goal)):
        return None
    return first_of(_attempts(closing.opened(problem), WorkBudget(0.3 * budget.left), Finisher(rest)))


def _attempts(start: Reduction, budget: WorkBudget, finisher: Finisher) -> Iterator[Certificate | None]:
    problem, k = start.problem, start.problem.fresh("j")
    for triple in islice(_triples(problem), _MOST_TRIPLES):
        each = premises(problem, "correlated", (k, *triple))[0].problem
        if budget and (termwise := finisher.close(each, budget.share(0.4))):
            known = start.then("correlated", k, *triple, by=(termwise,))
            yield (found := finisher.close(known.problem, budget.share(0.7))) and known.closed(found)


def _triples(problem: Problem) -> Iterator[tuple[Term, Term, Term]]:
    """A sum on the small side, with two that are on the large side, or bounded, or that count the terms."""
    large, small = problem.facts[-1].args
    stated = (total for fact in problem.facts[:-1] for total in totals_in(fact))
    totals = [x for x in dict.fromkeys((*totals_in(large), *stated)) if not problem.declared.is_vector(x)]
    for mixed in (each for each in totals_in(small) if not problem.declared.is_vector(each)):
        alike = [each for each in totals if each.args[1:3] == mixed.args[1:3] and each != mixed]
        count = Term("sum", (*mixed.args[:3], ONE))
        for pair in (*combinations(alike, 2), *product(alike, [count])):
            if set(mixed.functions) <= {name for each in pair for name in each.functions}:
                yield mixed, *pair
