"""Three arithmetics on arrays: plain floats, floats that carry a bound on their error, and Arb's balls.

Plain floats find the close calls, the error bounds say which of those floats can decide, and balls take the
rest and confirm each witness.
"""

import contextlib
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy
from flint import arb, fmpq

from vscheck.expressions.elementary import ELEMENTARY, gaussian_tail
from vscheck.expressions.evaluate import TooCoarse, fraction, whole_power
from vscheck.expressions.functions import Q

ROUNDING = 1e-9
"""The relative error allowed for in any float that a model computed."""
SHORT_ROUNDING = {4: 1e-4, 2: 2e-2}
"""The same share of the digits, for floats of four and two bytes."""
LAST_DIGITS = 1e-15
"""The relative error of one of our own operations, with room for a long sum."""
TINY = float(np.finfo(np.float64).tiny)
RECIPROCAL = "reciprocal"

_WAVES = {sympy.sin: "sin", sympy.cos: "cos"}
_RISING = {sympy.atan: "atan", sympy.sinh: "sinh", sympy.tanh: "tanh"}
_NAMED = {**_WAVES, **_RISING, sympy.cosh: "cosh"}
"""Functions that NumPy and Arb know by one name."""

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@dataclass(frozen=True, eq=False)
class Arithmetic:
    from_ball: Callable[[Any], Any]
    lift: Callable[[Any, Any], Any]
    """From numbers, and how far each may be off."""
    functions: Mapping[Any, Callable[..., Any]]
    compare: Callable[[str, Any, Any], Any]


def rounding_in(values: Any) -> float:
    """The relative error allowed for in a model's numbers. Whole numbers have none."""
    dtype = np.asarray(values).dtype
    return 0.0 if dtype.kind in "biu" else SHORT_ROUNDING.get(dtype.itemsize, ROUNDING)


def spread(values: Any, shape: tuple[int, ...]) -> Any:
    """`np.broadcast_to`, which takes as long as ten small operations, and is seldom needed."""
    if isinstance(values, np.ndarray) and values.shape == shape:
        return values
    if not shape and not np.ndim(values):
        return np.asarray(values)
    return np.full(shape, values) if math.prod(shape) <= 1024 else np.broadcast_to(values, shape)


def has_nan(values: Any) -> bool:
    return bool(np.count_nonzero(values != values) if values.shape else values != values)


def noting_in(notes: set[str]) -> np.errstate:
    """Within it, the set gets "overflow", "underflow" or "divide by zero" when a float meets one."""
    return np.errstate(all="call", invalid="ignore", call=lambda kind, _: notes.add(kind))


@contextlib.contextmanager
def noting_range() -> Iterator[set[str]]:
    """The same for a new set, which it yields."""
    with noting_in(notes := set[str]()):
        yield notes


def _tail(x: Any) -> Any:
    from scipy.special import ndtr

    return ndtr(-x)


def _in_numpy(name: str) -> Callable[[Any], Any]:
    function: Callable[[Any], Any] = getattr(np, name.replace("atan", "arctan"))
    return function


def _factorial(n: Any) -> Any:
    from scipy.special import gamma

    return gamma(np.where(n > -0.5, _count(n), np.nan) + 1)


def _binomial(n: Any, k: Any) -> Any:
    from scipy.special import binom

    n, k = np.where(n > -0.5, _count(n), np.nan), _count(k)
    return np.where((k < 0) | (k > n), 0 * n, np.rint(binom(n, k)))


def _count(x: Any) -> Any:
    """The whole number that a float stands for, or NaN."""
    return np.where(np.abs(x - np.rint(x)) <= 10 * LAST_DIGITS * np.abs(x), np.rint(x), np.nan)


