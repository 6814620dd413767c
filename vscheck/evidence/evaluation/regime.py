"""Sorts a claim's hypotheses into those on parameters, which are decided exactly, and those on data."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import ClassVar

import sympy
from sympy import Basic, Expr
from sympy.core.assumptions import check_assumptions
from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim, Named
from vscheck.claims.context import Context
from vscheck.claims.model import Point, exact_text
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.evidence.evaluation.parameters import Parameters, restricted, symbols_in, truth_at
from vscheck.expressions.language import RANGED, Binder, ForAll, at, substitute, unfold
from vscheck.prover import decide

_as_text = lru_cache(maxsize=1024)(str)  # SymPy takes longer to print a hypothesis than we do to decide it.


@cache
def on_parameters(formula: Boolean) -> Boolean | None:
    """The formula in terms of the parameters alone, or None if it is about the data."""
    plain = unfold(_without_choices(unfold(formula)))
    return None if plain.has(Binder, *RANGED, sympy.core.function.AppliedUndef) else plain


def _without_choices(node: Basic) -> Basic:
    if isinstance(node, ForAll) and node.index.role == "choice":
        cases = (substitute(node.body, {node.index: sympy.Integer(choice)}) for choice in node.index.choices)
        return sympy.And(*map(_without_choices, cases))
    return node.func(*map(_without_choices, node.args)) if node.has(ForAll) else node


def on_data(claim: Claim) -> list[Named]:
    return [hypothesis for hypothesis in claim.given if on_parameters(hypothesis.formula) is None]


def constants_of(claim: Claim) -> Point:
    return {symbol.name: value for symbol, value in claim.values.items()}


def parameters_of(claim: Claim, point: Point) -> Parameters:
    """The setting together with the claim's constants."""
    return _with_constants(claim, tuple(point.items()))


@lru_cache(maxsize=4096)
def _with_constants(claim: Claim, setting: tuple[tuple[str, Expr], ...]) -> Parameters:
    point = dict(setting)
    constants = {
        name: at(value, point) if symbols_in(value) else value for name, value in constants_of(claim).items()
    }
    return _parameters(
        frozenset({**point, **{k: v for k, v in constants.items() if not symbols_in(v)}}.items())
    )


@lru_cache(maxsize=4096)
def _parameters(values: frozenset[tuple[str, Expr]]) -> Parameters:
    return Parameters(dict(values))


def unmet(claim: Claim, point: Point) -> list[str]:
    """The hypotheses on parameters that do not certainly hold at this setting."""
    return list(_unmet(claim, parameters_of(claim, point)))


@lru_cache(maxsize=4096)
def _unmet(claim: Claim, parameters: Parameters) -> list[str]:
    values, names = parameters.point, []
    for hypothesis in claim.given:
        formula = on_parameters(hypothesis.formula)
        if formula is not None and not truth_at(formula, restricted(values, formula)):
            names.append(hypothesis.name or _as_text(hypothesis.formula))
    # A Symbol declared positive or integer is a hypothesis too.
    for symbol in _stated_symbols(claim):
        if symbol.name in values and not _admits(symbol, values[symbol.name]):
            names.append(f"the assumptions on the Symbol {symbol}")
    return names


@dataclass(frozen=True)
class Contradiction:
    """A request to prove that no setting at all meets a claim's hypotheses. It says which clash, if any."""

    claim: str
    seconds: ClassVar[float] = 0.1

    def run(self, context: Context) -> str:
        claim = context.claims[self.claim]
        formulas = (on_parameters(hypothesis.formula) for hypothesis in claim.given)
        given = [substitute(formula, claim.values) for formula in formulas if formula is not None]
        try:
            decision = decide(Statement.derived(sympy.false, given))
        except InputError:  # The prover does not take all that can be evaluated.
            return ""
        return decision.reason if decision.verdict is Verdict.VACUOUS else ""


@lru_cache(maxsize=1024)
def _stated_symbols(claim: Claim) -> list[sympy.Symbol]:
    symbols = {symbol for each in (*claim.given, *claim.parts) for symbol in symbols_in(each.formula)}
    return sorted(symbols, key=str)


@lru_cache(maxsize=2**14)
def _admits(symbol: sympy.Symbol, value: Expr) -> bool:
    return check_assumptions(value, **symbol.assumptions0) is not False


def as_text(point: Point) -> dict[str, str]:
    return {name: exact_text(value) for name, value in point.items()}
