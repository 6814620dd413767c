"""Adds up or multiplies a term over a range, a piece at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import ctx
from sympy import Add, Basic, Mul

from vscheck.evidence.evaluation.arithmetic import BALLS, BOUNDED, spread
from vscheck.evidence.evaluation.vectors import COORDINATE, dimension
from vscheck.expressions.language import Index

if TYPE_CHECKING:
    from vscheck.evidence.evaluation.frame import Axes, Compiled, Frame

TERMS_AT_ONCE = 2**20
PARTIAL_SUMS_AT_ONCE = 2**16
DRIFT = 2**-53 * 1j
"""Each addition may be off by this share of the sum so far. An error is carried as the imaginary part."""
LONGEST_GAP = 1024  # Last indices that lie further apart, as milestones do, each get a mark.
MOST_MARKS = 32
MOST_SUMS = 256  # Whose marks a clause keeps. A fit tries ever new constants.


class TooCostly(Exception):
    """Evaluating from the definitions would pass the allowance."""


def over_index(index: Index, body: Compiled, values: Callable[[Frame], Any] | None = None) -> Compiled:
    """The sum over all values of an index, or over those given."""

    def evaluate(frame: Frame, axes: Axes) -> Any:
        result, shape = frame.arithmetic.lift(0, 0), _shape(axes)
        every = (values(frame) if values else frame.range_of(index)).reshape((-1,) + (1,) * len(shape))
        length = max(TERMS_AT_ONCE // math.prod(shape), 1)
        for start in range(0, len(every), length):
            terms = _terms(body, frame, axes, index, every[start : start + length])
            result = result + terms.sum(axis=0)
            if frame.arithmetic is BOUNDED:  # NumPy adds along the first axis one term at a time.
                result = result + DRIFT * len(every) * np.abs(terms.real).sum(axis=0)
        return result

    return evaluate


@dataclass
class Marks:
    """Some partial sums by their last index, from this block of a run and the one before."""

    block: int = -1
    earlier: dict[int, Any] = field(default_factory=dict)
    recent: dict[int, Any] = field(default_factory=dict)
    out_of_range: set[str] = field(default_factory=set)

    def enter(self, block: int) -> None:
        if block != self.block:
            self.block, self.earlier, self.recent = block, self.recent, {}

    def before(self, last: int) -> tuple[int, Any] | None:
        known = self.earlier | self.recent
        nearest = max((each for each in known if each <= last), default=None)
        return None if nearest is None else (nearest, known[nearest])

    def note(self, last: int, value: Any) -> None:
        self.recent.pop(last, None)
        self.recent[last] = value
        if len(self.recent) > MOST_MARKS:  # The two newest serve a repeat, and the greatest the next block.
            del self.recent[min(list(self.recent)[-4:-2])]


@dataclass(frozen=True, eq=False)
class Between:
    """The sum (Add) or product (Mul) of a term from `first` to `last`. With no terms it is 0 or 1.

    With a `ratio`, the sum so far is multiplied by it before each term is added.
    """

    index: Index
    term: Compiled
    first: Compiled
    last: Compiled
    operation: Any = Add
    ratio: Compiled | None = None
    outer: Compiled | None = None
    """A factor of the whole, if there is a term."""
    inside: Basic | None = None
    """Set if only `last` and `outer` read the index that moves. One pass then serves all its values."""
    own: tuple[Index, ...] = ()
    """The other indices of `inside`."""

    def __call__(self, frame: Frame, axes: Axes) -> Any:
        high = np.asarray(self.last(frame, axes))
        grid, places = (axes, None) if self.inside is None else self._grid(frame, axes)
        low, marks = np.asarray(self.first(frame, grid)), self._marks(frame, grid)
        result = frame.arithmetic.lift(int(self.operation.identity), 0)
        for start, stop in _stretches(high, int(low.min())):
            for base, table in self._partial_sums(frame, grid, low, marks, start, stop):
                if base + len(table) > start:
                    rows = high - base
                    inside = np.minimum(np.maximum(rows, 0), len(table) - 1)
                    result = np.where(inside == rows, _picked(table, inside, places), result)
        marks.out_of_range |= frame.out_of_range
        frame.out_of_range |= marks.out_of_range
        if self.outer is None:
            return result
        scaled = frame.arithmetic.functions[Mul](self.outer(frame, axes), result)
        return np.where(high >= self.first(frame, axes), scaled, result)

    def _grid(self, frame: Frame, axes: Axes) -> tuple[Axes, list[Any]]:
        """An axis for each index under the sum, and where on it the wanted values lie."""
        own, grid, places = [index for index in self.own if index in axes], {}, []
        for axis, index in enumerate(own):
            values = np.unique(axes[index])
            # Along a run, marks that cover the whole range serve any later question. Balls are too slow.
            if frame.history.values and has_range(index):
                is_coordinate = index == COORDINATE
                every = np.arange(dimension(self.inside, frame)) if is_coordinate else frame.range_of(index)
                if frame.arithmetic is not BALLS or 2 * len(values) >= len(every):
                    values = np.union1d(values, every)
            grid[index] = values.reshape((-1,) + (1,) * (len(own) - 1 - axis))
            places.append(values.searchsorted(axes[index]))
        return grid, places

    def _marks(self, frame: Frame, grid: Axes) -> Marks:
        if frame.marks is None or self.inside is None or any(index.role == "step" for index in grid):
            return Marks()
        key = (
            (
                self,
                frame.arithmetic,
                frame.leeway,
                frame.in_condition,
                frame.arithmetic is BALLS and ctx.prec,
            ),
            (frame.supplied, frame.on_extremes is None),
            frame.parameters.read_by(self.inside),
            tuple(values.tobytes() for values in grid.values()),
        )
        marks: Marks = frame.marks.pop(key, None) or Marks()
        frame.marks[key] = marks
        if len(frame.marks) > MOST_SUMS:
            del frame.marks[next(iter(frame.marks))]
        marks.enter(frame.history.last)
        return marks

    def _partial_sums(
        self, frame: Frame, grid: Axes, low: Any, marks: Marks, start: int, stop: int
    ) -> Iterator[tuple[int, Any]]:
        """Tables that cover the last indices from `start` to `stop`, each with that of its first row."""
        arithmetic, shape, lowest = frame.arithmetic, _shape(grid), int(low.min())
        neutral = arithmetic.lift(np.full((1,) * (1 + len(shape)), int(self.operation.identity)), 0)
        base, so_far = marks.before(start) or (lowest - 1, neutral)
        marks.note(base, so_far)
        if stop - base > frame.allowance:
            raise TooCostly
        if base == stop:
            yield base, so_far
        at_once = TERMS_AT_ONCE if self.inside is None else PARTIAL_SUMS_AT_ONCE
        while base < stop:
            end = min(base + max(at_once // math.prod(shape), 1), stop)
            piece = np.arange(base + 1, end + 1).reshape((-1,) + (1,) * len(shape))
            terms = _terms(self.term, frame, grid, self.index, piece)
            terms = _joined(so_far, np.where(piece >= low, terms, neutral) if low.size > 1 else terms)
            if self.ratio is not None:
                table = _discounted(arithmetic.functions[Mul], self._ratios(frame, grid, low, piece), terms)
            elif self.operation is Add:
                table = terms.cumsum(axis=0)
                if arithmetic is BOUNDED:
                    table[1:] += DRIFT * np.abs(table.real[1:]).cumsum(axis=0)
            else:
                (table,) = _scan(lambda one, other: [arithmetic.functions[Mul](*one, *other)], [terms])
            yield base, table
            base, so_far = end, table[-1:].copy()
            marks.note(base, so_far)

    def _ratios(self, frame: Frame, grid: Axes, low: Any, piece: Any) -> Any:
        """For the sum so far and for each term. Before the first term the ratio may have no value."""
        assert self.ratio is not None
        later = piece[int(piece.min() == low.min()) :]
        ones = frame.arithmetic.lift(np.ones((1 + len(piece) - len(later), *piece.shape[1:])), 0)
        if not len(later):
            return ones
        ratios = self.ratio(frame, {**grid, self.index: later})
        return _joined(ones, np.where(later > low, ratios, ones[:1]))


def has_range(index: Index) -> bool:
    """Whether its values are known beforehand, unlike those of a time or of a Sum's variable."""
    return bool(index == COORDINATE or index.choices or (index.role == "example" and index.size != 0))


