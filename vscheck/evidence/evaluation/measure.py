"""How one clause fares on a range of steps: its tightest slack, or its first violation."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy import Expr

from vscheck.evidence.evaluation.arithmetic import BOUNDED, has_nan, noting_in, spread
from vscheck.evidence.evaluation.clauses import Clause, require_monotone
from vscheck.evidence.evaluation.close_calls import State, judged
from vscheck.evidence.evaluation.frame import NOISE, Axes, Frame
from vscheck.evidence.evaluation.history import milestones
from vscheck.evidence.evaluation.interpreter import compiled
from vscheck.evidence.evaluation.outcomes import (
    NOISE_FLOOR,
    Closest,
    Outcome,
    Ranges,
    SlackTable,
    place_at,
    worse,
)
from vscheck.evidence.evaluation.parameters import Unevaluable, parameters_in
from vscheck.expressions.evaluate import TooCoarse
from vscheck.expressions.language import Index

if TYPE_CHECKING:
    from vscheck.evidence.evaluation.recording import Program

CHUNK = 2**16  # Array elements at a time. Larger arrays leave the cache, and cost page faults when made.
MANY = 2**14  # Places that are worth a search for their extremes.
LONG = 2**12  # Steps of a block that are worth a compiled program.
LAST_PLACES = 1e-13  # A slack within this is rounding, whatever the formula.


class Measure:
    """One clause on one instance. `fixed` gives values to indices that the clause does not bind.

    It is `lenient` where nothing will measure the model's noise before a violation counts.
    """

    def __init__(
        self, clause: Clause, frame: Frame, tolerance: float, fixed: Axes | None = None, lenient: bool = True
    ) -> None:
        self.clause, self.tolerance, self.fixed = clause, tolerance, dict(fixed or {})
        self.frame = frame = frame.but(marks={}) if clause.has_sums else frame
        self.floor: float | None = None if lenient and clause.step is not None else 0
        self.skips_undefined = False
        self.nearest = (math.inf, math.inf)
        """The least slack and the least gap among the places that were judged, and that clearly hold."""
        self.closest = Closest()
        self._recorded: tuple[object, Program | None] = None, None
        self.judges_all = clause.is_delicate or _has_noise(frame.supplied)
        history = frame.history
        if reduced := clause.names.intersection(history.extremes):
            extremes = history.extremes[min(reduced)]
            require_monotone(clause, reduced, extremes.label)
            self.frame = frame.but(on_extremes=extremes)

    def ranges(self, steps: Any) -> dict[Index, Any]:
        """The values of each index, with the step last."""
        clause = self.clause
        ranges = {
            index: np.array(milestones(clause.last(index, self.frame), doublings=3))
            if index.counts_steps
            else self.frame.range_of(index)
            for index in clause.others
        }
        return ranges | ({clause.step: steps} if clause.step is not None else {})

    def over(self, steps: Any = None) -> Outcome | None:
        """None if the guard holds nowhere."""
        outcome, ranges = None, self.ranges(steps)
        if steps is not None and len(steps) >= LONG and (scanned := self._scanned(ranges, steps)):
            return scanned
        width = self.frame.history.width(names) if (names := self.clause.summed_names) else 1
        if width * math.prod(map(len, ranges.values())) <= MANY:
            return self.on(ranges)
        side = self.clause.only_moving_side
        is_plain = side is not None and not self.judges_all
        places = self._extreme_places(side, ranges) if side is not None and is_plain else None
        for piece in _chunks(ranges, width) if places is None else places:
            outcome = worse(outcome, self.on(piece))
        return outcome

    def _scanned(self, ranges: Ranges, steps: Any) -> Outcome | None:
        """The outcome on consecutive steps, if a compiled program finds that the clause plainly holds."""
        clause, frame = self.clause, self.frame
        if self.judges_all or self.floor is None or frame.iterates or not all(map(len, ranges.values())):
            return None
        cases = (*map(len, list(ranges.values())[:-1]), 1)
        if self._recorded[0] != (key := (frame.parameters, cases)):
            from vscheck.evidence.evaluation.recording import recorded  # It brings in Numba.

            self._recorded = key, recorded(clause, frame, self._axes(ranges), cases)
        if (program := self._recorded[1]) is None:
            return None
        found = program.tightest(frame.history, int(steps[0]), len(steps))
        if found is None or not LAST_PLACES <= (slack := found.slack + self.tolerance) < np.inf:
            return None
        at = self._place(ranges, found.spot)
        outcome = Outcome(State.HOLDS, slack, found.left, found.right, clause, at, frame.on_extremes)
        if outcome.is_at_zero:
            return None
        self.closest.include(outcome)
        return outcome

    def _place(self, ranges: Ranges, spot: tuple[Any, ...]) -> dict[Index, int]:
        return {index: int(value) for index, value in self.fixed.items()} | place_at(ranges, spot)

    def carry_sums(self, step: int) -> bool:
        """Bring the running sums up to a step, in each way that a later close call may need. False if not."""
        axes = self.sides(self.ranges(np.array([step])))[0]
        try:
            for leeway in (1, 0):
                for part in self.clause.parts:
                    part(self.frame.but(arithmetic=BOUNDED, leeway=leeway), axes)
        except TooCoarse:
            return False
        return True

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
                id(frame.instance.values.get(term.observable.name, frame.instance))
                for term in clause.observed
            ),
        )
        if key not in frame.shared:
            found: list[tuple[float, Ranges]] = []
            for piece in _chunks(ranges):
                axes, shape = self._axes(piece), tuple(map(len, piece.values()))
                with noting_in(frame.out_of_range):
                    guard = spread(compiled(clause.guard)(frame, axes), shape)
                    values = spread(compiled(side)(frame, axes), shape)[guard]
                for pick in (np.argmin, np.argmax) if values.size else ():
                    chosen = pick(values)
                    spot = np.unravel_index(np.flatnonzero(guard)[chosen], shape)
                    found.append(
                        (values[chosen], {i: r[[k]] for (i, r), k in zip(piece.items(), spot, strict=True)})
                    )
            best = [value for value, _ in found]
            extremes = [found[pick(best)][1] for pick in (np.argmin, np.argmax) if found]
            frame.shared[key] = extremes if np.isfinite(best).all() and not frame.out_of_range else None
        places: list[Ranges] | None = frame.shared[key]
        return places

    def _axes(self, ranges: Ranges) -> Axes:
        return self.fixed | {
            index: values.reshape((-1,) + (1,) * (len(ranges) - 1 - place))
            for place, (index, values) in enumerate(ranges.items())
        }

    def sides(self, ranges: Ranges) -> tuple[Axes, Any, Any, Any]:
        """The axes, the two sides, and their relative slack, which is infinite where the guard is false."""
        clause, frame, axes = self.clause, self.frame, self._axes(ranges)
        of_guard, of_left, of_right = clause.parts
        with noting_in(frame.out_of_range):
            left, right = of_left(frame, axes), of_right(frame, axes)
            guard = True if clause.guard is sympy.true else of_guard(frame, axes)
        # In place, since fresh arrays of this size cost more than the arithmetic on them.
        slack = clause.gap(left, right)
        slack /= np.maximum(abs(left), abs(right))
        if has_nan(slack):
            slack = np.where(clause.gap(left, right) == 0, 0, slack)
        if self.tolerance:
            slack += self.tolerance
        if guard is not True and np.count_nonzero(guard) < np.size(guard):
            slack = np.where(guard, slack, np.inf)
        return axes, left, right, spread(slack, tuple(map(len, ranges.values())))

    def on(self, ranges: Ranges) -> Outcome | None:
        if not all(map(len, ranges.values())):
            return None
        clause, frame, shape = self.clause, self.frame, tuple(map(len, ranges.values()))
        if not frame.iterates:
            frame.out_of_range.clear()
        state, is_plain = State.HOLDS, False
        if clause.is_delicate and self.floor is not None:
            with suppress(Unevaluable):  # Floats only show whether one of them leaves its range.
                self.sides(ranges)
        else:
            _, left, right, slack = self.sides(ranges)
            spot = np.unravel_index(slack.argmin(), shape)  # argmin finds a NaN first.
            least = LAST_PLACES if clause.is_strict else -LAST_PLACES
            is_plain = slack[spot] >= least and not (frame.out_of_range or self.judges_all)
            state = State.TIE if slack[spot] < 0 else State.HOLDS
        if self.floor is None:
            sizes = (float(abs(side[..., :1]).max() if side.shape else abs(side)) for side in (left, right))
            self.floor = NOISE_FLOOR * min((size for size in sizes if 0 < size < math.inf), default=0)
        if not is_plain:
            found = judged(clause, frame, self._axes(ranges), shape, self.tolerance, self.floor)
            left, right, slack, state = found.left, found.right, found.slack, State(found.states.max())
            if self.skips_undefined:
                slack = np.where(np.isnan(slack), np.inf, slack)
                state = State(found.states.max(where=slack < np.inf, initial=int(State.HOLDS)))
            self.nearest = min(self.nearest[0], found.least_slack), min(self.nearest[1], found.least_gap)
            worst = np.where(found.states == int(state), slack, np.inf)
            if state is State.VIOLATED:
                spot = self._earliest(worst)
            elif np.count_nonzero(undefined := np.isnan(slack)):
                _refuse_nan(ranges, np.unravel_index(undefined.argmax(), shape))
            else:
                spot = np.unravel_index(worst.argmin(), shape)
        if slack[spot] == np.inf:
            return None
        table, at = SlackTable(ranges, left, right, slack), self._place(ranges, spot)
        least = 0.0 if state is State.TIE else float(slack[spot])
        outcome = Outcome(state, least, *table.sides_at(spot), clause, at, frame.on_extremes)
        self.closest.note(outcome, table)
        return outcome

    def _earliest(self, slack: Any) -> tuple[Any, ...]:
        """The worst violation at the first step that has one, which is the cheapest to re-check."""
        if self.clause.step is None:
            return np.unravel_index(np.argmin(slack), slack.shape)
        step = np.argmax(np.isfinite(slack).reshape(-1, slack.shape[-1]).any(axis=0))
        return (*np.unravel_index(np.argmin(slack[..., step]), slack.shape[:-1]), step)

    def trace(self, steps: Any, times: Mapping[str, int]) -> Iterator[tuple[int, float, float]]:
        """The two sides at each of the steps, where they are closest. Any other time is as given, or 0."""
        ranges = {
            index: np.array([times.get(index.name, 0)])
            if index.counts_steps and index != self.clause.step
            else values
            for index, values in self.ranges(steps).items()
        }
        _, left, right, slack = self.sides(ranges)
        left, right, slack = (
            spread(each, slack.shape).reshape(-1, len(steps)) for each in (left, right, slack)
        )
        for column, row in enumerate(np.argmin(slack, axis=0)):
            if np.isfinite([slack[row, column], left[row, column], right[row, column]]).all():
                yield int(steps[column]), float(left[row, column]), float(right[row, column])


@lru_cache(maxsize=1024)
def _has_noise(supplied: frozenset[str]) -> bool:
    return any(name[:1] == NOISE for name in supplied)


def _refuse_nan(ranges: Ranges, spot: tuple[Any, ...]) -> None:
    where = "".join(
        f", {index} = {values[k]}" for (index, values), k in zip(ranges.items(), spot, strict=True)
    )
    raise Unevaluable(f"a side is NaN{where}: an index is out of range, or a term is undefined or huge")


def _chunks(ranges: Ranges, width: int = 1) -> Iterator[Ranges]:
    """Pieces of the ranges, cut along the step if there is one, and else along the longest.

    `width` counts the numbers that a sum reads at each step.
    """
    if not ranges:
        yield ranges
        return
    last = list(ranges)[-1]
    cut = last if last.counts_steps else max(ranges, key=lambda index: len(ranges[index]))
    others = math.prod(len(values) for index, values in ranges.items() if index != cut)
    length = max(CHUNK // max(others, width if cut.counts_steps else 1), 1)
    for start in range(0, len(ranges[cut]), length):
        yield {**ranges, cut: ranges[cut][start : start + length]}
