"""Guards against contradictions in what a proof starts from, since anything follows from one."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sympy
from sympy import Basic, Eq, Expr, Symbol
from sympy.logic.boolalg import Boolean

from vscheck import prover
from vscheck.checker.kernel.arithmetic import normal, obligations, scalar
from vscheck.checker.kernel.syntax import ProofError, conditions, conjuncts, free_indices, opened
from vscheck.claims.claim import Claim
from vscheck.claims.model import exact
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.language import (
    Binder,
    Index,
    Meaning,
    Total,
    for_all,
    is_observable,
    meanings_in,
    substitute,
    t,
)
from vscheck.expressions.symbolic import to_sympy
from vscheck.reading.parser import parse_term

ADVICE = "give the claim a model, or give p.example() values and formulas that meet them"


def require_unrefuted(cited: Claim) -> None:
    """A cited fact about parameters alone has no data to be tested on, so the prover tries to refute it."""
    formulas = [
        substitute(each, cited.values) for each in (cited.conclusion, *(h.formula for h in cited.given))
    ]
    if cited.failure is not None or meanings_in(*formulas) or any(each.has(Index) for each in formulas):
        return
    decision = prover.decide(Statement.of(formulas[0], formulas[1:]), effort=0.1)
    if decision.verdict in (Verdict.REFUTED, Verdict.UNDEFINED):
        point = ", ".join(f"{name} = {value}" for name, value in (decision.witness or {}).items())
        raise ProofError(f"it cites {cited.id}, which is {decision.verdict}" + (point and f" at {point}"))


@cache
def require_no_plain_clash(hypotheses: tuple[Boolean, ...]) -> None:
    """A model's sampler allows for rounding, so it can meet hypotheses that only just exclude each other."""
    given = [scalar(normal(opened(each))) for each in hypotheses]
    if prover.entails(given, sympy.false, effort=0.02, assume_defined=True).verdict == Verdict.PROVED:
        raise ProofError("the hypotheses contradict each other")


def require_satisfiable(
    hypotheses: Sequence[Boolean], constants: Mapping[Symbol, Expr], example: Mapping[Any, Expr]
) -> list[str]:
    """Find values that meet the hypotheses, and return the solver's problems that confirm them.

    An observable that the example leaves out is taken to be the same at all indices.
    """
    chosen = {getattr(key, "meaning", key): value for key, value in example.items()}
    numbers = {key: value for key, value in chosen.items() if isinstance(key, Symbol)} | dict(constants)
    if any(isinstance(symbol, Index) or free_indices(value) for symbol, value in numbers.items()):
        raise ProofError("an example cannot fix an index, or let a parameter vary with one")
    if any(symbol.is_integer and not value.is_integer for symbol, value in numbers.items()):
        raise ProofError("the example or a constant gives an integer a value that is not one")
    unknowns: dict[Meaning, Symbol] = {}

    def read(node: Basic) -> Basic:
        if node in numbers:
            return read(numbers[node])
        if is_observable(node):
            meaning = node.meaning
            formula = chosen.get(meaning) if meaning.definition is None else meaning.definition
            if formula is None:
                return unknowns.setdefault(meaning, sympy.Dummy(meaning.name, real=True))
            if free_indices(formula) - set(meaning.indices):
                raise ProofError(f"the example of {meaning.name} uses an index that it does not take")
            return read(substitute(formula, dict(zip(meaning.indices, node.args, strict=True))))
        if isinstance(node, Binder):
            body = read(node.body)
            if node.index not in body.free_symbols:
                return read(node.index.size) * body if isinstance(node, Total) else body
            return node.func(node.index, body)
        return node.func(*map(read, node.args)) if node.args else node

    wanted = [*hypotheses, *_recurrences(*hypotheses)]
    # SymPy would cancel t·y(t) to 1 for the example y = 1/t, which has no value at 0.
    wanted += [each for node in (*wanted, *chosen.values()) for each in conditions(node)]
    parts = [part for formula in wanted for part in conjuncts(opened(read(formula)))]
    if any(part.has(Binder) for part in parts):
        raise ProofError(f"could not show that the hypotheses can be met: {ADVICE}")
    point = _solution([instance for part in parts for instance in _first_instances(part)])
    confirmed: list[str] = []
    for part in parts:
        if indices := sorted(free_indices(part), key=str):
            at_point = [Eq(symbol, value) for symbol, value in point.items()]
            found = obligations((*(read(index.contains(index)) for index in indices), *at_point), part)
            if found is None:
                raise ProofError(f"could not show that {part} can be met at every index: {ADVICE}")
            confirmed += found
    return confirmed


def _recurrences(*hypotheses: Boolean) -> list[Boolean]:
    """An observable that iterates is not free to take any values: it must also obey its recurrence."""
    laws = []
    for meaning in meanings_in(*hypotheses):
        if meaning.recurrence:
            function = sympy.Function(meaning.name, real=True, nargs=len(meaning.indices), meaning=meaning)
            others, (first, following) = meaning.indices[:-1], meaning.recurrence
            law = Eq(function(*others, 0), first) & Eq(function(*others, t + 1), following)
            laws.append(for_all(*meaning.indices, law))
    return laws


def _first_instances(formula: Boolean) -> list[Boolean]:
    """A formula at the first values of its indices, which guide the search for a solution."""
    instances = [formula]
    for index in sorted(free_indices(formula), key=str):
        values = index.choices or ((0, 1, 2) if index.counts_steps else (0,))
        instances = [substitute(each, {index: exact(value)}) for each in instances for value in values]
    return instances


def _solution(formulas: Sequence[Boolean]) -> dict[Symbol, Expr]:
    decision = prover.decide(Statement.of(sympy.false, [scalar(each) for each in formulas]))
    if decision.verdict == Verdict.VACUOUS:
        raise ProofError(f"the hypotheses contradict each other, or need observables that vary: {ADVICE}")
    if decision.verdict != Verdict.REFUTED:
        raise ProofError(f"could not show that the hypotheses can be met: {ADVICE}")
    witness = decision.witness or {}
    symbols = sorted(set().union(*(each.free_symbols for each in formulas)), key=str)
    return {
        symbol: to_sympy(parse_term(witness[scalar(symbol).name]), evaluate=True)
        for symbol in symbols
        if scalar(symbol).name in witness
    }
