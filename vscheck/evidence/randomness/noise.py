"""Measures the rounding noise in a model's values, by making a draw again with its last digits nudged.

A value that was computed stably moves in its last digits alone, however small it is. One that is left over
from cancellation, such as f(x) − f* after convergence, moves by as much as its own size.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from vscheck.claims.model import Instance
from vscheck.evidence.evaluation.arithmetic import noting_range, rounding_in
from vscheck.evidence.evaluation.frame import NOISE
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.precision import directions, noting_ranks, rounding
from vscheck.evidence.randomness.sources import is_numeric
from vscheck.evidence.randomness.steering import Change, Steering, nudged, scaled, widened

FAR_ABOVE = 1e3
"""How many times the measured noise a violation must be."""
SINGLE_PRECISION = 5e-7
FEW_BITS = 2.0**-20
"""The step by which discrete draws are scaled. Sums of them that cancel exactly still do."""
WIDENED = 10**5  # The most draws that are followed in longer floats, which have no fast linear algebra.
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
        return _finite(np.abs(self.values, dtype=float))


def with_errors(instance: Instance, names: Steps, error: Callable[[Values], Any]) -> Instance:
    """The instance with an error beside each observable's values."""
    values, blocks = dict(instance.values), [dict(block) for block in instance.blocks]
    for name, axis in names.items():
        read = partial(values_of, name)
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


def values_of(name: str, instance: Instance) -> Any:
    blocks = [block[name] for block in instance.blocks if name in block]
    return np.concatenate(blocks, axis=-1) if blocks else np.asarray(instance.values[name])


def _called(error: Callable[..., Any], instance: Instance, name: str, *indices: Any) -> Any:
    def read(other: Instance) -> Any:
        return np.asarray(other.values[name](*indices))

    return error(Values(name, read(instance), None, read))


class Noise:
    """One draw, with two bounds on the noise in its values.

    A violation beyond `at_most` is real. One within `at_least` is rounding. Between them nothing is known,
    as when the model is chaotic, or draws nothing.
    """

    def __init__(self, drawing: Drawing, names: Steps, twins: int = 3) -> None:
        self.drawing, self.names, self.twins = drawing, names, twins
        self._drawn = Steering(drawing.tape)
        self._ranks = set[str]()
        with noting_range() as self._out_of_range, noting_ranks(self._ranks):
            self.instance = drawing.steered(self._drawn)

    def _changed(self, changes: Iterable[Change]) -> Iterator[Instance]:
        for change in changes:
            # The change may be more than the model can take. It then shows nothing.
            with contextlib.suppress(Exception, SystemExit), np.errstate(all="ignore"):
                yield self.drawing.steered(Steering(self.drawing.tape, change))

    @cached_property
    def _finely(self) -> list[Instance]:
        changes = [
            *(nudged(0, seed) for seed in range(self.twins)),
            *[widened] * (self._drawn.continuous <= WIDENED),
        ]
        return list(self._changed(changes if self._drawn.continuous else ()))

    @cached_property
    def _coarsely(self) -> list[Instance]:
        """Evenly spaced, by steps that a model which computes in single precision still feels."""
        steps = range(1, self.twins + 2) if self._drawn.continuous else ()
        return [self.instance, *self._changed(nudged(k * SINGLE_PRECISION, 0) for k in steps)]

    @cached_property
    def _scaled(self) -> list[Instance]:
        """With the discrete draws as floats, times 1 and four factors just below it. Single numbers are left
        alone if the model needs them whole, as it does an index.
        """
        for least_size in (1, 2) if self._drawn.discrete else ():
            twins = self._changed(scaled(1 - k * FEW_BITS, least_size) for k in range(5))
            if len(found := list(twins)) == 5:
                return found
        return []

    @cached_property
    def _directed(self) -> list[list[Instance]]:
        """Rounded up, and rounded down. A twin that draws more or fewer numbers is left out."""
        twins: dict[int, list[Instance]] = {direction: [] for direction in directions()}
        for direction in twins:
            steering, drawn = Steering(self.drawing.tape), self._drawn
            with contextlib.suppress(Exception, SystemExit), np.errstate(all="ignore"), rounding(direction):
                twin = self.drawing.steered(steering)
                if (steering.continuous, steering.discrete) == (drawn.continuous, drawn.discrete):
                    twins[direction] = [twin]
        return list(twins.values())

    def _steady(self, series: Values) -> Any:
        """The error that every draw repeats. One direction alone may only have changed int(0.7·n)."""
        up, down = (_moved(series, twin) for twin in self._directed)
        return FAR_ABOVE * np.minimum(up, down) + 4 * np.maximum(up, down)

    def _measured(self, series: Values) -> Any:
        """0 where no change moves the value."""
        # A whole number that wraps around differs from its twin in floats.
        noise = FAR_ABOVE * _moved(series, [*self._finely, *self._scaled[:1]])
        if not rounding_in(series.values):
            return noise
        uneven = np.maximum(_uneven(series, self._coarsely), _uneven(series, self._scaled[1:]))
        noise = np.maximum(noise, FAR_ABOVE * uneven)
        noise = np.where(noise == 0, FAR_ABOVE / 10 * _moved(series, self._coarsely), noise)
        # A run that has sunk into its noise may come to rest on the same value in every twin.
        sunk = np.max(noise, where=noise >= series.size, initial=0) if series.axis is not None else 0
        return np.where((noise == 0) & (series.size <= sunk), sunk, noise)

    def at_most(self) -> Instance:
        def error(series: Values) -> Any:
            noise, size = self._measured(series), series.size
            # A tiny value that nothing moves may be all that cancellation has left. 1e-20 as such is not,
            # nor is a 0 among labels.
            left_over = rounding_in(series.values) * np.maximum(series.peak(size), 1)
            left_over = np.where(_has_few_bits(size), np.maximum(left_over, FAR_ABOVE * size), left_over)
            are_labels = size.any() and np.all(size == np.round(size))
            is_suspect = (noise == 0) & (size < left_over) & ~_is_short(size) & (not are_labels)
            is_lost = np.isinf(series.values) & bool(self._out_of_range)
            is_lost |= (size == 0) & (
                series.axis is None and "underflow" in self._out_of_range and not are_labels
            )
            is_lost |= bool(self._ranks) and np.all(size == np.round(size))
            known = np.where(is_suspect, left_over, np.maximum(noise, _stalled(series)) + _single(series))
            return np.where(is_lost, np.inf, np.maximum(known, self._steady(series)))

        return with_errors(self.instance, self.names, error)

    def at_least(self) -> Instance:
        def error(series: Values) -> Any:
            noise, share = self._measured(series), rounding_in(series.values)
            # Rounding is small beside the sizes that were computed stably or, with none, beside the draws.
            scale = series.peak(np.where(noise < series.size / FAR_ABOVE, series.size, 0))
            most = FAR_ABOVE * share * np.where(scale > 0, scale, 1)
            # That a run has stalled at its noise is only a guess, which is taken where the run is near 0.
            guess = np.minimum(_stalled(series), share)
            return np.where(noise == 0, guess, np.minimum(noise, most)) + _single(series)

        return with_errors(self.instance, self.names, error)


