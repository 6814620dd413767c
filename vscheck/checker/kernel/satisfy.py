"""Guards against contradictions in what a proof starts from, since anything follows from one."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy import Basic, Eq, Expr, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.checker.kernel.arithmetic import ScalarSteps, normal, scalar, unknowns_in
from vscheck.checker.kernel.syntax import ProofError, conditions, conjuncts, free_indices, opened
from vscheck.claims.claim import Claim
from vscheck.claims.model import exact
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.language import (
    Binder,
    Index,
    Observable,
    Total,
    is_observable,
    observables_behind,
    substitute,
    t,
)
from vscheck.expressions.notation import for_all
from vscheck.expressions.symbolic import to_sympy
from vscheck.reading.parser import parse_term

ADVICE = "give the claim a model, or give p.example() values and formulas that meet them"


def require_unrefuted(arithmetic: ScalarSteps, cited: Claim) -> None:
    """A cited fact about parameters alone has no data to be tested on, so a counterexample is sought."""
    formulas = [
        substitute(each, cited.values) for each in (cited.conclusion, *(h.formula for h in cited.given))
    ]
    if (
        cited.failure is not None
        or observables_behind(*formulas)
        or any(each.has(Index) for each in formulas)
    ):
        return
    ruling = arithmetic.ruling(Statement.derived(formulas[0], formulas[1:]), effort=0.1)
    if ruling is not None and ruling.verdict in (Verdict.REFUTED, Verdict.UNDEFINED):
        point = ", ".join(f"{name} = {value}" for name, value in (ruling.witness or {}).items())
        raise ProofError(f"it cites {cited.id}, which is {ruling.verdict}" + (point and f" at {point}"))


def require_no_plain_clash(arithmetic: ScalarSteps, hypotheses: Sequence[Boolean]) -> None:
    """A model's sampler allows for rounding, so it can meet hypotheses that only just exclude each other."""
    if arithmetic.shows([normal(opened(each)) for each in hypotheses], sympy.false, effort=0.02):
        raise ProofError("the hypotheses contradict each other")


def require_satisfiable(
    arithmetic: ScalarSteps,
    hypotheses: Sequence[Boolean],
    constants: Mapping[Symbol, Expr],
    example: Mapping[Any, Expr],
) -> None:
    """Some values meet the hypotheses. The proposer finds those that the example leaves open.

    An observable that the example leaves out is taken to be the same at all indices.
    """
    chosen = {getattr(key, "observable", key): value for key, value in example.items()}
    numbers = {key: value for key, value in chosen.items() if isinstance(key, Symbol)} | dict(constants)
    if any(isinstance(symbol, Index) or free_indices(value) for symbol, value in numbers.items()):
        raise ProofError("an example cannot fix an index, or let a parameter vary with one")
    if any(symbol.is_integer and not value.is_integer for symbol, value in numbers.items()):
        raise ProofError("the example or a constant gives an integer a value that is not one")
    unknowns: dict[Observable, Symbol] = {}

    def read(node: Basic) -> Basic:
        if node in numbers:
            return read(numbers[node])
        if is_observable(node):
            observable = node.observable
            formula = chosen.get(observable) if observable.definition is None else observable.definition
            if formula is None:
                return unknowns.setdefault(observable, sympy.Dummy(observable.name, real=True))
            if free_indices(formula) - set(observable.indices):
                raise ProofError(f"the example of {observable.name} uses an index that it does not take")
            return read(substitute(formula, dict(zip(observable.indices, node.args, strict=True))))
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
    point = _solution(arithmetic, [instance for part in parts for instance in _first_instances(part)])
    for part in parts:
        if indices := sorted(free_indices(part), key=str):
            at_point = [Eq(symbol, value) for symbol, value in point.items()]
            if not arithmetic.shows([*(read(index.contains(index)) for index in indices), *at_point], part):
                raise ProofError(f"could not show that {part} can be met at every index: {ADVICE}")


def _recurrences(*hypotheses: Boolean) -> list[Boolean]:
    """An observable that iterates is not free to take any values: it must also obey its recurrence."""
    laws = []
    for observable in observables_behind(*hypotheses):
        if observable.recurrence:
            function = sympy.Function(
                observable.name, real=True, nargs=len(observable.indices), observable=observable
            )
            others, (first, following) = observable.indices[:-1], observable.recurrence
            law = Eq(function(*others, 0), first) & Eq(function(*others, t + 1), following)
            laws.append(for_all(*observable.indices, law))
    return laws


def _first_instances(formula: Boolean) -> list[Boolean]:
    """A formula at the first values of its indices, which guide the search for a solution."""
    instances = [formula]
    for index in sorted(free_indices(formula), key=str):
        values = index.choices or ((0, 1, 2) if index.counts_steps else (0,))
        instances = [substitute(each, {index: exact(value)}) for each in instances for value in values]
    return instances


def _solution(arithmetic: ScalarSteps, formulas: Sequence[Boolean]) -> dict[Symbol, Expr]:
    """A point that meets the formulas is a counterexample to the claim that they imply a falsehood."""
    ruling = arithmetic.ruling(Statement.derived(sympy.false, scalar(formulas)))
    if ruling is not None and ruling.verdict == Verdict.VACUOUS:
        raise ProofError(f"the hypotheses contradict each other, or need observables that vary: {ADVICE}")
    if ruling is None or ruling.verdict != Verdict.REFUTED:
        raise ProofError(f"could not show that the hypotheses can be met: {ADVICE}")
    witness = ruling.witness or {}
    return {
        symbol: to_sympy(parse_term(witness[variable.name]), evaluate=True)
        for symbol, variable in unknowns_in(formulas).items()
        if variable.name in witness
    }
