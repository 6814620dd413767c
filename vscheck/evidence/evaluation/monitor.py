"""Follows formulas along a run, block by block, in memory that does not grow with the horizon."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sympy import Tuple
from sympy.logic.boolalg import Boolean

from vscheck.claims.model import Instance, Observed
from vscheck.evidence.evaluation.clauses import (
    Alternatives,
    Clause,
    binds_steps,
    fixed_steps,
    normal_form,
    steps_of,
)
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.frame import Axes, Frame
from vscheck.evidence.evaluation.history import History, milestones
from vscheck.evidence.evaluation.measure import Measure
from vscheck.evidence.evaluation.outcomes import Outcome, worse
from vscheck.evidence.evaluation.parameters import Parameters, inputs_of, parameters_in
from vscheck.evidence.evaluation.recheck import follows_from_data, recheck, without_examples
from vscheck.expressions.language import Index, observables_in, unfold

TIE_ALLOWANCE = 20_000  # Terms that the re-run of a tie may sum.
VIOLATION_ALLOWANCE = 300  # The same for each violation that counts toward a failure rate.
KEPT_FOR_BALLS = 2**21  # Numbers of an observable that are kept under a sum. Balls may not add more.
Trace = list[tuple[int, float, float]]


@cache
def reads_steps(formula: Boolean) -> bool:
    """Whether evaluating the formula needs a run."""
    return binds_steps(formula) or any(
        steps_of(each)
        for term in observables_in(formula)
        for each in observables_in(Tuple(term, unfold(term)))
    )


def plotted_steps(horizon: int) -> Any:
    """Step 0, and later ones ever further apart."""
    return np.unique(np.geomspace(1, max(horizon, 1), 44).round().astype(int)) - 1


def without_blocks(formula: Boolean, frame: Frame, horizon: int) -> Frame:
    """The frame for a run that yields nothing. It has the steps of the trajectories that were drawn whole,
    or, with none of those, goes on to the horizon.
    """
    lengths = map(frame.recorded_steps, inputs_of(formula, frame.supplied))
    steps = max((length for length in lengths if length is not None), default=None)
    history = History(last=horizon if steps is None else steps - 1)
    history.ended = steps is not None
    return frame.but(history=history)


class _Follower:
    """One clause, from step to step."""

    def __init__(self, measure: Measure, fit: Fit | None) -> None:
        self.measure = measure
        self.outcome: Outcome | None = None
        self.trace: Trace = []
        self._next = 0
        clause, history = measure.clause, measure.frame.history
        history.keep((), clause.reach)
        self._carries = False
        if clause.summed_names:
            self._carries = clause.is_carried and not (fit and fit.name in parameters_in(clause.sums))
            history.keep_whole(clause.summed_names, KEPT_FOR_BALLS if self._carries else math.inf)

    def advance(self, monitor: "Monitor", finished: bool) -> None:
        measure = self.measure
        clause, frame = measure.clause, measure.frame
        steps = None
        if clause.step is not None:
            times = (
                (0 if index is None else measure.fixed.get(index, 0)) + frame.parameters.whole(offset)
                for index, offset in clause.set_times
            )
            needed = max(times, default=0)
            if needed > frame.history.last and not finished:
                frame.history.keep_whole(clause.names)
                return
            steps = np.arange(self._next, clause.last(clause.step, frame) + 1)
            self._next += len(steps)
            if not len(steps):
                return
        elif not finished:
            return
        if self.outcome is None or self.outcome.state is not State.VIOLATED:
            self.outcome = worse(self.outcome, self._settled(measure.over(steps), monitor))
        if monitor.fit is not None and not measure.fixed:
            monitor.fit.include(measure, steps)
        if (
            monitor.traced is not None
            and steps is not None
            and len(shown := np.intersect1d(steps, monitor.traced))
        ):
            self.trace += measure.trace(shown, {})
        is_forgetting = self._carries and frame.history.is_about_to_drop(clause.summed_names)
        if is_forgetting and not measure.carry_sums(self._next - 1):
            frame.history.keep_whole(clause.summed_names)

    def _settled(self, outcome: Outcome | None, monitor: "Monitor") -> Outcome | None:
        """A comparison within rounding is made again in balls, before it counts either way."""
        frame = self.measure.frame
        if outcome is None or monitor.tolerance:
            return outcome
        clause = outcome.clause
        if outcome.state is State.VIOLATED and monitor.counted and not frame.instance.data:
            found = recheck(clause, frame, outcome.at, VIOLATION_ALLOWANCE)
            return outcome if found.holds is False or found.too_long else replace(outcome, state=State.UNSURE)
        if outcome.state not in (State.TIE, State.UNSURE) or not is_exact(clause, frame):
            return outcome
        at = without_examples(outcome.at) if outcome.extremes else outcome.at
        holds = recheck(clause, frame, at, TIE_ALLOWANCE).holds
        return outcome if holds is None else replace(outcome, state=State.HOLDS if holds else State.VIOLATED)


def is_exact(clause: Clause, frame: Frame) -> bool:
    """Whether balls can evaluate the clause without any float that the model computed."""
    return follows_from_data(clause, frame) or not any(
        frame.rounding(term.observable) for term in clause.observed
    )


class Monitor:
    """One formula on one instance. If it cannot be evaluated, `error` says why.

    A `counted` violation goes toward a failure rate, and so gets no later re-check as a witness. A formula is
    `measured` if the model's noise will be measured before a violation counts.
    """

    def __init__(
        self,
        formula: Boolean,
        parameters: Parameters,
        tolerance: float = 0,
        fit: Fit | None = None,
        traced: bool = False,
        counted: bool = False,
        measured: bool = False,
    ) -> None:
        self.formula, self.parameters, self.tolerance, self.fit = formula, parameters, tolerance, fit
        self.wants_trace, self.counted, self.measured = traced, counted, measured
        self.traced: Any = None
        self.error: BaseException | None = None
        self.revised: Outcome | None = None
        """What is left of a violation once the model's noise is allowed for."""
        self.followers: list[_Follower] = []
        self._alternatives: list[tuple[Index, dict[int, list[_Follower]]]] = []

    def tested(self, frame: Frame) -> Boolean:
        return self.formula

    def again(self) -> "Monitor":
        """A monitor of the same formula, for another instance."""
        other = copy.copy(self)
        other.fit, other.wants_trace, other.traced, other.error, other.revised = None, False, None, None, None
        other.followers, other._alternatives = [], []
        return other

    def begin(self, frame: Frame, horizon: int) -> None:
        self.frame = frame
        if not (parts := normal_form(self.tested(frame), frame.supplied)):
            return
        self.frame = frame = frame.but(parameters=self.parameters, iterates={}, out_of_range=set())
        frame.history.keep([self.parameters.whole(step) for step in fixed_steps(self.formula)], 0)
        if self.wants_trace:
            self.traced = plotted_steps(horizon)
        for part in parts:
            if isinstance(part, Clause):
                self.followers.append(self._follower(part))
            else:
                self._alternatives.append((part.index, self._options(part, frame, horizon)))

    def _options(self, part: Alternatives, frame: Frame, horizon: int) -> dict[int, list[_Follower]]:
        # A start must leave half of the run to be tested on, and lie in the first block.
        index = part.index
        values = (
            milestones(min(horizon, frame.history.last) // 2) if index.counts_steps else frame.range_of(index)
        )
        return {
            int(value): [self._follower(clause, {index: np.array(value)}) for clause in part.clauses]
            for value in values
        }

    def _follower(self, clause: Clause, fixed: Axes | None = None) -> _Follower:
        # The noise of an "eventually" is never measured, since no run can show that it fails.
        lenient = not self.measured or fixed is not None or follows_from_data(clause, self.frame)
        return _Follower(Measure(clause, self.frame, self.tolerance, fixed, lenient), self.fit)

    @property
    def is_strict(self) -> bool:
        return any(follower.measure.clause.is_strict for follower in self.followers)

    def everyone(self) -> Iterator[_Follower]:
        yield from self.followers
        for _, options in self._alternatives:
            yield from itertools.chain(*options.values())

    @property
    def outcome(self) -> Outcome | None:
        """None if nothing was put to the test."""
        outcome = self.revised or _worst(self.followers)
        for index, options in self._alternatives:
            tried = [(value, found) for value, followers in options.items() if (found := _worst(followers))]
            if not tried:
                continue
            value, best = next((each for each in tried if each[1].state <= State.TIE), tried[-1])
            # A run of finite length cannot show that something never happens.
            state = min(best.state, State.UNSURE) if index.counts_steps else best.state
            outcome = worse(outcome, replace(best, state=state))
            if outcome is not None and state <= State.TIE:
                outcome = replace(outcome, start={**outcome.start, index.name: value})
        return outcome

    @property
    def closest(self) -> Outcome | None:
        """The outcome or, if that holds with a side of 0, a place that says more of how tight it is."""
        outcome, measures = self.outcome, [follower.measure for follower in self.followers]
        if outcome is None or outcome.state > State.TIE or self._alternatives:
            return outcome
        zero = max((each.closest.zero for each in measures if each.clause == outcome.clause), default=0)
        if outcome.value and outcome.bound and outcome.size > zero:
            return outcome
        places = filter(None, (each.closest.place for each in measures))
        return min(places, key=lambda each: each.closeness, default=outcome)

    @property
    def trace(self) -> Trace:
        traced = (follower for follower in self.everyone() if follower.trace and follower.outcome)
        return next(
            (follower.trace for follower in traced if not follower.measure.fixed or _passes(follower)), []
        )


def _passes(follower: _Follower) -> bool:
    return follower.outcome is not None and follower.outcome.state <= State.TIE


def _worst(followers: Sequence[_Follower]) -> Outcome | None:
    outcome = None
    for follower in followers:
        outcome = worse(outcome, follower.outcome)
    return outcome


def follow(
    instance: Instance, monitors: Sequence[Monitor], horizon: int, shared: dict[Any, Any]
) -> Iterator[None]:
    """Evaluate the monitors on the instance, pausing after each block so that runs can share their passes."""
    history = History(milestones(horizon))
    frame = Frame(Parameters({}), instance, history, shared=shared)
    moving, still = list[Monitor](), list[Monitor]()
    for monitor in monitors:
        (moving if reads_steps(monitor.formula) else still).append(monitor)
    _each(still, frame.but(history=History()), horizon, True)
    if not moving:
        return
    try:
        blocks: Iterator[Observed] = iter(instance.blocks)
        if (block := next(blocks, None)) is None:
            for monitor in moving:
                _each([monitor], frame, horizon, True, has_blocks=False)
            return
        history.extend(block)
        _each(moving, frame, horizon, False)
        yield
        for block in blocks:
            history.extend(block)
            _each(moving, None, horizon, False)
            yield
        history.ended = history.last < horizon
        _each(moving, None, horizon, True)
    except (Exception, SystemExit) as error:
        for monitor in moving:
            monitor.error = monitor.error or error


def _each(
    monitors: Sequence[Monitor], frame: Frame | None, horizon: int, finished: bool, has_blocks: bool = True
) -> None:
    with np.errstate(all="ignore"):
        for monitor in monitors:
            if monitor.error is not None:
                continue
            try:
                if frame is not None and not has_blocks:
                    own = without_blocks(monitor.formula, frame, horizon)
                    monitor.begin(own, own.history.last)
                elif frame is not None:
                    monitor.begin(frame, horizon)
                for follower in monitor.everyone():
                    follower.advance(monitor, finished)
            except (Exception, SystemExit) as error:  # A model's own code runs here.
                monitor.error = error


def follow_all(
    instances: Sequence[Instance], monitors: Sequence[Sequence[Monitor]], horizons: Sequence[int]
) -> None:
    """Follow the runs of one draw side by side."""
    for _ in itertools.zip_longest(*map(follow, instances, monitors, horizons, itertools.repeat({}))):
        pass
