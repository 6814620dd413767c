"""The part of a run that is kept in memory: the latest block of steps, and a few earlier ones."""

from collections.abc import Collection
from typing import Any

import numpy as np

from vscheck.claims.model import Extremes, Observed


def milestones(horizon: int, doublings: int = 1) -> list[int]:
    """The values that a second time takes: 0, and 1 doubled so many times from each to the next."""
    return [0, *(2**power for power in range(0, max(horizon, 0).bit_length(), doublings))]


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
        self._steps = np.empty(0, dtype=np.int64)
        self._landmarks, self._reach = list(landmarks), 0

    def keep(self, landmarks: Collection[int], reach: int) -> None:
        self._landmarks += landmarks
        self._reach = max(self._reach, reach)

    def extend(self, block: Observed) -> None:
        arrays = {}
        for name, value in block.items():
            if isinstance(value, Extremes):
                self.extremes[name] = value
                value = np.stack([value.lowest, value.highest], axis=1).reshape(2 * len(value.classes), -1)
            arrays[name] = np.asarray(value)
        length = next(iter(arrays.values())).shape[-1]
        steps = np.arange(self.last + 1, self.last + 1 + length)
        if self.values:
            wanted = np.add.outer(self._landmarks, np.arange(-self._reach, self._reach + 1))
            kept = (
                np.isin(self._steps, wanted) | (self._steps >= self.last - 2 * self._reach) | self.keeps_all
            )
            steps = np.concatenate([self._steps[kept], steps])
            arrays = {
                name: np.concatenate([old[..., kept], arrays[name]], -1) for name, old in self.values.items()
            }
        self.values, self._steps, self.last = arrays, steps, self.last + length

    def at(self, name: str, places: list[Any]) -> Any:
        """An observable's values, with the step as the last of its places. NaN at a step that is not kept."""
        array = self.values[name]
        *others, step = places
        if np.ndim(step) == 1 and all(np.shape(other)[-1:] in ((), (1,)) for other in others):
            # The usual case, consecutive steps along the last axis, is a slice and not a gather.
            start, stop = (len(self._steps) - 1 - self.last + int(step[end]) for end in (0, -1))
            if (
                0 <= start <= stop < len(self._steps)
                and self._steps[start] == step[0]
                and stop - start == len(step) - 1
            ):
                return array[
                    (
                        *(other[..., 0] if np.ndim(other) else other for other in others),
                        slice(start, stop + 1),
                    )
                ]
        column = np.minimum(np.searchsorted(self._steps, step), len(self._steps) - 1)
        values, found = array[(*others, column)], self._steps[column] == step
        return values if found.all() else np.where(found, values, np.nan)