def _stretches(high: Any, lowest: int) -> list[tuple[int, int]]:
    """Ranges that cover the last indices of the sums that have a term."""
    start, stop = max(int(high.min()), lowest), int(high.max())
    if stop - start <= LONGEST_GAP + high.size:
        return [(start, stop)] * (start <= stop)
    lasts = np.unique(high[high >= lowest])
    parts = np.split(lasts, np.flatnonzero(np.diff(lasts) > LONGEST_GAP) + 1)
    return [(int(part[0]), int(part[-1])) for part in parts]


def _picked(table: Any, rows: Any, places: list[Any] | None) -> Any:
    """Without places, the table's other axes are those of the result."""
    if places is None:
        places = list(np.indices(table.shape[1:], sparse=True))
    return table[(rows, *(place if n > 1 else 0 for place, n in zip(places, table.shape[1:], strict=True)))]


def _discounted(multiply: Callable[[Any, Any], Any], ratios: Any, terms: Any) -> Any:
    """S(m) = ratios[m]·S(m − 1) + terms[m], for every m."""

    def compose(earlier: list[Any], later: list[Any]) -> list[Any]:
        return [multiply(later[0], earlier[0]), multiply(later[0], earlier[1]) + later[1]]

    return _scan(compose, [ratios, spread(terms, np.broadcast_shapes(ratios.shape, terms.shape))])[1]


def _scan(combine: Callable[[list[Any], list[Any]], list[Any]], columns: list[Any]) -> list[Any]:
    """Each row combined with all before it. Pairing rows keeps the work linear, and the rounding small."""
    count = len(columns[0])
    if count == 1:
        return columns
    odd = _scan(
        combine, combine([each[: count - 1 : 2] for each in columns], [each[1::2] for each in columns])
    )
    even = combine([each[: (count - 1) // 2] for each in odd], [each[2::2] for each in columns])
    results = [each.copy() for each in columns]
    for result, at_odd, at_even in zip(results, odd, even, strict=True):
        result[1::2], result[2::2] = at_odd, at_even
    return results


def _joined(top: Any, bottom: Any) -> Any:
    if top.shape[1:] != bottom.shape[1:]:
        shape = np.broadcast_shapes(top.shape[1:], bottom.shape[1:])
        top, bottom = (spread(each, (len(each), *shape)) for each in (top, bottom))
    return np.concatenate([top, bottom])


def _shape(axes: Mapping[Index, Any]) -> tuple[int, ...]:
    return np.broadcast(*axes.values()).shape if axes else ()


def _terms(body: Compiled, frame: Frame, axes: Axes, index: Index, piece: Any) -> Any:
    """The body at each value in the piece, along a new first axis."""
    if piece.size > frame.allowance:
        raise TooCostly
    terms = body(frame, {**axes, index: piece})
    if np.ndim(terms) < piece.ndim or len(terms) < len(piece):
        terms = np.broadcast_to(terms, np.broadcast_shapes(np.shape(terms), piece.shape))
    frame.allowance -= terms.size
    if frame.allowance < 0:
        raise TooCostly
    return terms
