"""Lemmas that can be read off a problem: its goal, stronger forms of that, and signs of its sequences."""

from collections.abc import Iterator
from typing import Any

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import SUMS, at, distance, tidied
from vscheck.expressions.logic import compare, conditions, connect, negation
from vscheck.expressions.terms import ONE, PI, QUANTIFIERS, Term, apply, call, number, variable
from vscheck.prover.sequences.induction import Lemma, starts, up_to
from vscheck.prover.sequences.shapes import (
    edges,
    index_of,
    indexed,
    is_about_indices,
    offsets,
    outside,
    solved,
    with_index,
)


def own_lemmas(problem: Problem, n: Term) -> Iterator[Lemma]:
    """The goal itself, for each value of n."""
    k = problem.fresh("k")
    claim = tidied(negation(problem.facts[-1]).replace({n: k}), problem.with_integers(k.value))
    for start in starts(problem, n)[:2]:
        yield up_to(k, start, claim, n)


def stronger_lemmas(problem: Problem, n: Term) -> Iterator[Lemma]:
    """The goal with its next case, as an equation, with a bound for a term, or with its hypotheses."""
    k, start = problem.fresh("k"), starts(problem, n)[0]
    inside = problem.with_integers(k.value)
    claim = tidied(negation(problem.facts[-1]).replace({n: k}), inside)

    def lemma(stronger: Term, strong: bool = False) -> Lemma:
        return up_to(k, start, tidied(stronger, inside), n, strong)

    if tightest := {name: value.replace({n: k}) for name, value in _allowances(problem, n)}:
        yield lemma(claim.substitute(tightest))
    terms = {
        term.value: term for term in indexed(claim, inside) if term.op == "call" and k.value in term.names
    }
    for edge in (edge for edge in edges(problem, k) if edge.name in terms):
        own = [term for term in indexed(edge.value, inside) if edge.name in term.functions]
        back = offsets(edge.value, k, inside).get(edge.name, [])
        if any(term.op in SUMS for term in own):  # As in Gronwall's lemma.
            term = terms[edge.name]
            yield lemma(claim.replace({term: at(edge.value, k, index_of(term), inside)}))
        elif own and not back:
            yield lemma(claim, strong=True)
        elif back and -5 < min(back) < -1:
            for each in (claim, *[Term("eq", claim.args)] * (edge.is_law and claim.op == "le")):
                yield lemma(connect("and", [at(each, k, k + step, inside) for step in range(-min(back))]))
    about = [f for f in problem.facts[:-1] if f.op not in QUANTIFIERS and n in outside(f)]
    if any(
        fact.op == "eq" or len(fact.names) > 1
        for fact in about
        if not is_about_indices(fact, problem) and fact not in conditions(problem.facts[-1])
    ):
        ways = [negation(fact).replace({n: k}) for fact in about if fact != compare("le", start, n)]
        yield Lemma(k, start, tidied(connect("or", [*ways, claim]), inside), n)


def _allowances(problem: Problem, n: Term) -> Iterator[tuple[Any, Term]]:
    """A name in the goal that bounds a sum up to n, as V does in Σ a(t) <= V, with its tightest value."""
    goal = problem.facts[-1]
    for fact in (fact for fact in problem.facts[:-1] if fact.op in ("lt", "le", "eq")):
        if any(part.op in SUMS and n in outside(index_of(part)) for part in outside(fact)):
            inside = {name for part in indexed(fact, problem) + indexed(goal, problem) for name in part.names}
            for name in (name for name in fact.names if name in goal.names and name not in inside):
                yield from ((name, value) for value in solved(fact, variable(name), problem)[:1])


def invariants(problem: Problem) -> Iterator[list[Lemma]]:
    """For each sequence with a recurrence, lists of bounds that it may keep, the strongest first."""
    k, seen = problem.fresh("k"), set()
    for edge in edges(problem, k):
        is_real = edge.name not in problem.declared.vectors
        if is_real and edge.name in edge.value.functions and edge.name not in seen:
            seen.add(edge.name)
            term, first = call(edge.name, k), edge.start - 1
            index, extent, _ = edge.fact.args  # The recurrence may hold only up to some index.
            ends = (p.args[1] for p in extent.parts("and") if p.op == "le" and p.args[0] == index)
            beyond = [tidied(compare("gt", k, end + edge.start), problem) for end in ends]
            lower = [compare("ge", term, ONE), compare("gt", term), compare("ge", term)]
            upper = [
                compare("lt", term, ONE),
                compare("le", term, ONE),
                compare("le", term, call(edge.name, number(first))),
            ]
            for start, claims in ((first, lower), (first + 1, lower[1:2]), (first, upper)):
                if claims is not upper or not any(part.op in SUMS for part in outside(problem.facts[-1])):
                    yield [Lemma(k, number(start), connect("or", [*beyond, claim]), k) for claim in claims]


def geometric_sums(problem: Problem) -> Iterator[Lemma]:
    """The value of each geometric sum that bounds a sequence, whose unrolling adds terms at the other end."""
    goal, k = problem.facts[-1], problem.fresh("k")
    for total in (part for part in outside(goal) if part.op == "sum" and goal.functions):
        j, first, _, body = total.args
        if body.op == "pow" and body.args[1] == j and j.value not in body.args[0].names and first.op == "num":
            q, inside = body.args[0], problem.with_integers(k.value)
            claim = compare("eq", (ONE - q) * with_index(total, k - 1), q**first - q**k)
            yield Lemma(k, first, tidied(claim, inside), k)


def triangles(problem: Problem) -> Iterator[Lemma]:
    """‖Σ v‖ ≤ Σ ‖v‖, where the facts have both sums."""
    k, totals = problem.fresh("k"), [part for part in outside(problem.formula) if part.op == "sum"]
    for sizes in (each for each in outside(problem.facts[-1]) if each in totals):
        j, first, last, body = sizes.args
        inner = Term("sum", (j, first, last, *body.args))
        if body.op in ("norm", "abs") and inner in totals and first.op == "num" and j.value in body.names:
            claim = compare("le", apply(body.op, with_index(inner, k)), with_index(sizes, k))
            yield Lemma(k, first, tidied(claim, problem.with_integers(k.value)), k)


def classical_sums(problem: Problem) -> Iterator[tuple[Any, ...]]:
    """Hints for the rule `series`, where the goal has a sum like a classical one."""
    goal = problem.facts[-1]
    for k, _, last, body in (part.args for part in outside(goal) if part.op == "sum"):
        parts = [part for part in body.walk() if k.value in part.names]
        bases = {p.args[1] == k: p.args[0] for p in parts if p.op == "pow" and k.value not in p.args[0].names}
        if PI in problem.formula.walk():
            shifts = [distance(k, p.args[0]) for p in parts if p.op == "pow"]
            yield from (
                ("basel", tidied(last + shift, problem)) for shift in set(shifts) if shift is not None
            )
        if any(part.op == "factorial" for part in parts):
            yield "exponential", last, bases.get(True, ONE)
        for n in (p.args[0] for p in parts if p.op == "binomial" and k.value not in p.args[0].names):
            yield "binomial", n, bases.get(True, ONE), bases.get(False, ONE)
            yield from [("sauer", last, n)] * (last != n)
