"""The two symbols that claims need and SymPy lacks: the Gaussian tail, and "at most a constant times"."""

from typing import Any

import mpmath
import sympy
from sympy.logic.boolalg import Boolean


class Q(sympy.Function):  # type: ignore[misc]
    """The Gaussian tail: Q(x) = P(Z > x) for a standard normal Z. It stays symbolic until `evalf`.

    >>> Q(1), Q(1).evalf(4)
    (Q(1), 0.1587)
    """

    nargs = 1

    @classmethod
    def _should_evalf(cls, arg: sympy.Expr) -> int:
        return -1  # SymPy would otherwise round Q(0.5) to a float.

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        argument = self.args[0]._eval_evalf(prec + 64)
        if argument is None or not argument.is_Number:
            return None
        with mpmath.workprec(prec + 64):
            return sympy.Float(mpmath.ncdf(-argument._to_mpmath(prec + 64)), precision=prec)

    def _eval_is_positive(self) -> bool | None:
        return True if self.args[0].is_real else None

    def _eval_rewrite_as_erfc(self, x: sympy.Expr, **hints: Any) -> sympy.Expr:
        return sympy.erfc(x / sympy.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return -sympy.exp(-(self.args[0] ** 2) / 2) / sympy.sqrt(2 * sympy.pi)

    def _mathml_presentation(self, printer: Any) -> Any:
        row = printer._print_Function(self)
        row.getElementsByTagName("mi")[0].firstChild.data = "Q"  # SymPy writes it in lower case.
        return row


class Lesssim(Boolean):  # type: ignore[misc]
    """`lhs <~ rhs`: both sides are positive, and lhs ≤ K·rhs for a constant K.

    >>> Lesssim(sympy.log(sympy.Symbol("n")), sympy.Symbol("n"))
    log(n) <~ n
    """

    rel_op = "<~"

    def __new__(cls, lhs: Any, rhs: Any) -> "Lesssim":
        sides = (sympy.sympify(side, strict=True) for side in (lhs, rhs))
        relation: Lesssim = super().__new__(cls, *sides)
        return relation

    @property
    def lhs(self) -> sympy.Expr:
        return self.args[0]

    @property
    def rhs(self) -> sympy.Expr:
        return self.args[1]

    @property
    def binary_symbols(self) -> set[sympy.Symbol]:
        return set()

    def _sympystr(self, printer: Any) -> str:
        return f"{printer._print(self.lhs)} <~ {printer._print(self.rhs)}"

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.lhs)} \lesssim {printer._print(self.rhs)}"

    def _mathml_presentation(self, printer: Any) -> Any:
        row, sign = printer.dom.createElement("mrow"), printer.dom.createElement("mo")
        sign.appendChild(printer.dom.createTextNode("≲"))
        for part in (printer._print(self.lhs), sign, printer._print(self.rhs)):
            row.appendChild(part)
        return row
