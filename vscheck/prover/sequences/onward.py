"""Shows that a run meets a `for_all` beyond its first steps: by its laws, and the ranges that it keeps."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS, at, distance
from vscheck.expressions.logic import compare
from vscheck.expressions.terms import ZERO, Term, number
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import rule_out
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.induction import Inducer, Lemma
from vscheck.prover.sequences.shapes import index_of, indexed, outside
from vscheck.prover.sequences.simulation import FAILURES, TIE, Simulation

_STEPS = 200
_MOST_BOUNDS = 3  # On each side.


def kept_ranges(run: Simulation, landmarks: list[Term], start: int) -> Iterator[list[Lemma]]:
    """For each side of each recurrence, bounds that it seems to keep from `start` on, the tightest first.

    A run tends to one of the witness's own numbers, the `landmarks`, or turns back at its first term.
    """
    values = {name: tail.value for name, tail in run.tails.items()}
    for name, tail in run.tails.items():
        if name not in _sources(tail.value, values) and not _has_sum(tail.value):
            continue
        with suppress(*FAILURES):
            first = start + _has_sum(tail.value)  # A sum starts with no terms.
            terms = [run.term(name, first + step) for step in range(_STEPS)]
            rounded = (number(Fraction(f"{terms[0]:.{digits}g}")) for digits in (1, 6))
            heights = {mark: run.value(mark) for mark in (*landmarks, *rounded, ZERO)}
            for relation, sign in (("ge", 1), ("le", -1)):
                end = min(sign * each for each in terms)
                below = {sign * h: mark for mark, h in heights.items() if sign * h <= end + TIE}
                marks = [below[h] for h in sorted(below, reverse=True)[:_MOST_BOUNDS]]
                claims = [compare(relation, tail.term, mark) for mark in marks]
                if end > 0:
                    place = marks.index(ZERO) if ZERO in marks else len(marks)
                    claims.insert(place, compare(relation[0] + "t", tail.term))
                yield [Lemma(tail.k, number(first), claim, tail.k) for claim in claims]


def by_the_laws(premise: Problem, ranges: Sequence[list[Lemma]], budget: WorkBudget) -> Certificate | None:
    """With no induction; or else with the first bound of each list that an induction shows."""
    values = {name: fact.args[2].args[1] for name, fact in _laws(premise).items()}
    names = {*premise.facts[-1].functions, *_sources(premise.facts[-1], values)}
    known = Reduction(premise).keeping(tuple(f for f in premise.facts if names.issuperset(f.functions)))
    inducer = Inducer(finisher := _StepFinisher(rule_out))
    found = finisher.close(known.problem, budget.share(0.2))
    for lemmas in (each for each in ranges if each and names.issuperset(each[0].claim.functions)):
        if found or not budget:
            break
        each = (inducer.with_lemma(known, lemma, budget.share(0.3)) for lemma in lemmas)
        if more := next(filter(None, each), None):
            known, found = more, finisher.close(more.problem, budget.share(0.3))
    return found and known.closed(found)


class _StepFinisher(Finisher):
    """Takes the law of each term in the goal; and then of those that it brings in, for one step back."""

    def forms(self, problem: Problem, budget: WorkBudget) -> Iterator[Reduction]:
        start = closing.opened(problem)
        for uses in dict.fromkeys(_uses(start.problem, is_deep) for is_deep in (False, True)):
            step = start.then("instance", *uses) if uses else start
            form = next(super().forms(step.problem, budget))
            yield Reduction(form.problem, (*step.steps, *form.steps))


def _uses(problem: Problem, is_deep: bool) -> tuple[tuple[int, Term], ...]:
    laws, terms, uses = _laws(problem), indexed(problem.facts[-1], problem), list[tuple[int, Term]]()
    asked = [index_of(term) for term in terms]
    for term in (each for each in terms if each.op == "call" and each.value in laws):
        k, _, body = laws[term.value].args
        new = indexed(at(body, k, term.args[0], problem), problem)
        # A first term is followed all the way down.
        gaps = (max(distance(index, index_of(x)) or 0 for index in asked) for x in new if x.names)
        if min(gaps, default=0) >= -1 and len(uses) < closing.MOST_INSTANCES:
            uses.append((problem.facts.index(laws[term.value]), term.args[0]))
            terms += [each for each in new if is_deep and each not in terms]
    return tuple(uses)


def _laws(problem: Problem) -> dict[Any, Term]:
    """The tails among the facts of a premise. They come last."""
    rules = (fact for fact in problem.facts[:-1] if fact.op == "for_all" and fact.args[2].op == "eq")
    return {x.value: fact for fact in rules if (x := fact.args[2].args[0]).args == fact.args[:1]}


def _sources(term: Term, values: Mapping[Any, Term]) -> list[Any]:
    """The sequences from which it is made."""
    names = list(term.functions)
    for name in names:
        names += [each for each in values.get(name, ZERO).functions if each not in names]
    return names


def _has_sum(term: Term) -> bool:
    return any(part.op in SUMS for part in outside(term))
