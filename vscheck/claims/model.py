"""Where data comes from: the protocol between a claim's observables and the code that produces them."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sympy

from vscheck.claims.errors import InputError

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy
    from numpy.random import Generator

Point = Mapping[str, sympy.Expr]
"""Exact values by name: a setting of the parameters, or a claim's constants."""

Observed = Mapping[str, Any]
"""Observables by name. Each is a number, an array with an axis an index, or a function of index arrays."""

Settings = Sequence[Mapping[str, Any]] | Callable[[Point], Sequence[Mapping[str, Any]]]
"""Parameter values to try, or a function that places them given the claim's constants."""

Strategy = Callable[[Point], "SearchStrategy[Mapping[str, Any]]"]
"""From a claim's constants, a Hypothesis strategy for settings."""

STEPS_A_BLOCK = 1024


def exact(value: Any) -> sympy.Expr:
    """A number as SymPy holds it exactly. A float is read as the decimal that it prints as."""
    try:
        if isinstance(value, str | float | sympy.Float):
            return sympy.Rational(Fraction(str(value)))
        number = sympy.sympify(int(value) if isinstance(value, bool) else value, strict=True)
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(f"{value!r} is not a finite number") from error
    if not isinstance(number, sympy.Expr) or number.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        raise InputError(f"{value!r} is not a finite number")
    return number


def exact_point(setting: Mapping[Any, Any]) -> dict[str, sympy.Expr]:
    return {str(name): exact(value) for name, value in setting.items()}


def grid(**values: Any) -> list[dict[str, Any]]:
    """Every combination of the values: `grid(n=[10, 100], delta=0.1)` is two settings."""
    axes = [
        value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        for value in values.values()
    ]
    return [dict(zip(values, combination, strict=True)) for combination in itertools.product(*axes)]


@dataclass(frozen=True)
class Extremes:
    """A per-example observable of a run, reduced to its least and greatest value in each class.

    `label` names the observable that tells the classes apart, and `classes` gives its value in each.
    """

    label: str
    classes: Sequence[int]
    lowest: Any
    highest: Any


@dataclass(frozen=True)
class Instance:
    """One data set, and the run on it.

    `blocks` yields the run's observables for consecutive ranges of steps, with t as the last axis.
    `data` names the observables whose floats are the data itself and so carry no rounding error.
    `is_realisable` says whether such data can really occur; it is asked before a witness counts.
    """

    values: Observed
    blocks: Iterable[Observed] = ()
    data: frozenset[str] = frozenset()
    is_realisable: Callable[[], bool] | None = None


class Model:
    """A source of instances.

    `draw(rng, ...)` returns observables by name. `iterate(data, ...)` takes what `draw` returned and yields
    the observables at t = 0, 1, … Each gets the parameters that it names, as ints or floats.
    A subclass may override `instances` to share one draw among several runs.
    """

    def __init__(
        self,
        draw: Callable[..., Observed] | None = None,
        settings: Settings = ({},),
        *,
        iterate: Callable[..., Iterable[Observed]] | None = None,
        strategy: Strategy | None = None,
        name: str | None = None,
    ) -> None:
        self.draw, self.iterate, self.settings, self.strategy = draw, iterate, settings, strategy
        self.name: str = name or getattr(draw or iterate, "__name__", type(self).__name__)

    def drawn_from(self, point: Point) -> Point:
        """The parameters that the data depends on. Settings that agree on them share their draws."""
        return point

    def instances(
        self, rng: Generator, points: Sequence[Point], horizons: Sequence[int]
    ) -> Sequence[Instance]:
        """One draw, as an instance for each setting that shares it. Each runs for t = 0 … its horizon."""
        point = points[0]
        values = _call(self.draw, rng, point) if self.draw else {}
        if not isinstance(values, Mapping):
            raise TypeError(f"{self.name} must return a dict of observables, not {type(values).__name__}")
        return [
            Instance(values, self._blocks(values, point, steps) if self.iterate else ()) for steps in horizons
        ]

    def _blocks(self, values: Observed, point: Point, steps: int) -> Iterator[Observed]:
        import numpy as np  # Stating a scalar claim should not pay for NumPy.

        assert self.iterate is not None
        # Copied at once, since an iteration often updates its arrays in place.
        run = (
            {name: np.array(value) for name, value in step.items()}
            for step in itertools.islice(_call(self.iterate, values, point), steps + 1)
        )
        while block := list(itertools.islice(run, STEPS_A_BLOCK)):
            yield {name: np.stack([step[name] for step in block], axis=-1) for name in block[0]}


def _call(function: Callable[..., Any], first: object, point: Point) -> Any:
    wanted = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
    return function(
        first, **{name: plain(value) for name, value in point.items() if takes_all or name in wanted}
    )


@lru_cache(maxsize=4096)
def plain(value: sympy.Expr) -> int | float:
    """An exact value as NumPy can take it: past 2^53 an integer becomes a float, since int64 wraps."""
    return int(value) if value.is_Integer and abs(value) <= 2**53 else float(value)
