"""Everything that the solver is told about exp, log and Q. Each function gives true formulas.

A fact about exp is stated for one `Pair`, exp(u) = top/bottom. It is also a fact about log. Applied to the
quotient or product of two pairs, it gives monotonicity, convexity and the product law.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import factorial
from typing import Any

from flint import arb, fmpq

from vscheck.expressions.evaluate import Number, fraction, gaussian_tail, rational
from vscheck.prover.algebra import Pair
from vscheck.prover.polynomials import Formula, Poly, above, at_least, both, either, equal, same_sign

FARTHEST = 4000  # A bound beyond 2^±FARTHEST would only slow the solver.


def rounded(value: Number, bits: int) -> tuple[Any, Any]:
    """Short rationals below and above a ball. None stands for a bound that is out of reach."""
    ball, limit = arb(value), arb(2) ** FARTHEST
    if not abs(ball) < limit:
        far = fmpq(2) ** (FARTHEST - 1)
        return far if ball > far else None, -far if ball < -far else None
    if not abs(ball).upper() * limit > 2:
        near = fmpq(2) ** (1 - FARTHEST)
        return fmpq(0) if ball >= 0 else -near, fmpq(0) if ball <= 0 else near
    mantissa, exponent = abs(ball).upper().man_exp()
    unit = fmpq(2) ** (int(exponent) + mantissa.bit_length() - bits)
    low, high = ((end / unit).mid() for end in (ball.lower(), ball.upper()))
    return rational(fraction(low)).floor() * unit, rational(fraction(high)).ceil() * unit


def sign(pair: Pair) -> Formula:
    """exp(u) - 1 has the sign of u."""
    return same_sign(pair.u, pair.top - pair.bottom)


def tangent(pair: Pair) -> Formula:
    """exp(u) ≥ 1 + u, with equality only at 0."""
    gap = pair.top - pair.bottom * (1 + pair.u)
    return both(at_least(gap), either(equal(pair.u), above(gap)))


def curvature(pair: Pair) -> Iterator[Formula]:
    """For u > 0: 2·tanh(u/2) < u < sinh(u), and exp(u) is above each of its Taylor polynomials."""
    u, top, bottom = pair
    yield above(u).implies(above(top, bottom * (1 + u + u * u * Fraction(1, 2))))
    yield above(u).implies(above(u * (top + bottom), 2 * (top - bottom)))
    yield above(u).implies(above(top * top - bottom * bottom, 2 * u * top * bottom))


def growth(pair: Pair, degree: int) -> Formula:
    """exp(u) > u^k/k! for u > 0."""
    return above(pair.u).implies(above(pair.top * factorial(degree), pair.bottom * pair.u**degree))


def tangent_at(pair: Pair, c: fmpq, bits: int) -> Formula:
    """exp(u) ≥ exp(c)·(1 + u - c). Where the right side is negative, any positive slope will do."""
    slope = rounded(arb(c).exp(), bits)[0]
    return at_least(pair.top, pair.bottom * (pair.u + (1 - c)) * slope)


def chord(pair: Pair, a: fmpq, b: fmpq, bits: int) -> Formula:
    """For a < b, exp is below exp(a) on the left of a, and below its chord from there to b."""
    u, top, bottom = pair
    left, right = (rounded(arb(end).exp(), bits)[1] for end in (a, b))
    if left is None or right is None:
        return both()
    line = (u - a) * ((right - left) / (b - a)) + left
    return both(
        at_least(a, u).implies(at_least(bottom * left, top)),
        both(at_least(u, a), at_least(b, u)).implies(at_least(bottom * line, top)),
    )


def tail_order(x: Poly, q: Poly, y: Poly, r: Poly) -> Formula:
    """With q = Q(x) and r = Q(y): Q is strictly decreasing."""
    return same_sign(x - y, r - q)


def tail_bounds(x: Poly, q: Poly, density: Poly, peak: Poly, gaussian: Poly) -> Iterator[Formula]:
    """For x > 0 and q = Q(x), where gaussian = exp(-x²/2), density = φ(x) and peak = φ(0)."""
    for bound in (
        above(gaussian, 2 * q),  # Chernoff's bound, with its best constant.
        above(density, x * q),  # Mills' ratio, by the first three convergents of Laplace's fraction.
        above((1 + x * x) * q, x * density),
        above(q + x * peak, Fraction(1, 2)),  # Q is convex here, so above its tangents at 0 and at x.
        above(Fraction(1, 2), q + x * density),
        above((x * x + 2) * density, (x**3 + 3 * x) * q),
        above(q * q + x * q * density, density * density),  # Birnbaum's bound.
    ):
        yield above(x).implies(bound)


def tail_slope(x: Poly, q: Poly, y: Poly, r: Poly, peak: Poly) -> Formula:
    """Q falls no faster than φ(0)."""
    return above(y, x).implies(above((y - x) * peak, q - r))


def tail_at(x: Poly, q: Poly, c: fmpq, bits: int) -> Formula:
    """Q is below Q(c) on the right of c, and above it on the left."""
    low, high = rounded(gaussian_tail(c), bits)
    return both(at_least(x, c).implies(at_least(high, q)), at_least(c, x).implies(at_least(q, low)))


def integer_gap(whole: Poly, k: fmpq) -> Formula:
    """No integer lies between k and k + 1."""
    return either(at_least(k, whole), at_least(whole, k + 1))
