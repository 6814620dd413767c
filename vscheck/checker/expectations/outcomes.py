"""Finite distributions as witnesses: each random name gets a value at each of a few outcomes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from vscheck.checker.certificate import require
from vscheck.checker.expectations.steps import integrand, sure_part
from vscheck.checker.problem import Problem, Specialised, Spelling
from vscheck.expressions.evaluate import fraction
from vscheck.expressions.logic import compare, rational_value
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, NAMED, ONE, Term, apply, join, number


def outcomes(problem: Problem, chances: Sequence[Term], steady: Sequence[Term] = ()) -> Specialised:
    """`chances` are the probabilities of all outcomes but the last. The facts speak of the first outcome.

    X at the k-th outcome is named X[k]. Each term in `steady` has one value at all outcomes.
    """
    require(all(problem.is_scalar_part(problem.as_term(p)) for p in chances), "a probability is not fixed")
    weights = [*chances, _worked_out(ONE - join("add", list(chances)))] if chances else [ONE]
    declared, each, unknown = problem.declared, range(len(weights)), join("add", weights).names
    copies = {name: [f"{name}[{k + 1}]" for k in each] for name in declared.random}
    bound = {part.args[0].value for part in problem.formula.walk() if part.op in BINDERS}
    taken = {*unknown, *(part.value for part in problem.formula.walk())}
    require(bound.isdisjoint((*copies, *unknown)), "an index is named like another variable")
    require(all(map(taken.isdisjoint, copies.values())), "a name is not fresh")

    @cache
    def at(term: Term, outcome: int) -> Term:
        if term.op in EXPECTATIONS:
            values = [at(integrand(term), k) for k in each]
            return join("add", [weights[k] * values[k] for k in each] if chances else values)
        is_random = (term.op == "var" or term.op in NAMED) and term.value in copies
        name = copies[term.value][outcome] if is_random else term.value
        return Term(term.op, tuple(at(argument, outcome) for argument in term.args), name)

    def copied(names: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(copy for name in names for copy in copies.get(name, [name]))

    def spell(inner: Spelling, point: dict[Any, Term]) -> Spelling:
        hidden = set(unknown).intersection(point) - set(problem.names)
        shown = {key: value for key, value in inner.items() if key not in hidden}
        return _table(shown, copies, [str(_worked_out(weight.substitute(point))) for weight in weights])

    new = replace(declared, vectors=copied(declared.vectors), functions=copied(declared.functions), random=())
    result = Problem((), frozenset(copied(problem.integers)), new)
    result = result.plus(*(compare("gt", weight) for weight in weights if chances))
    for term in steady:
        require(
            term in set(problem.formula.walk()) and not term.is_formula, "a term of the problem is needed"
        )
        result = result.plus(*(apply("eq", at(term, k), at(term, 0)) for k in each[1:]))
    for fact in problem.facts:
        sure = sure_part(fact)
        result = result.plus(*(at(problem.as_formula(sure), k) for k in each) if sure else [at(fact, 0)])
    return Specialised(result, spell=spell)


def _table(inner: Spelling, copies: dict[str, list[str]], probabilities: list[str]) -> Spelling:
    """A row for each random name, and for each term such as X(3), with its value at each outcome."""
    rows, rest = {"probabilities": probabilities} if copies else {}, dict(inner)
    for name, names in copies.items():
        for ending in [key.removeprefix(names[0]) for key in inner if key.startswith(names[0])]:
            if not ending or all(copy + ending in rest for copy in names):  # A missing number may be any.
                first = rest[names[0] + ending]
                rows[name + ending] = [rest.pop(copy + ending, first) for copy in names]
    return rest | {name: f"[{', '.join(values)}]" for name, values in rows.items()}


def _worked_out(term: Term) -> Term:
    return term if rational_value(term) is None else number(fraction(rational_value(term)))
