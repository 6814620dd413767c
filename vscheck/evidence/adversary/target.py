"""One setting of a claim, as a function of its sampler's random numbers."""

import contextlib
import copy
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vscheck.claims.claim import Claim, Named
from vscheck.claims.model import Instance, Point
from vscheck.evidence.evaluation.arithmetic import noting_range, rounding_in, spread
from vscheck.evidence.evaluation.clauses import binds_steps
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.monitor import Monitor, follow_all
from vscheck.evidence.evaluation.regime import on_data, parameters_of
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.noise import Noise, Values, with_errors
from vscheck.evidence.randomness.precision import rounding
from vscheck.evidence.randomness.steering import Change, Steering, Tape
from vscheck.evidence.randomness.tracing import Runaway, cost_of, traced
from vscheck.evidence.sampling.tally import Place
from vscheck.evidence.sampling.trials import Trial, model_of, named_steps, step_axes, tightest
from vscheck.evidence.sampling.witness import Confirmation
from vscheck.expressions.language import Exists

STEPS = 100
"""Of a run that could go on, during the climb, unless the experiment names its own horizon."""
LOST_DIGITS = 1e-2
"""Of an observable's allowance for rounding at its usual size. Steering can make it far smaller than that,
as it can log(1 + exp(−x)), and then its digits may be gone although no nudge moves it."""
MOST_NUMBERS = 10**6


@dataclass(frozen=True)
class Foothold:
    experiment: int
    point: Point
    horizon: int


@dataclass(frozen=True)
class Look:
    """How the claim fares on one tape."""

    tape: Tape
    slack: float
    gap: float
    violation: Place | None
    is_tied: bool
    """Whether a strict inequality is within rounding of equality."""
    is_equal: bool
    """Whether its two sides are the very same number."""


def attackable(claim: Claim) -> tuple[Named, ...]:
    """The parts that one instance can break. No run can break an estimate or an "eventually"."""
    return (
        () if claim.estimate else tuple(part for part in claim.parts if not isinstance(part.formula, Exists))
    )


class Target:
    def __init__(self, claim: Claim, start: Foothold, seed: int, is_whole: bool = False) -> None:
        self.claim, self.start, self.parameters = copy.copy(claim), start, parameters_of(claim, start.point)
        self.claim.parts = attackable(claim)
        is_free = not claim.evidence[start.experiment].steps and not any(
            binds_steps(each.formula) for each in on_data(claim)
        )
        steps = [
            min(start.horizon, STEPS) if is_free and not is_whole else start.horizon,
            *named_steps(claim, self.parameters),
        ]
        model = model_of(claim, start.experiment)
        self.drawing = Drawing(model, start.point, seed, 0, max(steps) if start.horizon else None)
        self.rows: dict[str, int] = {}
        self.usual: dict[object, float] = {}
        self.observables, self.tries = step_axes(claim), 0
        self.most_lines, self.most_numbers = 1e7, MOST_NUMBERS
        self.cost = self._evaluation = 1.0
        self.lost_digits = LOST_DIGITS
        self.nearest: Look | None = None
        """Of the looks at which the claim holds, the one with the least slack."""

    @property
    def closest(self) -> float:
        return self.nearest.slack if self.nearest else math.inf

    def first_look(self) -> Look | None:
        """An ordinary draw inside the hypotheses, if there is one. It also shows what a draw costs."""
        for seed in range(20):
            steering = Steering({}, seed=seed)
            if (made := self.made(steering)) and not steering.used:
                return None
            if made and (look := self._judged(made[0], steering.used)):
                numbers = steering.continuous + steering.discrete + sum(map(len, look.tape.values()))
                work = cost_of(lambda: self.made(Steering(look.tape), is_traced=False))
                self.rows, self.cost = steering.rows, self._evaluation + work + numbers / 2e3
                self.most_lines, self.most_numbers = 1e4 * work + 3e4, 30 * numbers + 10**4
                return look
        return None

    def made(self, steering: Steering, is_traced: bool = True) -> tuple[Instance, set[str]] | None:
        """The instance, and how its floats left their range. None if it raises, overflows or loops."""
        steering.most, self.tries = self.most_numbers, self.tries + 1
        try:
            with noting_range() as notes, traced(self.most_lines) if is_traced else contextlib.nullcontext():
                instance = self.drawing.steered(steering)
        except (Exception, SystemExit, Runaway):
            return None
        return None if "overflow" in notes else (instance, notes)

    def look(self, tape: Tape, change: Change | None = None, direction: int | None = None) -> Look | None:
        """None also where the model gives no finite value, and outside the hypotheses."""
        with contextlib.nullcontext() if direction is None else rounding(direction):
            made = self.made(steering := Steering(tape, change))
        return self._judged(made[0], steering.used) if made else None

    def tie(self, look: Look) -> Confirmation | None:
        """The doubt that a tie raises, if it is a tie by the noise as measured too."""
        monitors: dict[Any, Monitor] = {}
        trial = Trial(self.claim, self.parameters, monitors, sampled=True)
        instance = Noise(replace(self.drawing, tape=look.tape), self.observables).at_least()
        follow_all([instance], [list(monitors.values())], [self.drawing.horizon or 0])
        if trial.error or trial.unmet or trial.state is not State.UNSURE:
            return None
        reason = "only in that a strict inequality is within rounding of equality"
        return Confirmation(refutes=False, reason=reason, leaves_doubt=True)

    def _judged(self, instance: Instance, tape: Tape) -> Look | None:
        monitors: dict[Any, Monitor] = {}
        trial = Trial(self.claim, self.parameters, monitors, sampled=True)
        try:
            instance = with_errors(instance, self.observables, self._floor)
        except FloatingPointError:
            return None
        follow_all([instance], [list(monitors.values())], [self.drawing.horizon or 0])
        if trial.error or trial.unmet or trial.mismatch:
            return None
        steps = sum(len(table) for monitor in trial.parts for table in monitor.frame.iterates.values())
        self._evaluation = (
            0.3 + 0.3 * sum(len(monitor.followers) for monitor in monitors.values()) + steps / 15
        )
        followers = [
            (part, follower)
            for part, monitor in zip(self.claim.parts, trial.parts, strict=True)
            for follower in monitor.followers
        ]
        failing = (
            Place(draw=0, tightest=tightest(each.outcome, part.name))
            for part, each in followers
            if each.outcome and each.outcome.state is State.VIOLATED
        )
        slack, gap = (
            min((each.measure.nearest[k] for _, each in followers), default=math.inf) for k in (0, 1)
        )
        ties = [
            tightest(each.outcome, part.name)
            for part, each in followers
            if each.outcome and each.outcome.state is State.UNSURE
        ]
        is_equal = any(tie.value is not None and tie.value == tie.bound for tie in ties)
        used = {name: each for name, each in tape.items() if len(each)}
        look = Look(used, slack, gap, next(failing, None), bool(ties), is_equal)
        if slack < self.closest and not look.violation:
            self.nearest = look
        return look

    def _floor(self, series: Values) -> Any:
        if np.count_nonzero(~np.isfinite(series.values)):
            raise FloatingPointError
        peak = series.peak(series.size)
        if series.name not in self.usual:
            self.usual[series.name] = float(np.median(peak.ravel()[: None if series.axis is None else 2]))
        error = self.lost_digits * rounding_in(series.values) * np.maximum(peak, self.usual[series.name])
        return spread(error, series.size.shape)