FLOATS = Arithmetic(
    from_ball=lambda ball: np.float64(float(ball)),
    lift=lambda values, _: np.asarray(values, dtype=np.float64),
    functions={
        sympy.Add: operator.add,
        sympy.Mul: operator.mul,
        RECIPROCAL: lambda x: 1 / x,
        sympy.Pow: np.power,
        sympy.exp: np.exp,
        sympy.log: np.log,
        sympy.Abs: np.abs,
        sympy.Max: np.maximum,
        sympy.Min: np.minimum,
        sympy.floor: np.floor,
        sympy.ceiling: np.ceil,
        Q: _tail,
        sympy.tan: np.tan,
        sympy.factorial: _factorial,
        sympy.binomial: _binomial,
        **{function: _in_numpy(name) for function, name in _NAMED.items()},
    },
    compare=lambda relation, left, right: RELATIONS[relation](left, right),
)


def _bounded(values: Any, error: Any) -> Any:
    """A float and its error as one complex number, so that NumPy's sums and selections carry both."""
    values = np.asarray(values, dtype=np.float64)[()]  # Operators are far quicker on a scalar.
    error = error + LAST_DIGITS * abs(values)
    if not error.shape:
        return np.complex128(values, error if error == error else np.inf)
    both = np.empty(error.shape, dtype=np.complex128)
    both.real, both.imag = values, np.fmin(error, np.inf)  # A NaN becomes infinite.
    return both


def _bounded_number(ball: arb) -> Any:
    value = float(ball)
    return _bounded(value, float(ball.rad()) + TINY * (abs(value) < TINY and not ball.is_zero()))


def _underflow(result: Any, is_nonzero: Any) -> Any:
    return TINY * ((np.abs(result) < TINY) & is_nonzero)


def _bounded_product(x: Any, y: Any) -> Any:
    product = x.real * y.real
    error = abs(x.real) * y.imag + (abs(y.real) + y.imag) * x.imag
    if np.count_nonzero(abs(product) < TINY):
        error = error + _underflow(product, (x != 0) & (y != 0))
    return _bounded(product, error)


def _bounded_reciprocal(x: Any) -> Any:
    size = np.abs(x.real)
    return _bounded(1 / x.real, x.imag / size / np.maximum(size - x.imag, 0))


def _bounded_power(base: Any, exponent: Any) -> Any:
    value, size = np.power(base.real, exponent.real), np.abs(base.real)
    ends = [np.power(end, exponent.real) for end in (np.maximum(size - base.imag, 0), size + base.imag)]
    error = np.maximum(*(np.abs(end - np.abs(value)) for end in ends))
    growth = np.expm1(exponent.imag * np.abs(np.log(np.where(size > 0, size, 1))))
    return _bounded(value, error + (np.abs(value) + error) * growth + _underflow(value, base != 0))


def _monotone(function: Callable[[Any], Any], is_positive: bool = False) -> Callable[[Any], Any]:
    def bounded(x: Any) -> Any:
        value = function(x.real)
        error = np.maximum(*(np.abs(function(end) - value) for end in (x.real - x.imag, x.real + x.imag)))
        return _bounded(value, error + _underflow(value, is_positive))

    return bounded


