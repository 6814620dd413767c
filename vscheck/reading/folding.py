"""Keeps a verdict from resting on a comparison that SymPy has settled before a claim sees it.

For a positive x, SymPy turns `0.1*x + 0.2*x > 0.3*x` into True, and `&` then drops it without a trace. So
such a comparison is refused as it is made, through the dispatch that SymPy documents at `is_ge` and `is_eq`.
"""

import math
from collections.abc import Iterable
from typing import Any

from sympy import Add, Expr, Float, Mul
from sympy.logic.boolalg import BooleanAtom
from sympy.multipledispatch import dispatch

from vscheck.errors import InputError
from vscheck.expressions import floats, language  # Either may be the very module that is importing SymPy.
from vscheck.reading.callers import call_by_user

CLOSE = 1e-9  # A difference this small may be rounding, as in (1 - 0.99999)*x against x/100000.
_REMEDY = 'write it as text, such as "x^2 >= 0", or unevaluated, as in Ge(x**2, 0, evaluate=False)'
_COMPARING = ("sympy.core.relational", "sympy.core.decorators", "sympy.core.expr", "sympy.core.numbers")


def refuse_settled(formulas: Iterable[Any], role: str, *values: bool) -> None:
    """Refuse a formula of which SymPy has left only one of these truth values."""
    for formula in formulas:
        while isinstance(formula, language.Binder):
            formula = formula.body
        if isinstance(formula, BooleanAtom) and bool(formula) in values:
            raise InputError(
                f"SymPy made {role} {formula} before vscheck saw it, going by its Symbols' assumptions or by "
                f"rounded floats; {_REMEDY}"
            )


@dispatch(Expr, Expr)  # type: ignore[untyped-decorator]
def _eval_is_ge(lhs: Expr, rhs: Expr) -> None:
    if _is_close_call(lhs, rhs) and ((lhs - rhs).is_nonnegative or (lhs - rhs).is_negative):
        _refuse(lhs, rhs)


@dispatch((Add, Mul), Expr)  # type: ignore[untyped-decorator]
def _eval_is_eq(lhs: Expr, rhs: Expr) -> None:  # SymPy asks with the sides in both orders.
    if _is_close_call(lhs, rhs) and (lhs - rhs).is_zero is not None:
        _refuse(lhs, rhs)


def _is_close_call(lhs: Expr, rhs: Expr) -> bool:
    """Whether a user compares two formulas in which like terms differ by no more than rounding."""
    if not (lhs.has(Float) or rhs.has(Float)) or (lhs.is_number and rhs.is_number):
        return False
    call = call_by_user()
    if call is None or call.f_globals["__name__"] not in _COMPARING:
        return False
    left, right = lhs.as_coefficients_dict(), rhs.as_coefficients_dict()
    return any(_are_close(left[term], right[term]) for term in {*left, *right})


def _are_close(a: Any, b: Any) -> bool:
    rounded = [each for each in (a, b) if isinstance(each, Float)]
    # What is left of 0.1 + 0.2 - 0.3.
    is_residue = any(abs(each) < CLOSE and floats.unrounded(each) is None for each in rounded)
    return is_residue or (bool(rounded) and a != b and math.isclose(a, b, rel_tol=CLOSE))


def _refuse(lhs: Expr, rhs: Expr) -> None:
    raise InputError(
        f"SymPy would compare {lhs} with {rhs} in rounded floats, before vscheck sees them; "
        'write the comparison as text, where decimals are exact, or write 0.1 as Rational("0.1")'
    )
