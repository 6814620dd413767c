"""Which exact number a float stands for. Python has rounded `1/3` or `2**0.5` before a claim sees it."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, Float, Rational

ROUNDING = 1e-15  # The relative error of a few operations on floats.
# Numerator times denominator. By chance, about one float in 100,000 is that near to so simple a fraction.
SIMPLE = 10**10

# Each irrational form: the fraction that a float would come from, and the number that a fraction gives.
_FORMS: list[tuple[Callable[[float], float], Callable[[Any], Expr]]] = [
    (lambda x: x * x, sympy.sqrt),
    (lambda x: x / math.pi, lambda r: r * sympy.pi),
    (math.log, sympy.exp),
    (lambda x: math.exp(min(x, 100)), sympy.log),
]


def unrounded(value: Float) -> Expr | None:
    """The decimal that was typed, or the fraction, root, logarithm, power of e or multiple of π that
    was rounded. None for any other result of a computation.

    >>> [unrounded(Float(x)) for x in (0.333, 2 / 3 * 0.5, 0.1 + 0.2, 2**0.5, 1 + 2**0.5)]
    [333/1000, 1/3, 3/10, sqrt(2), None]
    """
    # Floats of different precisions are unequal. One that Python cannot hold was given by its digits.
    return _unrounded(float(value)) if value == Float(float(value)) else Rational(Fraction(str(value)))


def without_floats(node: Basic) -> Basic:
    """Each float as the number that it was rounded from, if that is plain, and else as its decimal."""
    found = {value: unrounded(value) for value in node.atoms(Float)}
    return node.xreplace(
        {old: Rational(repr(float(old))) if new is None else new for old, new in found.items()}
    )


@lru_cache(maxsize=1 << 14)
def _unrounded(value: float) -> Expr | None:
    size, printed = abs(value), Fraction(repr(value))
    digits = re.sub(r"\.|e.*", "", repr(size)).strip("0")
    if len(digits) <= 12 or (len(digits) <= 15 and re.fullmatch(r"\d{0,3}(0+\d|9+\d?)", digits)):
        return Rational(printed)  # Such as 0.25, or 1 - 1e-14.
    for scale in (Fraction(1), Fraction(10) ** math.floor(math.log10(size))):
        near = _simple_fraction(abs(printed) / scale, ROUNDING, SIMPLE)
        if near is not None:
            # The neighbours of a whole number, such as 1 + 2**-52, are as often meant as not.
            is_neighbour = (near * scale).denominator == 1 and near * scale != size
            return None if is_neighbour else Rational(near * scale if value > 0 else -near * scale)
    for inverse, form in _FORMS if 1e-100 < size < 1e100 else ():
        near = _simple_fraction(Fraction(inverse(size)), 100 * ROUNDING, SIMPLE // 1000)
        if near and math.isclose(found := form(Rational(near)), size, rel_tol=ROUNDING):
            return found if value > 0 else -found
    return None


def _simple_fraction(value: Fraction, error: float, limit: int) -> Fraction | None:
    for largest in (10**2, 10**5, limit):
        near = value.limit_denominator(largest)
        if abs(near.numerator) * near.denominator <= limit and abs(near - value) <= error * abs(value):
            return near
    return None
