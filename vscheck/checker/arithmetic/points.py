"""Evaluation at a point, at rising precision and with ties settled by algebra."""

from flint import arb, fmpq

from vscheck.checker.arithmetic.exact import vanishes
from vscheck.expressions.evaluate import Evaluation, NoValue, Number, Point, TooCoarse, precision
from vscheck.expressions.logic import is_whole
from vscheck.expressions.terms import Term, apply

PRECISIONS = (96, 384, 2048, 16384)


def outcome(formula: Term, point: Point, precisions: tuple[int, ...] = PRECISIONS) -> bool | Term | None:
    """The formula's truth value; or the subterm that leaves it undefined; or None if no precision tells."""
    for bits in precisions:
        with precision(bits):
            try:
                return Evaluation(point, vanishes if bits > PRECISIONS[0] else None).holds(formula)
            except NoValue as error:
                return error.term
            except TooCoarse:
                continue
    return None


def is_integer(value: Term) -> bool:
    """True only if the value, which has no variables, is defined and whole."""
    whole = value if is_whole(value, frozenset()) else apply("floor", value)
    return outcome(apply("eq", whole, value), {}, PRECISIONS[:3]) is True


def enclose(term: Term, point: Point, bits: int = 64) -> Number | None:
    """The value, to about `bits` bits if any precision gives as many. None if it has none that is finite."""
    value = None
    for working in PRECISIONS[:-1]:
        with precision(working + bits - 64):
            try:
                value = Evaluation(point, vanishes if working > PRECISIONS[0] else None).value(term)
            except NoValue:
                return None
            except TooCoarse:
                continue
        if isinstance(value, fmpq) or value.rel_accuracy_bits() >= bits:
            break
    return None if isinstance(value, arb) and not value.is_finite() else value
