"""The first terms of a witness that equations give, such as a(0) = 1 or p(1) + p(2) = 1."""

from collections.abc import Iterable, Mapping
from typing import Any

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import at, tidied
from vscheck.checker.sequences.steps import MOST_WRITTEN_OUT
from vscheck.checker.sequences.tails import SequenceTail
from vscheck.checker.vectors.expansion import Expansion
from vscheck.expressions.terms import Term
from vscheck.prover.sequences.shapes import indexed, solved

_MOST_FIRST = 5  # A term that is further out is too long to write out.

FirstTerms = dict[tuple[Any, int], Term]


def first_terms(facts: Iterable[Term], tails: Mapping[Any, SequenceTail], problem: Problem) -> FirstTerms:
    """Each equation of numbered terms, solved for one that no tail gives."""
    given, expansion = FirstTerms(), Expansion(problem)
    for fact in (tidied(x, problem, _MOST_FIRST) for x in facts if x.op == "eq" and x.args[0] != x.args[1]):
        terms = indexed(fact, problem)
        is_far = (_place(x) < 0 or (x.value in tails and _place(x) > _MOST_FIRST) for x in terms)
        if not terms or any(x.op != "call" for x in terms) or any(is_far):
            continue
        equation = unfolded(fact, given, tails)
        unknowns = sorted((x for x in indexed(equation, problem) if x.op == "call"), key=_place)[::-1]
        if len(unknowns) == 1 and (
            unknowns[0] in equation.args or not _linear(equation, unknowns, expansion)
        ):
            roots = [(unknowns[0], root) for root in solved(equation, unknowns[0], problem)]
        else:
            roots = _linear(equation, unknowns, expansion)
        for term, value in roots[:1]:
            given[term.value, _place(term)] = value
    return given


def _linear(equation: Term, unknowns: list[Term], expansion: Expansion) -> list[tuple[Term, Term]]:
    """One in which it is linear, with its value. What earlier equations imply cancels here."""
    gap = expansion.gap(equation)
    slopes = {x: gap.derivative(expansion.atoms.index(x)) for x in unknowns if x in expansion.atoms}
    for unknown in sorted(filter(slopes.__getitem__, slopes), key=lambda x: slopes[x].rational is None):
        value = expansion.term(expansion.scalar(unknown) - gap / slopes[unknown])
        if unknown not in value.walk():
            return [(unknown, value)]
    return []


def unfolded(term: Term, first: FirstTerms, tails: Mapping[Any, SequenceTail]) -> Term:
    """With the value of each numbered term that has one, down to those that have none."""
    known: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if part not in known:
            known[part] = part  # A law may go round in a circle.
            if part.op != "call":
                known[part] = Term(part.op, tuple(map(visit, part.args)), part.value)
            elif (tail := tails.get(part.value)) and _place(part) >= max(0, tail.start):
                known[part] = visit(at(tail.value, tail.k, part.args[0], Problem(()), MOST_WRITTEN_OUT))
            elif (part.value, _place(part)) in first:
                known[part] = visit(first[part.value, _place(part)])
        return known[part]

    return visit(term)


def _place(term: Term) -> int:
    """The index of a numbered term, and otherwise −1."""
    return int(term.args[0].value) if term.args[0].op == "num" else -1
