"""Takes facts apart: the sums and terms of sequences in them, and what a `for_all` says of each term."""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

from vscheck.checker.arithmetic.algebra import Algebra
from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.hints import is_scalar_operator
from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS, distance, linear, tidied
from vscheck.expressions.evaluate import fraction, precision
from vscheck.expressions.logic import is_whole, negation
from vscheck.expressions.terms import BINDERS, ONE, QUANTIFIERS, Term, join, number, variable
from vscheck.prover.search.rearrange import roots


def is_term(term: Term, problem: Problem) -> bool:
    """Whether it is a term of a sequence, and no value of a function of vectors."""
    if term.op != "call" or not term.args:
        return False
    vectors = problem.declared.vectors
    return not vectors or not any(name in vectors for name in (*term.args[0].names, *term.args[0].functions))


def is_real(formula: Term, problem: Problem) -> bool:
    """Whether it speaks only of fixed real numbers and of sequences of them."""
    plain = (p.op in BINDERS or is_term(p, problem) or is_scalar_operator(p.op) for p in formula.walk())
    special = {*problem.declared.vectors, *problem.declared.random}
    return all(plain) and special.isdisjoint((*formula.names, *formula.functions))


def has_sequences(problem: Problem) -> bool:
    """Whether the problem has a binder or a term of a sequence."""
    return any(part.op in BINDERS or is_term(part, problem) for part in problem.formula.walk())


@lru_cache(maxsize=1 << 13)
def outside(term: Term) -> tuple[Term, ...]:
    """The subterms that are in no binder's body, inner ones first."""
    inner = () if term.op in QUANTIFIERS else term.args[1:-1] if term.op in BINDERS else term.args
    return tuple(dict.fromkeys((*(part for argument in inner for part in outside(argument)), term)))


def indexed(term: Term, problem: Problem) -> list[Term]:
    """The sums, products and terms of sequences that are in no binder's body."""
    return [part for part in outside(term) if part.op in SUMS or is_term(part, problem)]


def is_unrolled(problem: Problem) -> bool:
    """Whether the goal equates a term to a sum whose terms change with its end, as a moving average is."""
    goal = problem.facts[-1]
    for term, value in (goal.args, goal.args[::-1]) if goal.op == "ne" else ():
        totals = [part for part in outside(value) if part.op == "sum" and term.value not in part.functions]
        if is_term(term, problem) and any(set(t.args[2].names) & set(t.args[3].names) for t in totals):
            return True
    return False


def index_of(term: Term) -> Term:
    """The index of a term of a sequence, or the last index of a sum or a product."""
    return term.args[2] if term.op in SUMS else term.args[0]


def with_index(term: Term, index: Term) -> Term:
    place = 2 if term.op in SUMS else 0
    return Term(term.op, (*term.args[:place], index, *term.args[place + 1 :]), term.value)


def unknowns(index: Term) -> list[Term]:
    """The variables, and terms such as floor(x), of which an index is a combination."""
    return [atom for atom in linear(index) if atom != ONE]


def ranges_of(problem: Problem) -> Ranges:
    """To be used at a precision of 96 bits."""
    return _ranges(problem.scalar_facts)


@lru_cache(maxsize=256)
def _ranges(problem: Problem) -> Ranges:
    with precision(96):
        return Ranges.under(problem, passes=2)


def shows(problem: Problem, formula: Term) -> bool:
    """Whether the ranges alone show the formula."""
    with precision(96):
        return problem.is_scalar_part(formula) and ranges_of(problem).shows(formula)


def least(term: Term, problem: Problem) -> int | None:
    """The least whole value that the ranges allow."""
    with precision(96):
        low = ranges_of(problem).of(term).low if problem.is_scalar_part(term) else None
    return ceil(fraction(low)) if low is not None and abs(low) < 10**15 else None


class Comparison(NamedTuple):
    """A comparison that a `for_all` states for k from `start` on, perhaps under further conditions."""

    k: Term
    start: int
    relation: Term
    is_plain: bool  # There are no such conditions.


