"""The step that writes a(k) for a term with an index, such as E‖x(k)‖², and forgets what it stood for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from vscheck.checker.certificate import require
from vscheck.checker.hints import as_name
from vscheck.checker.problem import Premise, Problem
from vscheck.checker.sequences.indices import at, distance, tidied
from vscheck.expressions.logic import compare, is_whole, rational_value
from vscheck.expressions.sorts import is_random
from vscheck.expressions.terms import BINDERS, Term, apply, call


def abbreviate(problem: Problem, new: Term, term: Term) -> Iterator[Premise]:
    """`new` is a(k), for a fresh sequence and a fresh index. It stands for the term at each index.

    Any solution gives one of the new problem, in which a(k) has the term's value.
    """
    (k,), facts = new.args, [tidied(fact, problem) for fact in problem.facts]
    parts = [part for each in (*facts, term) for part in each.walk()]
    bound = {part.args[0].value for fact in facts for part in fact.walk() if part.op in BINDERS}
    taken = {*(part.value for part in parts), *problem.integers, *sum(vars(problem.declared).values(), ())}
    require(new.op == "call" and isinstance(new.value, str) and new.value not in taken, "the name is taken")
    require(
        problem.fresh(as_name(k)) == k and bound.isdisjoint((*term.names, *problem.names)), "a name is bound"
    )
    inside = problem.with_integers(k.value, *bound)
    require(not problem.declared.varies(inside.as_term(term)), "the term is random")
    anchor = next(p for p in term.walk() if p.op == "call" and distance(k, p.args[0]) is not None)

    @cache
    def visit(part: Term) -> Term:
        alike = part.walk() if part.op == term.op else ()
        for other in (each for each in alike if each.op == "call" and each.value == anchor.value):
            index = tidied(other.args[0] - anchor.args[0] + k, inside)
            is_index = is_whole(index, inside.integers) and not is_random(
                index, frozenset(problem.declared.random)
            )
            if is_index and at(term, k, index, inside) == tidied(part, inside):
                return call(new.value, index)
        return Term(part.op, tuple(map(visit, part.args)), part.value) if part.args else part

    signs = [apply("for_all", k, apply("ge", k, 0), compare("ge", new))] * _is_size(term)
    declared = replace(problem.declared, functions=(*problem.declared.functions, new.value))
    result = Problem(tuple(map(visit, facts)), problem.integers, declared)
    yield Premise("", result.assuming(*(tidied(sign, result) for sign in signs)))


def _is_size(term: Term) -> bool:
    """Whether its form shows that it is not negative."""
    if term.op == "pow":
        return bool(rational_value(term.args[1]) == 2)
    return term.op in ("norm", "abs", "Var") or (term.op == "E" and _is_size(term.args[0]))
