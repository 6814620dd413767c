"""What an expression is evaluated on, and how an observable is read from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sympy import Expr

from vscheck.claims.model import Extremes, Instance
from vscheck.evidence.evaluation.arithmetic import (
    BOUNDED,
    FLOATS,
    ROUNDING,
    Arithmetic,
    rounding_in,
)
from vscheck.evidence.evaluation.history import History
from vscheck.evidence.evaluation.parameters import Misshapen, Missing, Parameters, Unevaluable
from vscheck.expressions.language import (
    Index,
    Observable,
)

Axes = Mapping[Index, Any]
Compiled = Callable[["Frame", Axes], Any]
FEW = 8  # So few values of an index recur from draw to draw, and their places are remembered.
NOISE = "±"
"""Before an observable's name, this names the measured noise in each of its values."""


@dataclass
class Frame:
    """What an expression is evaluated on: one instance, and as much of its run as is at hand."""

    parameters: Parameters
    instance: Instance
    history: History = field(default_factory=History)
    arithmetic: Arithmetic = FLOATS
    on_extremes: Extremes | None = None
    """If set, example indices range over each class's least and greatest example, in that order."""
    allowance: float = np.inf
    """How many more terms may be summed."""
    shared: dict[Any, Any] = field(default_factory=dict)
    """Findings that all runs on one draw can use."""
    leeway: float = 1
    """The share of their allowance for rounding that the model's floats get. At 0 they count as exact."""
    in_condition: bool = False
    out_of_range: set[str] = field(default_factory=set)
    """Not empty once a float has overflowed or underflowed on the way to a value that is still in use."""
    iterates: dict[Any, list[Any]] = field(default_factory=dict)
    """The values so far of each recurrence."""
    marks: dict[Any, Any] | None = None
    """If set, running sums leave here what spares them a fresh start at the next block."""
    estimate: Callable[[Expr, Axes], Any] | None = None
    """Gives an E, Var or P its value and error, if this is one of many draws."""

    def but(self, **changes: Any) -> Frame:
        """`dataclasses.replace`, at a tenth of its cost."""
        other = object.__new__(Frame)
        other.__dict__ = self.__dict__ | changes
        return other

    @property
    def supplied(self) -> frozenset[str]:
        return self.history.names_with(self.instance.values)

    def range_of(self, index: Index) -> Any:
        if index.role == "choice":
            return np.array(index.choices)
        if self.on_extremes:
            return np.arange(2 * len(self.on_extremes.classes))
        return np.arange(self.parameters.whole(index.size))

    def recorded_steps(self, observable: Observable) -> int | None:
        """The length of an observable's trajectory, if the model returned it whole."""
        values = self.instance.values.get(observable.name)
        if self.history.values or values is None or callable(values):
            return None
        lengths = zip(observable.indices, np.shape(values), strict=False)
        return min((length for index, length in lengths if index.counts_steps), default=None)

    def rounding(self, observable: Observable) -> float:
        """The relative error allowed for in an observable."""
        values = self.history.values.get(observable.name, self.instance.values.get(observable.name))
        return ROUNDING if values is None or callable(values) else rounding_in(values)

    def read(self, observable: Observable, indices: list[Any]) -> Any:
        name = observable.name
        places = indices
        for axis in _axes_of_choices(observable):
            places = [*places[:axis], place_of(observable.indices[axis], indices[axis]), *places[axis + 1 :]]
        if self.on_extremes and name == self.on_extremes.label:
            values = np.array(self.on_extremes.classes).repeat(2)[places[0]]
        elif name in self.history.extremes and not self.on_extremes:
            raise Unevaluable(f"the run keeps only each class's extremes of '{name}'")
        elif name in self.history.values:
            self._require_shape(observable, self.history.values[name], at_each_step=True)
            values = self._supplied(name, observable, places, indices)
        elif name in self.instance.values:
            values = self._supplied(name, observable, places, indices)
        else:
            offered = ", ".join(sorted(each for each in self.supplied if each[:1] != NOISE)) or "nothing"
            source = "`iterate` or `draw`" if any(i.counts_steps for i in observable.indices) else "the model"
            raise Missing(f"{source} does not supply the observable '{name}' (it supplies {offered})")
        if self.arithmetic is FLOATS or not self.leeway or name in self.instance.data:
            return self.arithmetic.lift(values, 0)
        rounding, size = rounding_in(values), np.abs(np.asarray(values, float))
        error = self.leeway * rounding * np.where(size < np.inf, size, 0)
        if self.in_condition:  # Labels are often floats.
            error = np.where(np.mod(values, 1, dtype=float) == 0, 0, error)
        if self.arithmetic is BOUNDED and rounding:  # A model's 0 may be too small for a float.
            error = error + 1e3 * _least_float(np.asarray(values).dtype)
        if NOISE + name in self.supplied:
            error = error + self._supplied(NOISE + name, observable, places, indices)
        return self.arithmetic.lift(values, error)

    def _supplied(self, name: str, observable: Observable, places: list[Any], indices: list[Any]) -> Any:
        """An array is read at the places of the indices' values, and a function gets the values."""
        if name in self.history.values:
            return self.history.at(name, [places[axis] for axis in _step_last(observable)])
        supplied = self.instance.values[name]
        if callable(supplied):
            return supplied(*indices)
        array = np.asarray(supplied)
        self._require_shape(observable, array, at_each_step=False)
        if None not in self.parameters.shape(observable):
            return array[tuple(places)]
        inside, places = clipped(places, dict(enumerate(array.shape)))
        return array[tuple(places)] if np.all(inside) else np.where(inside, array[tuple(places)], np.nan)

    def _require_shape(self, observable: Observable, array: Any, at_each_step: bool) -> None:
        name, shape = observable.name, array.shape
        if (key := (observable, shape, array.dtype, at_each_step)) in self.parameters.fitting:
            return
        if array.dtype.kind not in "biuf":
            raise Misshapen(
                f"the observable '{name}' is not made of real numbers: {array.tolist()!r:.60}. "
                "Return a number, an array or a function"
            )
        wanted = self.parameters.shape(observable)
        if at_each_step:
            if None not in wanted:
                raise Misshapen(f"`iterate` yields '{name}', which was declared without the step t")
            shape, wanted = shape[:-1], tuple(length for length in wanted if length is not None)
        if name in self.history.extremes:
            return
        if len(shape) != len(wanted) or any(w not in (None, s) for w, s in zip(wanted, shape, strict=True)):
            text = str(wanted).replace("None", "steps")
            raise Misshapen(f"the observable '{name}' has shape {shape}, not {text}")
        self.parameters.fitting.add(key)


