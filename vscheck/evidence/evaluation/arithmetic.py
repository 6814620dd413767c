"""Two arithmetics on arrays: floats to find violations, and Arb's balls to confirm them."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import sympy
from flint import arb

from vscheck.expressions.evaluate import TooCoarse, gaussian_tail
from vscheck.expressions.functions import Q

ROUNDING = 1e-9
"""The relative error allowed for in any computed float."""
SHORT_ROUNDING = {4: 1e-4, 2: 2e-2}
"""The same share of the digits, for floats of four and two bytes."""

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
    lift: Callable[[Any, bool], Any]
    """From a model's numbers, and whether they are exact."""
    functions: Mapping[Any, Callable[..., Any]]
    compare: Callable[[str, Any, Any], Any]


def rounding_in(values: Any) -> float:
    """The relative error allowed for in a model's numbers. Whole numbers have none."""
    dtype = np.asarray(values).dtype
    return 0.0 if dtype.kind in "biu" else SHORT_ROUNDING.get(dtype.itemsize, ROUNDING)


def _tail(x: Any) -> Any:
    from scipy.special import ndtr

    return ndtr(-x)


FLOATS = Arithmetic(
    from_ball=lambda ball: np.float64(float(ball)),
    lift=lambda values, _: np.asarray(values, dtype=np.float64),
    functions={
        sympy.Pow: np.power,
        sympy.exp: np.exp,
        sympy.log: np.log,
        sympy.Abs: np.abs,
        sympy.Max: np.maximum,
        sympy.Min: np.minimum,
        sympy.floor: np.floor,
        sympy.ceiling: np.ceil,
        Q: _tail,
    },
    compare=lambda relation, left, right: RELATIONS[relation](left, right),
)


def _each(function: Callable[..., Any], arguments: int = 1) -> Callable[..., Any]:
    lifted = np.frompyfunc(function, arguments, 1)
    return lambda *values: np.asarray(lifted(*values), dtype=object)


def _to_balls(values: Any, exact: bool, underflows: bool = False) -> Any:
    values = np.asarray(values)
    if exact or not (error := rounding_in(values)):
        return _each(arb)(values)
    least = float(np.finfo(values.dtype).tiny) * underflows
    return _each(lambda x: arb(x) if np.isinf(x) else arb(x, abs(x) * error + least))(values)


def _certainly(relation: str, left: Any, right: Any) -> bool:
    # A comparison of balls is false both when it fails and when it is unknown.
    if RELATIONS[relation](left, right):
        return True
    if RELATIONS[OPPOSITE[relation]](left, right):
        return False
    raise TooCoarse


def _power(base: Any, exponent: Any) -> Any:
    if exponent == 2:  # Arb's own power is NaN on a ball around zero.
        return base * base
    return base.sqrt() if exponent == 0.5 else base**exponent


BALLS = Arithmetic(
    from_ball=lambda ball: np.asarray(ball, dtype=object),
    lift=_to_balls,
    functions={
        sympy.Pow: _each(_power, 2),
        sympy.exp: _each(arb.exp),
        sympy.log: _each(arb.log),
        sympy.Abs: _each(abs),
        sympy.Max: _each(arb.max, 2),
        sympy.Min: _each(arb.min, 2),
        sympy.floor: _each(arb.floor),
        sympy.ceiling: _each(arb.ceil),
        Q: _each(gaussian_tail),
    },
    compare=lambda relation, left, right: _each(_certainly, 3)(relation, left, right).astype(bool),
)

BALLS_NEAR_ZERO = replace(BALLS, lift=partial(_to_balls, underflows=True))
"""For where it matters that a model's zero may be a number too small for a float."""
