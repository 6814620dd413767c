"""The place at which a clause is tightest, and how it fares there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vscheck.claims.model import Extremes
from vscheck.evidence.evaluation.arithmetic import TINY, spread
from vscheck.evidence.evaluation.clauses import Clause
from vscheck.evidence.evaluation.close_calls import State
from vscheck.expressions.language import Index

NOISE_FLOOR = (
    1e-13  # Where noise is not measured, a quantity that decays is trusted to this share of its start.
)
UNDERFLOWS = 1e-150  # The square of a smaller number loses digits, and so may a norm.
KEPT = 2**14  # The most places of a table that are held in memory unread.

Ranges = Mapping[Index, Any]


@dataclass(slots=True)
class Outcome:
    state: State
    slack: float
    value: float
    bound: float
    clause: Clause
    at: Mapping[Index, int]
    extremes: Extremes | None = None
    """Set if the examples in `at` are class extremes."""
    start: Mapping[str, int] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return max(abs(self.value), abs(self.bound))

    @property
    def closeness(self) -> tuple[float, float]:
        """Against 0 every slack is 1, and the gap tells places apart."""
        return self.slack, abs(self.value - self.bound)

    @property
    def is_at_zero(self) -> bool:
        """Whether its slack or one of its sides is, so that it says little of how tight the clause is."""
        return self.slack <= 0 or self.value == 0 or self.bound == 0 or self.size < UNDERFLOWS


def worse(first: Outcome | None, second: Outcome | None) -> Outcome | None:
    """The one that is nearer to failing; of two violations, the first."""
    if first is None or second is None:
        return first or second
    if first.state is State.VIOLATED:
        return first
    return second if (second.state, -second.slack) > (first.state, -first.slack) else first


def place_at(ranges: Ranges, spot: tuple[Any, ...]) -> dict[Index, int]:
    return {index: int(values[k]) for (index, values), k in zip(ranges.items(), spot, strict=True)}


@dataclass(slots=True)
class SlackTable:
    """A clause's two sides and their slack, at each combination of the values of its indices."""

    ranges: Ranges
    left: Any
    right: Any
    slack: Any

    def sides_at(self, spot: tuple[Any, ...]) -> tuple[float, float]:
        return _entry(self.left, spot), _entry(self.right, spot)


class Closest:
    """For the report alone: the tightest place that holds, apart from those where a run has reached 0.

    Nobody asks this of a control or a hypothesis, so the latest table is read only on demand.
    """

    def __init__(self) -> None:
        self._place: Outcome | None = None
        self._zero = TINY
        self._unread: tuple[Outcome, SlackTable] | None = None

    @property
    def place(self) -> Outcome | None:
        self._read()
        return self._place

    @property
    def zero(self) -> float:
        """Sides of this size have reached 0."""
        self._read()
        return self._zero

    def note(self, worst: Outcome, table: SlackTable) -> None:
        self._read()
        self._unread = worst, table
        if table.slack.size > KEPT:
            self._read()

    def _read(self) -> None:
        if self._unread is None:
            return
        (found, table), self._unread = self._unread, None
        if found.is_at_zero:
            if (spot := self._clear_of_zero(table)) is None:
                return
            slack, at = float(table.slack[spot]), {**found.at, **place_at(table.ranges, spot)}
            found = Outcome(State.HOLDS, slack, *table.sides_at(spot), found.clause, at, found.extremes)
        self.include(found)

    def include(self, found: Outcome) -> None:
        """A place that is clear of zero."""
        self._read()
        if self._place is None or found.closeness < self._place.closeness:
            self._place = found
        self._zero = max(self._zero, NOISE_FLOOR * found.size)

    @np.errstate(all="ignore")
    def _clear_of_zero(self, table: SlackTable) -> tuple[Any, ...] | None:
        left, right, slack = table.left, table.right, table.slack
        size = spread(np.maximum(np.abs(left), np.abs(right)), slack.shape)
        counts = (slack >= 0) & (slack < np.inf) & (size < np.inf)
        self._zero = max(self._zero, NOISE_FLOOR * float(size.max(where=counts, initial=0)))
        if not np.count_nonzero(counts := counts & (size > self._zero)):
            return None
        counts &= slack == slack.min(where=counts, initial=np.inf)
        return np.unravel_index(np.where(counts, np.abs(left - right), np.inf).argmin(), slack.shape)


def _entry(values: Any, spot: tuple[Any, ...]) -> float:
    """The entry that the values would have at a spot, if they were broadcast."""
    if not (shape := values.shape):
        return float(values)
    return float(
        values[tuple([k if n > 1 else 0 for k, n in zip(spot[len(spot) - len(shape) :], shape, strict=True)])]
    )