def _finite(sizes: Any) -> Any:
    """With 0 in place of infinity and NaN."""
    return np.where(sizes < np.inf, sizes, 0.0)


def _moved(series: Values, twins: Sequence[Instance]) -> Any:
    """How far each value is from its twins. A twin whose run stops earlier says nothing of later steps."""
    values, moved = series.values, np.zeros(series.values.shape)
    for twin in twins:
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            other = series.read(twin)
            both: Any = (*(slice(min(pair)) for pair in zip(values.shape, other.shape, strict=True)), ...)
            apart = np.abs(values[both].astype(float) - other[both].astype(float))
            moved[both] = np.maximum(moved[both], _finite(apart))
    return moved


def _uneven(series: Values, twins: Sequence[Instance]) -> Any:
    """The second differences along twins that are evenly spaced. Only rounding makes them large."""
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        values = np.array([series.read(twin) for twin in twins], dtype=float)
        return _finite(np.abs(np.diff(values, 2, axis=0)).max(axis=0)).reshape(series.size.shape)
    return 0.0


def _stalled(series: Values) -> Any:
    """The noise of a run that falls to almost nothing, and then stops falling or drops to zero."""
    if series.axis is None or not rounding_in(series.values):
        return 0.0
    size, floor = series.size, DECAYED * series.peak(series.size)
    following = np.delete(np.append(size, size.take([-1], series.axis) / 2, series.axis), 0, series.axis)
    stalls = (size <= floor) & ((following >= size) | (following == 0))
    return np.minimum(FAR_ABOVE * size.max(where=stalls, initial=0), 10 * floor)


def _single(series: Values) -> Any:
    """The last digits of a fraction that single precision holds exactly, as it may have computed it."""
    with np.errstate(all="ignore"):
        size = series.size
        return 2 * SINGLE_PRECISION * size * ((size == size.astype(np.float32)) & (size != np.round(size)))


def _has_few_bits(size: Any) -> Any:
    """Whether each is small, and a few units in the last place of some larger number."""
    return (size < 1e-4) & (np.frexp(size)[0] * 1024 % 1 == 0)


def _is_short(size: Any) -> Any:
    """Whether each is a number of a few digits, and not zero."""
    with np.errstate(all="ignore"):
        digits = size / 10.0 ** (np.floor(np.log10(size)) - 3)
        return np.abs(digits - np.round(digits)) < 1e-9
