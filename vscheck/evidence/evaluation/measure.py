"""How one clause fares on a range of steps, in floating point: its tightest slack, or its first violation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from vscheck.claims.model import Extremes
from vscheck.evidence.evaluation.arithmetic import BALLS, ROUNDING
from vscheck.evidence.evaluation.clauses import Clause, require_monotone
from vscheck.evidence.evaluation.history import milestones
from vscheck.evidence.evaluation.interpreter import Axes, Frame, compiled
from vscheck.evidence.evaluation.parameters import BITS, Unevaluable, parameters_in
from vscheck.expressions.evaluate import precision
from vscheck.expressions.language import Index

CHUNK = 2**17  # Array elements at a time, so that pairs of examples stay in the cache.
NOISE_FLOOR = 1e-4  # A quantity that decays along a run keeps this share of its first value's allowance.
OVERFLOWS_SQUARED = 1e150  # A model's infinity may be a number this small, such as a norm.
Ranges = Mapping[Index, Any]


class State(IntEnum):
    HOLDS = 0
    TIE = 1
    """The two sides are equal to within rounding, which the relation allows."""
    UNSURE = 2
    """It failed, in a way that shows nothing: a tie in a strict relation, or an "eventually" not yet seen."""
    VIOLATED = 3


@dataclass(frozen=True)
class Outcome:
    state: State
    slack: float
    value: float
    bound: float
    clause: Clause
    at: Mapping[Index, int]
    close: bool = False
    """Whether the sides are within rounding of each other."""
    extremes: Extremes | None = None
    """Set if the examples in `at` are class extremes."""
    start: Mapping[str, int] = field(default_factory=dict)


def worse(first: Outcome | None, second: Outcome | None) -> Outcome | None:
    """The one that is nearer to failing; of two violations, the first."""
    if first is None or second is None:
        return first or second
    if first.state is State.VIOLATED:
        return first
    return second if (second.state, -second.slack) > (first.state, -first.slack) else first


class Measure:
    """One clause on one instance. `fixed` gives values to indices that the clause does not bind."""

    def __init__(self, clause: Clause, frame: Frame, tolerance: float, fixed: Axes | None = None) -> None:
        self.clause, self.tolerance, self.fixed = clause, tolerance, dict(fixed or {})
        self.frame = frame
        self.peak: float | None = None
        history = frame.history
        reduced = frozenset(
            term.meaning.name for term in clause.observed if term.meaning.name in history.extremes
        )
        if reduced:
            extremes = history.extremes[min(reduced)]
            require_monotone(clause, reduced, extremes.label)
            self.frame = replace(frame, on_extremes=extremes)

    def ranges(self, steps: Any) -> dict[Index, Any]:
        """The values of each index, with the step last."""
        clause = self.clause
        ranges = {
            index: np.array(milestones(clause.last(index, self.frame), doublings=3))
            if index.counts_steps
            else self.frame.range_of(index)
            for index in clause.indices
            if index != clause.step
        }
        return ranges | ({clause.step: steps} if clause.step is not None else {})

    def over(self, steps: Any = None) -> Outcome | None:
        """None if the guard holds nowhere."""
        outcome, ranges = None, self.ranges(steps)
        side = self.clause.only_moving_side
        large = math.prod(map(len, ranges.values())) > CHUNK // 8
        places = self._extreme_places(side, ranges) if side is not None and large else None
        for piece in _chunks(ranges) if places is None else places:
            outcome = worse(outcome, self.on(piece))
        return outcome

    def _extreme_places(self, side: Expr, ranges: Ranges) -> list[Ranges] | None:
        """Where a side is least and greatest. Against a fixed bound nowhere else matters, so one pass over
        all pairs serves every claim, control and run that bounds the same quantity. None if it overflows.
        """
        clause, frame = self.clause, self.frame
        symbols = parameters_in(sympy.Tuple(side, clause.guard, *clause.indices))
        key = (
            (side, clause.guard, clause.indices, *map(int, self.fixed.values())),
            tuple(map(frame.parameters.point.get, symbols)),
            tuple(
                id(frame.instance.values.get(term.meaning.name, frame.instance)) for term in clause.observed
            ),
        )
        if key not in frame.shared:
            found: list[tuple[float, Ranges]] = []
            for piece in _chunks(ranges):
                axes, shape = self._axes(piece), tuple(map(len, piece.values()))
                guard = np.broadcast_to(compiled(clause.guard)(frame, axes), shape)
                values = np.broadcast_to(compiled(side)(frame, axes), shape)[guard]
                for pick in (np.argmin, np.argmax) if values.size else ():
                    chosen = pick(values)
                    spot = np.unravel_index(np.flatnonzero(guard)[chosen], shape)
                    found.append(
                        (values[chosen], {i: r[[k]] for (i, r), k in zip(piece.items(), spot, strict=True)})
                    )
            best = [value for value, _ in found]
            extremes = [found[pick(best)][1] for pick in (np.argmin, np.argmax) if found]
            frame.shared[key] = extremes if np.isfinite(best).all() else None
        places: list[Ranges] | None = frame.shared[key]
        return places

    def _axes(self, ranges: Ranges) -> Axes:
        return self.fixed | {
            index: values.reshape((-1,) + (1,) * (len(ranges) - 1 - place))
            for place, (index, values) in enumerate(ranges.items())
        }

    def sides(self, ranges: Ranges, carefully: bool = False) -> tuple[Axes, Any, Any, Any]:
        """The axes, the two sides, and their relative slack, which is infinite where the guard is false."""
        clause, frame, axes = self.clause, self.frame, self._axes(ranges)
        left, right = compiled(clause.left)(frame, axes), compiled(clause.right)(frame, axes)
        gap, shape = self._gap(left, right), tuple(map(len, ranges.values()))
        slack = gap / np.maximum(np.abs(left), np.abs(right))
        guard = True if clause.guard == sympy.true else compiled(clause.guard)(frame, axes)
        if np.isnan(np.min(slack)):  # Two zeros are equal, and one infinite side may decide the relation.
            slack = np.where(np.isinf(gap) | (gap == 0), np.sign(gap), slack)
            if carefully and np.any(infinite := np.broadcast_to(np.isinf(gap) & guard, shape)):
                slack = np.array(np.broadcast_to(slack, shape))
                lesser = np.broadcast_to(np.minimum(np.abs(left), np.abs(right)), shape)[infinite]
                slack[infinite] = self._signs(axes, infinite, lesser < OVERFLOWS_SQUARED)
        if self.tolerance:
            slack = slack + self.tolerance
        if not np.all(guard):
            slack = np.where(guard, slack, np.inf)
        return axes, left, right, np.broadcast_to(slack, shape)

    def _gap(self, left: Any, right: Any) -> Any:
        relation = self.clause.relation
        gap = left - right if relation in (">", ">=") else right - left
        return np.abs(gap) if relation == "!=" else -np.abs(gap) if relation == "==" else gap

    def _signs(self, axes: Axes, places: Any, moderate: Any) -> Any:
        """The gap's signs in balls, which tell an overflow from an infinite observable or a division by 0.

        An infinite observable decides the relation only where the other side is `moderate`.
        """
        frame = replace(self.frame, arithmetic=BALLS, _iterates={})
        axes = {index: np.broadcast_to(values, places.shape)[places] for index, values in axes.items()}
        with precision(BITS):
            gaps = self._gap(*(compiled(side)(frame, axes) for side in (self.clause.left, self.clause.right)))
            return [
                np.nan
                if not (gap.is_finite() or decides)
                else 1.0
                if gap > 0
                else -1.0
                if gap < 0
                else np.nan
                for gap, decides in np.broadcast(gaps, moderate)
            ]

    def on(self, ranges: Ranges) -> Outcome | None:
        if not all(map(len, ranges.values())):
            return None
        clause = self.clause
        axes, left, right, slack = self.sides(ranges, carefully=True)
        spot = np.unravel_index(np.argmin(slack), slack.shape)  # argmin finds a NaN first.
        least, state, close = float(slack[spot]), State.HOLDS, False
        if least == np.inf:
            return None
        left, right = np.broadcast_to(left, slack.shape), np.broadcast_to(right, slack.shape)
        if clause.step is not None and self.peak is None:
            start = np.minimum(np.abs(left[..., 0]), np.abs(right[..., 0]))
            self.peak = float(np.max(start, where=np.isfinite(start), initial=0))
        if not least > 0:
            size = np.maximum(np.abs(left), np.abs(right))
            scale = sum(np.abs(compiled(term)(self.frame, axes)) for term in clause.terms)
            rounding = max([ROUNDING, *(self.frame.rounding(term.meaning) for term in clause.observed)])
            noise = rounding * np.where(np.isfinite(scale), scale, 0) + rounding * NOISE_FLOOR * (
                self.peak or 0
            )
            clear = np.broadcast_to(slack * size < -noise, slack.shape)
            if clear.any():
                state, spot = State.VIOLATED, self._earliest(np.where(clear, slack, np.inf))
                least = float(slack[spot])
            elif np.isnan(least):
                where = "".join(
                    f", {index} = {values[k]}"
                    for (index, values), k in zip(ranges.items(), spot, strict=True)
                )
                raise Unevaluable(
                    f"a side is NaN{where}: an index is out of range, or a term is undefined or huge"
                )
            else:
                strict = clause.relation in ("<", ">", "!=")
                underflow = size[spot] == 0 and clause.can_underflow
                close = strict or underflow or least < 0
                state, least = State.UNSURE if strict else State.TIE if close else State.HOLDS, 0.0
        at = {index: int(values[k]) for (index, values), k in zip(ranges.items(), spot, strict=True)}
        value, bound = float(left[spot]), float(right[spot])
        fixed = {index: int(value) for index, value in self.fixed.items()}
        return Outcome(state, least, value, bound, clause, fixed | at, close, self.frame.on_extremes)

    def _earliest(self, slack: Any) -> tuple[Any, ...]:
        """The worst violation at the first step that has one, which is the cheapest to re-check."""
        if self.clause.step is None:
            return np.unravel_index(np.argmin(slack), slack.shape)
        step = np.argmax(np.isfinite(slack).reshape(-1, slack.shape[-1]).any(axis=0))
        return (*np.unravel_index(np.argmin(slack[..., step]), slack.shape[:-1]), step)

    def trace(self, steps: Any) -> Iterator[tuple[int, float, float]]:
        """The two sides at each of the steps, where they are closest, with any other time at 0."""
        ranges = {
            index: values[:1] if index.counts_steps and index != self.clause.step else values
            for index, values in self.ranges(steps).items()
        }
        _, left, right, slack = self.sides(ranges)
        left, right, slack = (
            np.broadcast_to(each, slack.shape).reshape(-1, len(steps)) for each in (left, right, slack)
        )
        for column, row in enumerate(np.argmin(slack, axis=0)):
            if np.isfinite([slack[row, column], left[row, column], right[row, column]]).all():
                yield int(steps[column]), float(left[row, column]), float(right[row, column])


def _chunks(ranges: Ranges) -> Iterator[Ranges]:
    """Pieces of the ranges, cut along the step if there is one, and else along the longest."""
    if not ranges:
        yield ranges
        return
    last = list(ranges)[-1]
    cut = last if last.counts_steps else max(ranges, key=lambda index: len(ranges[index]))
    others = math.prod(len(values) for index, values in ranges.items() if index != cut)
    length = max(CHUNK // max(others, 1), 1)
    for start in range(0, len(ranges[cut]), length):
        yield {**ranges, cut: ranges[cut][start : start + length]}
