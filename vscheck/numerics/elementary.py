"""exp and log1p on vectors, to a few units in the last place. The C library's take one number at a time."""

import math
from collections.abc import Sequence

from vscheck.numerics.simd import Vector

# log 2 in two parts, the first short enough for its products with the exponents to be exact.
LOG_2_HIGH = 0.693145751953125
LOG_2_LOW = 1.42860682030941723212e-6
ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number


def exp(x: Vector) -> Vector:
    """eˣ = 2ᵏ·eʳ with |r| ≤ ½ log 2, where Taylor's series to degree 13 is exact to rounding."""
    x = x.at_least(-750.0).at_most(750.0)  # far enough out to give 0 and inf
    k = x.times_plus(1 / math.log(2), ROUNDER) - ROUNDER
    r = k.times_plus(-LOG_2_LOW, k.times_plus(-LOG_2_HIGH, x))
    tail = _polynomial([1 / math.factorial(power) for power in range(2, 14)], r)
    # 2ᵏ comes in two factors, since it need not be a float itself.
    half = k.times_plus(0.5, ROUNDER) - ROUNDER
    return ((r * r).times_plus(tail, r) + 1.0) * half.power_of_two() * (k - half).power_of_two()


def log1p(x: Vector) -> Vector:
    """log(1 + x) = 2·artanh(s) with s = x/(2 + x), for 0 ≤ x ≤ 1."""
    reciprocal = (x + 2.0).reciprocal()
    s = x * reciprocal
    return x * (reciprocal * _polynomial([2 / (2 * power + 1) for power in range(16)], s * s))


def _polynomial(coefficients: Sequence[float], x: Vector) -> Vector:
    """Estrin's scheme, whose products do not wait on each other as Horner's do."""
    terms = [x.code.vector(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
        terms = [pair[1].times_plus(x, pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
        x = x * x
    return terms[0]
