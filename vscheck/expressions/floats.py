"""Which exact number a float stands for. Python has rounded `1/3` or `2**0.5` before a claim sees it."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from vscheck.expressions.terms import HALF, PI, Term, apply, number

ROUNDING = 1e-15  # The relative error of a few operations on floats.
# Numerator times denominator. By chance, about one float in 100,000 is that near to so simple a fraction.
SIMPLE = 10**10

# Each irrational form: the fraction that a float would come from, the float of a fraction, and its term.
_FORMS: list[tuple[Callable[[float], float], Callable[[Fraction], float], Callable[[Term], Term]]] = [
    (lambda x: x * x, math.sqrt, lambda r: r**HALF),
    (lambda x: x / math.pi, lambda r: r * math.pi, lambda r: PI if r.value == 1 else r * PI),
    (math.log, math.exp, lambda r: apply("exp", r)),
    (lambda x: math.exp(min(x, 100)), math.log, lambda r: apply("log", r)),
]


@lru_cache(maxsize=1 << 14)
def unrounded(value: float) -> Term | None:
    """The decimal that was typed, or the fraction, root, logarithm, power of e or multiple of π that
    was rounded. None for any other result of a computation.

    >>> [unrounded(x) for x in (0.333, 2 / 3 * 0.5, 0.1 + 0.2, 2**0.5, 1 + 2**0.5)]
    [333/1000, 1/3, 3/10, sqrt(2), None]
    """
    size, printed = abs(value), Fraction(repr(value))
    digits = re.sub(r"\.|e.*", "", repr(size)).strip("0")
    if len(digits) <= 12 or (len(digits) <= 15 and re.fullmatch(r"\d{0,3}(0+\d|9+\d?)", digits)):
        return number(printed)  # Such as 0.25, or 1 - 1e-14.
    for scale in (Fraction(1), Fraction(10) ** math.floor(math.log10(size))):
        near = _simple_fraction(abs(printed) / scale, ROUNDING, SIMPLE)
        if near is not None:
            # The neighbours of a whole number, such as 1 + 2**-52, are as often meant as not.
            is_neighbour = (near * scale).denominator == 1 and near * scale != size
            return None if is_neighbour else number(near * scale if value > 0 else -near * scale)
    for inverse, rounded, form in _FORMS if 1e-100 < size < 1e100 else ():
        near = _simple_fraction(Fraction(inverse(size)), 100 * ROUNDING, SIMPLE // 1000)
        if near and math.isclose(rounded(near), size, rel_tol=ROUNDING):
            return form(number(near)) if value > 0 else -form(number(near))
    return None


def _simple_fraction(value: Fraction, error: float, limit: int) -> Fraction | None:
    for largest in (10**2, 10**5, limit):
        near = value.limit_denominator(largest)
        if abs(near.numerator) * near.denominator <= limit and abs(near - value) <= error * abs(value):
            return near
    return None
