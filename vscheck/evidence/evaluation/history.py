"""The part of a run that is kept in memory: the latest block of steps, and a few earlier ones."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from vscheck.claims.model import Extremes, Observed


def milestones(horizon: int, doublings: int = 1) -> list[int]:
    """The values that a second time takes: 0, and 1 doubled so many times from each to the next."""
    return [0, *(2**power for power in range(0, max(horizon, 0).bit_length(), doublings))]


@lru_cache(maxsize=1024)
def _interned(names: frozenset[str]) -> frozenset[str]:
    """Caches that are keyed by these names then need not compare them."""
    return names


class _Growing:
    """An array that grows along its last axis, without being copied each time."""

    def __init__(self, array: Any) -> None:
        self.array = self._room = array

    def append(self, new: Any) -> None:
        old, room = self.array, self._room
        count = old.shape[-1] + new.shape[-1]
        if count > room.shape[-1] or new.shape[:-1] != old.shape[:-1] or new.dtype != old.dtype:
            spare = np.zeros((*old.shape[:-1], old.shape[-1] // 2), dtype=old.dtype)
            self._room = np.concatenate([old, new, spare], axis=-1)
        else:
            room[..., old.shape[-1] : count] = new
        self.array = self._room[..., :count]


@dataclass(frozen=True)
class Window:
    """The latest steps of a run as one table of floats, with a column for each step from `first`."""

    STEPS: ClassVar[int] = 0
    """The row that holds the steps themselves."""
    first: int
    table: Any
    rows: dict[str, Any]
    """Each observable's rows, by its other indices. They are the same in all windows of a run."""


class History:
    """Of earlier blocks it keeps the steps within `reach` of a landmark or of the current block.

    With `last` it holds nothing, and stands for a run whose observables need no blocks.
    """

    def __init__(self, landmarks: Collection[int] = (), last: int = -1) -> None:
        self.values: dict[str, Any] = {}
        self.extremes: dict[str, Extremes] = {}
        self.last = last
        self.keeps_all = False
        self.ended = False
        """Whether the run has no step after `last`, and so was not merely cut off at the horizon."""
        self._kept: dict[str, tuple[_Growing, _Growing]] = {}
        """Each observable's steps, and its values."""
        self._landmarks, self._reach = list(landmarks), 0
        self._most: dict[str, float] = {}
        self._names: tuple[Observed | None, frozenset[str]] = None, frozenset()
        self._block = 0
        self._window: Window | None = None

    def names_with(self, values: Observed) -> frozenset[str]:
        """The names of its observables, and of these."""
        if self._names[0] is not values:
            self._names = values, _interned(frozenset((*values, *self.values)))
        return self._names[1]

    def keep(self, landmarks: Collection[int], reach: int) -> None:
        self._landmarks += landmarks
        self._reach = max(self._reach, reach)

    def keep_whole(self, names: Collection[str], most: float = math.inf) -> None:
        """Drop no further step of these observables, until one has had so many numbers."""
        self._most |= {name: max(self._most.get(name, 0), most) for name in names}

    def width(self, names: Collection[str]) -> int:
        """The most numbers that one of these observables has at a step."""
        return max([1, *(math.prod(self.values[name].shape[:-1]) for name in names if name in self.values)])

    def is_about_to_drop(self, names: Collection[str]) -> bool:
        """Whether the next block will take the place of earlier steps, for any of these observables."""
        return not self.keeps_all and any(
            self.width([name]) * (self.last + 1) > self._most.get(name, 0)
            for name in names
            if name in self.values
        )

    def extend(self, block: Observed) -> None:
        arrays = {}
        for name, value in block.items():
            if isinstance(value, Extremes):
                self.extremes[name] = value
                value = np.stack([value.lowest, value.highest], axis=1).reshape(2 * len(value.classes), -1)
            arrays[name] = np.asarray(value)
        length = next(iter(arrays.values())).shape[-1]
        new = np.arange(self.last + 1, self.last + 1 + length)
        if not self.values:
            self._names = None, frozenset()
            self._kept = {name: (_Growing(new), _Growing(array)) for name, array in arrays.items()}
        else:
            for name, (steps, values) in self._kept.items():
                if self.is_about_to_drop([name]):
                    columns = self._still_wanted(steps.array)
                    steps, values = (_Growing(each.array[..., columns]) for each in (steps, values))
                    self._kept[name] = steps, values
                steps.append(new)
                values.append(arrays[name])
        self.values = {name: values.array for name, (_, values) in self._kept.items()}
        self.last, self._block, self._window = self.last + length, length, None

    def window(self) -> Window:
        """The latest block, and the steps before it that are within reach of a clause."""
        if self._window is None:
            steps = np.arange(max(self.last + 1 - self._block - 2 * self._reach, 0), self.last + 1)
            pieces, rows, count = [steps[None]], {}, 1
            for name, values in self.values.items():
                pieces.append(self.at(name, [..., steps]).reshape(-1, len(steps)))
                rows[name] = np.arange(count, count := count + len(pieces[-1])).reshape(values.shape[:-1])
            self._window = Window(int(steps[0]), np.concatenate(pieces, dtype=float), rows)
        return self._window

    def _still_wanted(self, steps: Any) -> Any:
        """The places among the steps of those that a clause can still read."""
        near = np.add.outer(
            [*self._landmarks, self.last - self._reach], np.arange(-self._reach, self._reach + 1)
        )
        columns = np.minimum(steps.searchsorted(near), len(steps) - 1)
        return np.unique(columns[steps[columns] == near])

    def at(self, name: str, places: list[Any]) -> Any:
        """An observable's values, with the step as the last of its places. NaN at a step that is not kept."""
        array = self.values[name]
        *others, step = places
        steps = self._kept[name][0].array
        if getattr(step, "ndim", 0) == 1:
            # The usual case, consecutive steps along the last axis, is a slice and not a gather.
            start = len(steps) - 1 - self.last + int(step[0])
            kept = slice(start, start + len(step))
            if start >= 0 and steps[kept].tobytes() == step.tobytes() and (rows := _rows(others)) is not None:
                return array[(*rows, kept)]
        elif np.ndim(step) == 0 and 0 <= (one := int(step)) < len(steps) and steps[one] == step:
            return array[(*others, one)]
        column = np.minimum(steps.searchsorted(step), len(steps) - 1)
        values, missing = array[(*others, column)], steps[column] != step
        return np.where(missing, np.nan, values) if np.count_nonzero(missing) else values


def _rows(places: list[Any]) -> list[Any] | None:
    """The places without the axis of the steps, unless one of them varies along it."""
    rows = []
    for place in places:
        shape = getattr(place, "shape", ())
        if shape and shape[-1] != 1:
            return None
        rows.append(place[..., 0] if shape else place)
    return rows
