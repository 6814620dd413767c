"""Rigorous evaluation of SymPy expressions at a point, which maps Symbols to exact numbers or to balls."""

from collections.abc import Mapping
from typing import Any

import sympy
from flint import arb, fmpq

from vscheck.checker.arithmetic.points import outcome
from vscheck.errors import InputError
from vscheck.expressions.evaluate import Evaluation, NoValue, Number, TooCoarse
from vscheck.expressions.symbolic import from_sympy
from vscheck.expressions.terms import Term


class _Point(dict[sympy.Symbol, Term | Number]):
    """Converts only the coordinates that an expression reads."""

    def __init__(self, given: Mapping[sympy.Symbol, Any]) -> None:
        self.given = given

    def __missing__(self, symbol: sympy.Symbol) -> Term | Number:
        if symbol not in self.given:
            raise InputError(f"{symbol} has no value")
        value = self.given[symbol]
        self[symbol] = value if isinstance(value, arb | fmpq) else from_sympy(value)
        return self[symbol]


def ball(expr: sympy.Expr, point: Mapping[sympy.Symbol, Any]) -> arb:
    """A ball around the value, at the current precision. It is NaN unless the value certainly exists."""
    try:
        return arb(Evaluation(_Point(point)).value(from_sympy(expr)))
    except (NoValue, TooCoarse):
        return arb.nan()


def truth(formula: sympy.Basic, point: Mapping[sympy.Symbol, Any]) -> bool | None:
    """Whether the formula holds. None if it is undefined there, or if no precision tells."""
    term = from_sympy(formula)
    if not term.is_formula:
        raise InputError(f"{formula} is a number, not a condition")
    result = outcome(term, _Point(point))
    return result if isinstance(result, bool) else None