def _wave(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: _bounded(function(x.real), x.imag)


def _bounded_tangent(x: Any) -> Any:
    return _bounded_product(_wave(np.sin)(x), _bounded_reciprocal(_wave(np.cos)(x)))


def _counting(function: Callable[..., Any]) -> Callable[..., Any]:
    def bounded(*counts: Any) -> Any:
        value, doubt = function(*(x.real for x in counts)), sum(x.imag for x in counts)
        # SciPy takes large binomials through logarithms, which costs digits as n grows.
        error = np.abs(value) * LAST_DIGITS * 100 * (1 + counts[0].real)
        return _bounded(value, np.where(doubt < 0.5, error, np.inf))

    return bounded


def _extreme(pick: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def bounded(x: Any, y: Any) -> Any:
        value = pick(x.real, y.real)
        ends = (pick(x.real + way * x.imag, y.real + way * y.imag) for way in (-1, 1))
        return _bounded(value, np.maximum(*(np.abs(end - value) for end in ends)))

    return bounded


BOUNDED = Arithmetic(
    from_ball=_bounded_number,
    lift=_bounded,
    functions={
        sympy.Add: operator.add,
        sympy.Mul: _bounded_product,
        RECIPROCAL: _bounded_reciprocal,
        sympy.Pow: _bounded_power,
        sympy.exp: _monotone(np.exp, is_positive=True),
        sympy.log: _monotone(np.log),
        sympy.Abs: lambda x: _bounded(np.abs(x.real), x.imag),
        sympy.Max: _extreme(np.maximum),
        sympy.Min: _extreme(np.minimum),
        sympy.floor: _monotone(np.floor),
        sympy.ceiling: _monotone(np.ceil),
        Q: _monotone(_tail, is_positive=True),
        sympy.tan: _bounded_tangent,
        sympy.factorial: _counting(_factorial),
        sympy.binomial: _counting(_binomial),
        **{function: _wave(_in_numpy(name)) for function, name in _WAVES.items()},
        **{function: _monotone(_in_numpy(name)) for function, name in _RISING.items()},
        sympy.cosh: _monotone(np.cosh),  # It is convex, so it moves most at an end.
    },
    compare=lambda relation, left, right: RELATIONS[relation](left.real, right.real),
)


def _each(function: Callable[..., Any], arguments: int = 1) -> Callable[..., Any]:
    lifted = np.frompyfunc(function, arguments, 1)
    return lambda *values: np.asarray(lifted(*values), dtype=object)


def _ball(value: Any, error: Any) -> arb:
    if error == np.inf:
        return arb(0, error)
    return arb(value, float(error)) if error and -np.inf < value < np.inf else arb(value)


def _balls(values: Any, error: Any) -> Any:
    is_exact = isinstance(error, int) and not error
    return _each(arb)(np.asarray(values)) if is_exact else _each(_ball, 2)(np.asarray(values), error)


def _certainly(relation: str, left: Any, right: Any) -> bool:
    # A comparison of balls is false both when it fails and when it is unknown.
    if RELATIONS[relation](left, right):
        return True
    if RELATIONS[OPPOSITE[relation]](left, right):
        return False
    raise TooCoarse


def _power(base: arb, exponent: arb) -> Any:
    if exponent.is_integer() and abs(exponent) < 2**64:
        return arb(whole_power(base, int(fraction(exponent))))
    if exponent > 0 and base.contains(0) and base.mid() >= 0:  # Only its error reaches below zero.
        return (base.abs_upper() ** exponent).union(arb(0))
    return base**exponent


def _counted(op: str, *balls: arb) -> arb:
    """A factorial or a binomial, at the one whole number in each ball."""
    counts = [ball.unique_fmpz() if abs(ball) < 1e18 else None for ball in balls]
    if None in counts or balls[0] < 0:
        return arb.nan()
    return arb(ELEMENTARY[op].value(*map(fmpq, counts)))


BALLS = Arithmetic(
    from_ball=lambda ball: np.asarray(ball, dtype=object),
    lift=_balls,
    functions={
        sympy.Add: operator.add,
        sympy.Mul: operator.mul,
        RECIPROCAL: lambda x: 1 / x,
        sympy.Pow: _each(_power, 2),
        sympy.exp: _each(arb.exp),
        sympy.log: _each(arb.log),
        sympy.Abs: _each(abs),
        sympy.Max: _each(arb.max, 2),
        sympy.Min: _each(arb.min, 2),
        sympy.floor: _each(arb.floor),
        sympy.ceiling: _each(arb.ceil),
        Q: _each(gaussian_tail),
        sympy.tan: _each(arb.tan),
        sympy.factorial: _each(partial(_counted, "factorial")),
        sympy.binomial: _each(partial(_counted, "binomial"), 2),
        **{function: _each(getattr(arb, name)) for function, name in _NAMED.items()},
    },
    compare=lambda relation, left, right: _each(_certainly, 3)(relation, left, right).astype(bool),
)