def clauses(fact: Term, problem: Problem) -> Iterator[Comparison]:
    """The comparisons in a `for_all` that speak of a sequence."""
    if fact.op != "for_all":
        return
    k, extent, body = fact.args

    def visit(part: Term, guards: tuple[Term, ...]) -> Iterator[Comparison]:
        """A guard is a way out: the part holds unless one of them does."""
        if part.op == "and":
            yield from (clause for each in part.args for clause in visit(each, guards))
        elif part.op == "or":
            others = tuple(each for each in part.args if not each.functions)
            inner = [each for each in part.args if each not in others]
            yield from visit(inner[0], guards + others) if len(inner) == 1 else ()
        elif part.op in ("lt", "le", "eq") and indexed(part, problem):
            starts = [g for g in guards if g.op in ("lt", "le") and g.args[0] == k and g.args[1].op == "num"]
            start = max((int(g.args[1].value) + (g.op == "le") for g in starts), default=0)
            yield Comparison(k, start, part, len(starts) == len(guards))

    yield from visit(body, tuple(negation(extent).parts("or")))


def offsets(term: Term, k: Term, problem: Problem) -> dict[Any, list[int]]:
    """For each sequence, the numbers c for which its term at k + c occurs. A sum counts by its last term."""
    found: dict[Any, list[int]] = {}
    for part in indexed(term, problem):
        if (offset := distance(k, index_of(part))) is not None:
            inner = offsets(part.args[3], part.args[0], problem) if part.op in SUMS else {part.value: [0]}
            for name, each in inner.items():
                found.setdefault(name, []).extend(offset + c for c in each)
    return found


class Border(NamedTuple):
    """A value of a sequence's term at k, from `start` on, with which one clause is an equation."""

    name: Any
    start: int
    value: Term
    fact: Term
    is_law: bool  # The clause is an equation itself, with no further conditions.


def edges(problem: Problem, k: Term) -> list[Border]:
    """Each comparison, solved for the latest term of each sequence in it."""
    found, inside = [], problem.with_integers(k.value)
    for fact in problem.facts:
        for clause in clauses(fact, problem):
            relation = clause.relation.replace({clause.k: k})
            for name, each in offsets(relation, k, inside).items():
                moved = tidied(relation.replace({k: k - max(each)}), inside)
                latest, is_law = Term("call", (k,), name), clause.is_plain and relation.op == "eq"
                values = [
                    v for v in solved(moved, latest, inside) if 0 not in offsets(v, k, inside).get(name, ())
                ]
                found += [
                    Border(name, clause.start + max(each), v, fact, is_law and _is_sure(values, moved))
                    for v in values
                ]
    return found


def _is_sure(values: list[Term], equation: Term) -> bool:
    """Whether the equation has this one solution, which was found without dividing by a sequence."""
    divides = any(p.op == "div" and p.args[1].functions for value in values for p in value.walk())
    return len(values) == 1 and (values[0] in equation.args or not divides)


def solved(relation: Term, unknown: Term, problem: Problem) -> list[Term]:
    """Values of a subterm at which the two sides are equal."""
    for side, other in (relation.args, relation.args[::-1]):
        if side == unknown and unknown not in outside(other):
            return [other]
    opaque = [p for p in outside(relation) if not problem.is_scalar_part(Term(p.op, (), p.value))]
    names = {part: variable(f"#{place}") for place, part in enumerate(opaque)}
    if unknown.op == "var":
        names.setdefault(unknown, unknown)
    left, right = (side.replace(names) for side in relation.args)
    if unknown not in names or unknown.value in problem.declared.vectors:
        return []
    if names[unknown].value not in (left + right).names:
        return []
    with precision(96):
        values = roots(left, right, names[unknown].value, Algebra(Ranges()))
    return [value.replace({name: part for part, name in names.items()}) for value in values]


def is_about_indices(fact: Term, problem: Problem) -> bool:
    """Whether it is a comparison of whole numbers with no sequence in it."""
    if fact.op in ("and", "or"):
        return all(is_about_indices(part, problem) for part in fact.args)
    is_plain = problem.is_scalar_part(fact) and bool(fact.args)
    return is_plain and all(is_whole(side, problem.integers) for side in fact.args)


def plus(index: Term, offset: int, problem: Problem) -> Term:
    return tidied(join("add", [index, number(offset)]), problem)
