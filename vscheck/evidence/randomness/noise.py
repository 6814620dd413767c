"""Measures the rounding noise in a model's values, by making a draw again with its last digits nudged.

A value that was computed stably moves in its last digits alone, however small it is. One that is left over
from cancellation, such as f(x) − f* after convergence, moves by as much as its own size.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from vscheck.claims.model import Instance
from vscheck.evidence.evaluation.arithmetic import rounding_in
from vscheck.evidence.evaluation.interpreter import NOISE
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.sources import is_numeric
from vscheck.evidence.randomness.steering import Steering

FAR_ABOVE = 1e3
"""How many times the measured noise a violation must be."""
SINGLE_PRECISION = 5e-7
"""The nudge for values that the finest one does not move, since the model may round its draws."""
DECAYED = 1e-12
"""Of its earlier size. A run that stops falling below this has reached its noise."""

Steps = Mapping[str, int | None]
"""The observables to measure, each with the axis of its steps if it is drawn as a whole trajectory."""


@dataclass(frozen=True)
class Values:
    """One observable's values in an instance, with the axis of the steps if it has one."""

    name: str
    values: Any
    axis: int | None
    read: Callable[[Instance], Any]
    """Gives the same values of another instance."""

    def peak(self, sizes: Any) -> Any:
        """The greatest of the sizes up to each step."""
        if self.axis is None:
            return sizes
        others = tuple(k for k in range(sizes.ndim) if k != self.axis)
        return np.maximum.accumulate(sizes.max(axis=others, keepdims=True, initial=0), axis=self.axis)

    @cached_property
    def size(self) -> Any:
        return np.nan_to_num(np.abs(self.values, dtype=float), posinf=0)


def with_errors(instance: Instance, names: Steps, error: Callable[[Values], Any]) -> Instance:
    """The instance with an error beside each observable's values."""
    values, blocks = dict(instance.values), [dict(block) for block in instance.blocks]
    for name, axis in names.items():
        read = partial(_read, name)
        if name in instance.data:
            continue
        if blocks and is_numeric(blocks[0].get(name)):
            run = read(instance)
            errors = error(Values(name, run, run.ndim - 1, read))
            ends = np.cumsum([np.shape(block[name])[-1] for block in blocks])
            for block, piece in zip(blocks, np.split(errors, ends[:-1], axis=-1), strict=True):
                block[NOISE + name] = piece
        elif callable(values.get(name)):
            values[NOISE + name] = partial(_called, error, instance, name)
        elif is_numeric(values.get(name)):
            whole = read(instance)
            values[NOISE + name] = error(
                Values(name, whole, axis if (axis or 0) < whole.ndim else None, read)
            )
    return replace(instance, values=values, blocks=blocks)


def _read(name: str, instance: Instance) -> Any:
    blocks = [block[name] for block in instance.blocks if name in block]
    return np.concatenate(blocks, axis=-1) if blocks else np.asarray(instance.values[name])


def _called(error: Callable[..., Any], instance: Instance, name: str, *indices: Any) -> Any:
    def read(other: Instance) -> Any:
        return np.asarray(other.values[name](*indices))

    return error(Values(name, read(instance), None, read))


class Noise:
    """One draw, with two bounds on the noise in its values.

    A violation beyond `at_most` is real. One within `at_least` is rounding. Between them nothing is known,
    as when the model is chaotic, or has no floats among its random numbers.
    """

    def __init__(self, drawing: Drawing, names: Steps, twins: int = 3) -> None:
        self.drawing, self.names, self.twins = drawing, names, twins
        steering = Steering(drawing.tape)
        self.instance = drawing.steered(steering)
        self._has_floats = steering.floats > 0

    def _nudged(self, size: float, count: int) -> Iterator[Instance]:
        for seed in range(count if self._has_floats else 0):
            with contextlib.suppress(Exception, SystemExit):  # The nudge took the model off an edge.
                yield self.drawing.steered(Steering(self.drawing.tape, size, seed))

    @cached_property
    def _finely(self) -> list[Instance]:
        return list(self._nudged(0, self.twins))

    @cached_property
    def _coarsely(self) -> list[Instance]:
        return list(self._nudged(SINGLE_PRECISION, self.twins - 1))

    def _measured(self, series: Values) -> Any:
        """0 where no nudge moves the value."""
        noise = FAR_ABOVE * _moved(series, self._finely)
        if rounding_in(series.values) and np.any((noise == 0) & (series.size > 0)):
            coarse = FAR_ABOVE / 10 * _moved(series, self._coarsely)
            noise = np.where(noise == 0, coarse, noise)
        return noise

    def at_most(self) -> Instance:
        def error(series: Values) -> Any:
            noise, share = self._measured(series), rounding_in(series.values)
            # A tiny value that nothing moves may be all that cancellation has left. 1e-20 as such is not.
            left_over = share * np.maximum(series.peak(series.size), 1)
            is_suspect = (noise == 0) & (series.size < left_over) & ~_is_short(series.size)
            return np.where(is_suspect, left_over, np.maximum(noise, (noise == 0) * _stalled(series)))

        return with_errors(self.instance, self.names, error)

    def at_least(self) -> Instance:
        def error(series: Values) -> Any:
            noise = self._measured(series)
            # Rounding is small beside the sizes that were computed stably or, with none, beside the draws.
            scale = series.peak(np.where(noise < series.size / FAR_ABOVE, series.size, 0))
            most = FAR_ABOVE * rounding_in(series.values) * np.where(scale > 0, scale, 1)
            return np.where(noise == 0, _stalled(series), np.minimum(noise, most))

        return with_errors(self.instance, self.names, error)


def _moved(series: Values, twins: Sequence[Instance]) -> Any:
    """How far each value is from its twins. A twin whose run stops earlier says nothing of later steps."""
    values, moved = series.values, np.zeros(series.values.shape)
    for twin in twins:
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            other = series.read(twin)
            both: Any = (*(slice(min(pair)) for pair in zip(values.shape, other.shape, strict=True)), ...)
            apart = np.abs(np.subtract(values[both], other[both], dtype=float))
            moved[both] = np.maximum(moved[both], np.nan_to_num(apart, posinf=0))
    return moved


def _stalled(series: Values) -> Any:
    """The noise of a run that falls to almost nothing, and then stops falling or drops to zero."""
    if series.axis is None or not rounding_in(series.values):
        return 0.0
    size, floor = series.size, DECAYED * series.peak(series.size)
    following = np.delete(np.append(size, size.take([-1], series.axis) / 2, series.axis), 0, series.axis)
    stalls = (size <= floor) & ((following >= size) | (following == 0))
    return np.minimum(FAR_ABOVE * size.max(where=stalls, initial=0), 10 * floor)


def _is_short(size: Any) -> Any:
    """Whether each is a number of a few digits, and not zero."""
    with np.errstate(all="ignore"):
        digits = size / 10.0 ** (np.floor(np.log10(size)) - 3)
        return np.abs(digits - np.round(digits)) < 1e-9
