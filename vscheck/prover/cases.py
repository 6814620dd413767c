"""Splits a problem into cases that together have its solutions, and are each simpler."""

from collections.abc import Iterator

from vscheck.claims.evaluate import precision
from vscheck.claims.terms import Term
from vscheck.prover.logic import Problem, compare, is_whole, negation, where
from vscheck.prover.ranges import Ranges


def cases(problem: Problem) -> list[Problem] | None:
    """None if there is nothing to split on."""
    substituted = eliminate(problem)
    if substituted != problem:
        return [substituted]
    *hypotheses, goal = problem.facts
    with precision(96):
        ranges = Ranges.under(problem)
        if goal.op in ("ne", "or"):
            options = goal.args if goal.op == "or" else [compare(op, *goal.args) for op in ("lt", "gt")]
            return [problem.hypotheses.plus(option) for option in options]
        for part in problem.formula.walk():
            if part.op in ("abs", "min", "max", "if") and part in set(goal.walk()):
                return [_assuming(problem.replace({part: value}), test) for test, value in _branches(part)]
        for fact in hypotheses:
            if fact.op == "or" and not ranges.shows(fact):
                rest = Problem(tuple(other for other in problem.facts if other != fact), problem.integers)
                return [_assuming(rest, option) for option in fact.args if not ranges.shows(negation(option))]
        for (
            part
        ) in goal.walk():  # A power obeys its laws, and has a derivative, only where its base is not 0.
            if part.op == "pow" and part.args[0].names and not is_whole(part.args[1], frozenset()):
                base = ranges.of(part.args[0])
                if base.low >= 0 and not base.positive and not base.high <= 0:
                    return [_assuming(problem, compare(op, part.args[0])) for op in ("eq", "gt")]
    return None


def eliminate(problem: Problem) -> Problem:
    """Write each variable that an equation defines in terms of the others. The equation stays."""
    facts, defined = list(problem.facts), set()
    for index in range(len(facts) - 1):
        fact = facts[index]
        for x, value in (fact.args, fact.args[::-1]) if fact.op == "eq" else ():
            if x.op == "var" and x.value not in value.names and x not in defined:
                defined.add(x)
                facts = [other if i == index else other.replace({x: value}) for i, other in enumerate(facts)]
                break
    return Problem(tuple(facts), problem.integers)


def _assuming(problem: Problem, test: Term) -> Problem:
    return Problem((*problem.hypotheses.plus(test).facts, problem.facts[-1]), problem.integers)


def _branches(term: Term) -> Iterator[tuple[Term, Term]]:
    first, *rest = term.args
    if term.op == "if":
        yield from ((where(first, value, defined=False), rest[not value]) for value in (True, False))
    elif term.op == "abs":
        yield from ((compare("ge", first), first), (compare("lt", first), -first))
    else:
        others = Term(term.op, tuple(rest)) if len(rest) > 1 else (rest or [first])[0]
        wins = compare("le" if term.op == "min" else "ge", first, others)
        yield from ((wins, first), (negation(wins), others))