def clipped(places: list[Any], sizes: Mapping[int, int]) -> tuple[Any, list[Any]]:
    """Where the places are in range, and places that are safe to look up. NumPy would read −1 as the last."""
    inside, places = True, list(places)
    for axis, size in sizes.items():
        inside = inside & (places[axis] >= 0) & (places[axis] < size)
        places[axis] = np.minimum(np.maximum(places[axis], 0), size - 1)
    return inside, places


def place_of(index: Index, values: Any) -> Any:
    """Where a value of the index stands in an array."""
    if index.role != "choice":
        return values
    if isinstance(values, int) and values in index.choices:
        return index.choices.index(values)
    values = np.asarray(values)
    if values.size <= FEW and values.dtype == np.int64:
        return _few_places(index.choices, values.tobytes(), values.shape).copy()
    return _places(index.choices, values)


@lru_cache(maxsize=1024)
def _few_places(choices: tuple[int, ...], values: bytes, shape: tuple[int, ...]) -> Any:
    return _places(choices, np.frombuffer(values, np.int64).reshape(shape))


def _places(among: tuple[int, ...], values: Any) -> Any:
    choices, order = _sorted_choices(among)
    places = order.take(choices.searchsorted(values, sorter=order), mode="clip")
    if np.count_nonzero(choices[places] != values):
        raise Unevaluable(f"an index takes a value outside {among}")
    return places


@cache
def _least_float(dtype: Any) -> float:
    return float(np.finfo(dtype).tiny)


@cache
def _sorted_choices(choices: tuple[int, ...]) -> tuple[Any, Any]:
    return np.array(choices), np.argsort(choices)


@cache
def _axes_of_choices(observable: Observable) -> list[int]:
    return [axis for axis, index in enumerate(observable.indices) if index.role == "choice"]


@cache
def _step_last(observable: Observable) -> list[int]:
    return sorted(range(len(observable.indices)), key=lambda axis: observable.indices[axis].counts_steps)
