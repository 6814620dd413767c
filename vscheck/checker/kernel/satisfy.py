"""Guards against contradictions in what a proof starts from, since anything follows from one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy
from sympy import Basic, Eq, Expr, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.checker.kernel.arithmetic import Inferred, ScalarSteps, scalar, unknowns_in
from vscheck.checker.kernel.handover import Handover
from vscheck.checker.kernel.linearity import normal
from vscheck.checker.kernel.randomness import AVERAGES, varies
from vscheck.checker.kernel.sorts import is_plain
from vscheck.checker.kernel.syntax import ProofError, conditions, conjuncts, free_indices, opened, unbound
from vscheck.claims.claim import Claim
from vscheck.claims.model import exact
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.expressions.language import (
    RANGED,
    Binder,
    Index,
    MatrixAxis,
    Observable,
    Total,
    function_of,
    is_observable,
    observables_behind,
    ranged,
    substitute,
    t,
)
from vscheck.expressions.notation import for_all, observable
from vscheck.expressions.operators import Conditional, E, P, Var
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
    if arithmetic.shows(Inferred(tuple(normal(opened(h)) for h in hypotheses), sympy.false), effort=0.02):
        raise ProofError("the hypotheses contradict each other")


def require_satisfiable(
    arithmetic: ScalarSteps,
    hypotheses: Sequence[Boolean],
    constants: Mapping[Symbol, Expr],
    example: Mapping[Any, Expr],
) -> None:
    """Some values meet the hypotheses. The proposer finds those that the example leaves open.

    An observable that the example leaves out is first taken to be the same at all indices.
    """
    chosen = {getattr(key, "observable", key): value for key, value in example.items()}
    numbers = {key: value for key, value in chosen.items() if isinstance(key, Symbol)} | dict(constants)
    if any(isinstance(symbol, Index) or free_indices(value) for symbol, value in numbers.items()):
        raise ProofError("an example cannot fix an index, or let a parameter vary with one")
    if any(symbol.is_integer and not value.is_integer for symbol, value in numbers.items()):
        raise ProofError("the example or a constant gives an integer a value that is not one")
    wanted = [*hypotheses, *_recurrences(*hypotheses)]
    # SymPy would cancel t·y(t) to 1 for the example y = 1/t, which has no value at 0.
    wanted += [each for node in (*wanted, *chosen.values()) for each in conditions(node)]
    examples = [_Example(numbers, chosen)]
    if all(map(is_plain, (*wanted, *chosen.values()))) and all(map(is_plain, examples[0].parts(wanted))):
        _require_point(arithmetic, examples[0].parts(wanted), examples[0])
        return
    examples.append(_Example(numbers, chosen, has_sequences=True))
    if any(each.has(E, Var, P) for each in wanted) and not any(each.has(Conditional) for each in wanted):
        examples.append(_Example(numbers, chosen, is_random=True))
    if not any(_has_solution(arithmetic, each.parts(wanted)) for each in examples):
        raise ProofError(f"could not show that the hypotheses can be met: {ADVICE}")


@dataclass
class _Example:
    """Reads formulas in a special case: with the values that were chosen, and simple data for the rest."""

    numbers: Mapping[Symbol, Expr]
    chosen: Mapping[Any, Expr]
    has_sequences: bool = False
    """Whether the data may change from step to step. It is the same at all other indices."""
    is_random: bool = False
    """If not, there is a single outcome, and a term is its own expectation."""
    _unknowns: dict[Observable, Expr] = field(default_factory=dict)

    def parts(self, formulas: Sequence[Boolean]) -> list[Boolean]:
        parts = [part for formula in formulas for part in conjuncts(opened(self.read(formula)))]
        if any(part.has(Binder) for part in parts):
            raise ProofError(f"could not show that the hypotheses can be met: {ADVICE}")
        return parts

    def read(self, node: Basic) -> Basic:
        if node in self.numbers:
            return self.read(self.numbers[node])
        if is_observable(node):
            own = node.observable
            formula = self.chosen.get(own) if own.definition is None else own.definition
            if formula is None:
                formula = self._unknowns.setdefault(own, self._unknown(own))
                return substitute(formula, dict(zip(own.indices, map(self.read, node.args), strict=True)))
            if free_indices(formula) - set(own.indices):
                raise ProofError(f"the example of {own.name} uses an index that it does not take")
            return self.read(substitute(formula, dict(zip(own.indices, node.args, strict=True))))
        if isinstance(node, Binder):
            body = self.read(node.body)
            if node.index not in body.free_symbols:
                if isinstance(node, MatrixAxis):  # A constant c in m × n places has the norm √m·√n·|c|.
                    return sympy.sqrt(self.read(node.index.size)) * abs(body)
                return self.read(node.index.size) * body if isinstance(node, Total) else body
            return node.func(node.index, body)
        if isinstance(node, RANGED):
            return ranged(node.func, *map(self.read, unbound(node)))
        parts = list(map(self.read, node.args))
        if isinstance(node, AVERAGES) and not (self.is_random and varies(parts[0])):
            if isinstance(node, P):
                return sympy.Piecewise((1, parts[0]), (0, True))
            return sympy.S.Zero if isinstance(node, Var) else parts[0]
        return node.func(*parts) if parts else node

    def _unknown(self, own: Observable) -> Expr:
        steps = [index for index in own.indices if index.counts_steps and self.has_sequences][:1]
        if not (steps or own.is_vector or self.is_random):
            return sympy.Dummy(own.name, real=True)
        unknown = observable(own.name, *steps, vector=own.is_vector)
        return unknown(*steps) if steps else unknown


def _require_point(arithmetic: ScalarSteps, parts: Sequence[Boolean], example: _Example) -> None:
    """Numbers that meet the formulas at the first values of their indices, and then at all."""
    point = _solution(arithmetic, [instance for part in parts for instance in _first_instances(part)])
    for part in parts:
        if indices := sorted(free_indices(part), key=str):
            at_point = [Eq(symbol, value) for symbol, value in point.items()]
            ranges = (example.read(index.contains(index)) for index in indices)
            if not arithmetic.shows(Inferred((*ranges, *at_point), part)):
                raise ProofError(f"could not show that {part} can be met at every index: {ADVICE}", part)


def _has_solution(arithmetic: ScalarSteps, parts: Sequence[Boolean]) -> bool:
    """Whether vectors, functions and sequences are found that meet the formulas at every step."""
    indices = sorted(free_indices(*parts), key=str)
    if not all(index.counts_steps for index in indices):
        return False
    denial = Handover([each for each in parts if each != sympy.true], indices).denial()
    ruling = None if denial is None else arithmetic.ruling(denial)
    return ruling is not None and ruling.verdict == Verdict.REFUTED


def _recurrences(*hypotheses: Boolean) -> list[Boolean]:
    """An observable that iterates is not free to take any values: it must also obey its recurrence."""
    laws = []
    for own in observables_behind(*hypotheses):
        if own.recurrence:
            function = function_of(own)
            others, (first, following) = own.indices[:-1], own.recurrence
            law = Eq(function(*others, 0), first) & Eq(function(*others, t + 1), following)
            laws.append(for_all(*own.indices, law))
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
