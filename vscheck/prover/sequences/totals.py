"""Brings sums that the hypotheses give, as Σ p(i) = 1 does, into a comparison of sums term by term."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from random import Random

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import at
from vscheck.checker.vectors.expansion import Expansion
from vscheck.checker.vectors.ratios import Ratio, monomials
from vscheck.expressions.terms import ONE, ZERO, Term, apply, join, number
from vscheck.prover.sequences.shapes import is_real, outside
from vscheck.prover.sequences.simulation import FAILURES, Simulation

Parts = list[tuple[Term, Term]]  # Each sum after its weight.


def weighted(weight: Term, term: Term, problem: Problem) -> Term:
    """A weight that is a vector meets a vector in an inner product."""
    return apply("dot" if all(map(problem.declared.is_vector, (weight, term))) else "mul", weight, term)


def body_at(parts: Parts, k: Term, problem: Problem) -> Term:
    """The weighted terms of the sums at this index."""
    return join("add", [weighted(w, at(x.args[3], x.args[0], k, problem), problem) for w, x in parts])


def shares_of_totals(problem: Problem, parts: Parts, others: list[Term]) -> Iterator[Parts]:
    """Multiples of given sums, which may be added to the terms and taken off what stands outside them."""
    equations = [fact for fact in problem.facts[:-1] if fact.op == "eq"]
    stated = (fact for fact in problem.facts[:-1] if fact.op in ("eq", "le") and fact.args[0] != ZERO)
    sums = (x for fact in stated for x in outside(fact) if x.op == "sum")
    totals = list(dict.fromkeys(x for x in sums if x.args[1:3] == parts[0][1].args[1:3]))
    if not totals or problem.declared.is_vector(problem.facts[-1].args[0]):
        return
    if cancelling := _cancelling(problem, parts, totals) or _fitted(problem, parts, totals):
        yield cancelling
    expansion = Expansion(problem)
    for total, value in (pair for fact in equations for pair in (fact.args, fact.args[::-1])):
        if total in totals and problem.is_scalar_part(value) and (size := expansion.scalar(value)):
            # What stands outside is a multiple of the value, as it is of the 1 of Σ p(i).
            own = join("add", [x for x in others if value.op != "var" or value.value in x.names])
            share = expansion.term(expansion.scalar(own) / size)
            if share != ZERO and not share.functions and set(share.names).isdisjoint(value.names):
                yield [(share, total)]


def _fitted(problem: Problem, parts: Parts, totals: list[Term]) -> Parts:
    """The same in floats, which see that min(p, q) is (p + q − |p − q|)/2. The weights must be numbers."""
    import numpy as np  # Few claims come this far.

    k, random, rows = problem.fresh("j"), Random(0), []
    bodies = [
        body_at(each, k, problem.with_integers(k.value)) for each in (parts, *([(ONE, x)] for x in totals))
    ]
    if problem.facts[-1].op != "ne" or not is_real(whole := join("add", bodies), problem):
        return []
    for _ in range(len(totals) + 4):
        run = Simulation(dict.fromkeys(whole.names, 2.0), {}, cache(lambda *_: random.uniform(0.1, 0.9)))
        try:
            rows.append([*map(run.value, bodies), 1.0])
        except FAILURES:
            return []
    table = np.array(rows)
    weights = [
        Fraction(x).limit_denominator(12) for x in np.linalg.lstsq(table[:, 1:], -table[:, 0], None)[0]
    ]
    is_exact = np.allclose(table @ [1, *map(float, weights)], 0)
    return [(number(w), total) for w, total in zip(weights, totals, strict=False) if w and is_exact]


def _cancelling(problem: Problem, parts: Parts, totals: list[Term]) -> Parts:
    """Those that leave nothing in the terms that changes with the index, if there are any."""
    k = problem.fresh("j")
    expansion, found = Expansion(inside := problem.with_integers(k.value)), Parts()

    def moving(value: Ratio) -> set[int]:
        places = {n for side in (value.top, value.bottom) for own, _ in monomials(side) for n, _ in own}
        return {place for place in places if k.value in expansion.atoms[place].names}

    def left() -> Ratio:
        return expansion.scalar(body_at([*parts, *found], k, inside))

    # A long term goes first, since it may bring in the short ones.
    for total in sorted(totals, key=lambda each: -len(str(each))):
        value, term = left(), at(total.args[3], total.args[0], k, inside)
        if problem.declared.is_vector(term):
            own = expansion.vector(term)
            pairs = ((n, pair) for n, pair in expansion.products.items() if len(own.keys() & pair) == 1)
            slopes = {
                other: -value.derivative(n) / own[min(own)] for n, pair in pairs for other in {*pair} - {*own}
            }
            slopes = {place: slope for place, slope in slopes.items() if slope}
            weight = expansion.term(slopes) if slopes and len(own) == 1 else k
        else:
            size = expansion.scalar(term)
            ratios = (-value.derivative(n) / size.derivative(n) for n in sorted(moving(size), reverse=True))
            weight = next((expansion.term(each) for each in ratios if each and not moving(each)), k)
        found += [(weight, total)] * (k.value not in weight.names)
    return [] if moving(left()) else found
