"""Witnesses for hypotheses that bound an iteration at every step: runs that end at a fixed point."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.tails import SequenceTail, Values, is_endless
from vscheck.checker.witnesses import specialised
from vscheck.expressions.terms import ZERO, Term, call, number
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.layers import Rest
from vscheck.prover.sequences.laws import Laws, certified
from vscheck.prover.sequences.shapes import is_term
from vscheck.prover.sequences.witnesses import assignments, finite_part
from vscheck.prover.vectors.direct import first_of
from vscheck.prover.vectors.instances import patterns

_MOST_LENGTHS = 4


def at_rest(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method in the list of `layers`."""
    vectors = problem.declared.vectors
    if problem.declared.random or any(fact.op == "exists" for fact in problem.facts):
        return None
    laws = Laws(problem)
    endless = [fact for fact in problem.facts if fact.op == "for_all" and is_endless(fact)]
    if not vectors:  # Families of sequences do better, unless one sequence is made from others.
        is_tied = any(set(tail.value.functions) - {name} for name, tail in laws.tails.items())
        is_bounded = any(fact not in laws.stated for fact in endless)
        return first_of(_attempts(laws, budget.share(0.4), rest)) if is_tied and is_bounded else None
    # A recurrence alone goes on by itself.
    bounds = (fact for fact in endless if fact not in laws.stated and not _is_on_noise(fact, laws))
    if _moving(laws).isdisjoint(name for fact in bounds for name in fact.functions):
        return None
    return first_of(_attempts(laws, budget, rest))


def _is_on_noise(fact: Term, laws: Laws) -> bool:
    """Whether its sequences occur only as g(t) − v(t), where another fact makes the two equal."""
    k, _, body = fact.args
    pairs = ((call(name, k), tail.value.replace({laws.k: k})) for name, tail in laws.tails.items())
    gaps = {gap: ZERO for term, value in pairs for gap in (term - value, value - term)}
    return not any(is_term(part, laws.problem) for part in body.replace(gaps).walk())


def _moving(laws: Laws) -> set[Any]:
    """The sequences that go from one term to the next and can rest, and those that are made from them."""
    rules = (fact for fact in laws.problem.facts if fact.op == "for_all" and is_endless(fact))
    found = {name for fact in rules for name, offset, _ in patterns(fact, laws.problem) if offset}
    found -= (timed := _timed(laws))
    for _ in laws.tails:
        found |= {name for name, tail in laws.tails.items() if found.intersection(tail.value.functions)}
    return found - timed


def _timed(laws: Laws) -> set[Any]:
    """The sequences of numbers that cannot rest: a step size 1/t, or one that a recurrence alone gives."""
    found = set()
    for name, tail in laws.tails.items():
        terms = dict.fromkeys((part for part in tail.value.walk() if is_term(part, laws.problem)), ZERO)
        is_alone = tail.value.functions == (name,)
        found |= {name} if is_alone or laws.k.value in tail.value.replace(terms).names else set()
    found -= set(laws.problem.declared.vectors)
    for _ in laws.tails:
        found |= {name for name, tail in laws.tails.items() if found.intersection(tail.value.functions)}
        found -= set(laws.problem.declared.vectors)
    return found


def _attempts(laws: Laws, budget: WorkBudget, rest: Rest) -> Iterator[Certificate | None]:
    """At rest from the start, which does for an example. A counterexample needs some steps first."""
    later = budget.share(0.4)
    for turn, values in enumerate(islice(assignments(laws.problem, budget), _MOST_LENGTHS)):
        pinned = tuple(values.items())
        if turn == 0:
            yield _unrolled(laws, pinned, 0, budget, rest)
        last = max(finite_part(laws, pinned)[1].values(), default=0)
        for stop in (last + 1, last + 2):
            if not later:
                return
            yield _unrolled(laws, pinned, stop, later, rest)


def _unrolled(laws: Laws, pinned: Values, stop: int, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """A witness whose sequences keep the values that they have at the index `stop`."""
    problem, horizon = laws.problem, max(stop, *map(laws.first_index, laws.problem.facts))
    timed = _timed(laws)
    names = [name for name in laws.names if name not in timed]
    vectors, stops = [name for name in names if name in problem.declared.vectors], dict.fromkeys(names, stop)
    directions = [name for name in vectors if name not in laws.tails]
    is_summing = bool(stop and directions) and not _moving(laws).issubset(vectors)
    # With step sizes that change, only a step of length 0 stays put. One more step shows that it is one.
    is_still = is_summing or bool(timed)
    if is_summing:  # As in AdaGrad, whose last gradient must be free to make its sum grow.
        stops |= {name: stop + 1 for name in vectors if name not in directions}
    horizon += is_still + is_summing
    values = {name: call(name, number(last)) for name, last in stops.items()}
    values |= {name: ZERO * values[name] for name in directions if is_still}
    tails = laws.hints(SequenceTail(call(name, laws.k), stops[name] + 1, v) for name, v in values.items())
    hints = pinned, (horizon,) * len(problem.facts), tails
    finite = specialised(problem, "unroll", hints).problem
    if (chain := rest(finite, budget.share(0.3, 200 * (1 + stop)))) is None:
        return None
    return certified(problem, "unroll", hints, chain, budget)
