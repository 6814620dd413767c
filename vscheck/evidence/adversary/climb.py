"""The adversary: a climb on a sampler's random numbers, toward data that breaks a claim.

A claim that must always hold, must hold for whatever its sampler can return. So a violation counts if it is
beyond the model's noise, is confirmed in balls, and survives a small random change. One that does not
survive may have probability zero.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from vscheck.claims.claim import Claim
from vscheck.claims.context import Context
from vscheck.claims.model import Instance, Point
from vscheck.claims.results import AdversaryRecord, Record
from vscheck.evidence.adversary.moves import moved, patterns, shaken
from vscheck.evidence.evaluation.arithmetic import rounding_in
from vscheck.evidence.evaluation.clauses import binds_steps
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.regime import as_text, on_data, parameters_of
from vscheck.evidence.evaluation.watch import Watch, follow_all
from vscheck.evidence.randomness.drawing import Drawing
from vscheck.evidence.randomness.noise import Values, with_errors
from vscheck.evidence.randomness.steering import Steering, Tape
from vscheck.evidence.randomness.tracing import Runaway, traced
from vscheck.evidence.sampling.tally import Place
from vscheck.evidence.sampling.trials import Trial, model_of, named_steps, step_axes, tightest
from vscheck.evidence.sampling.witness import Confirm, Confirmation, witness_of

STEPS = 100
"""Of a run that could go on, unless the experiment names its own horizon."""
LOST_DIGITS = 1e-2
"""Of an observable's allowance for rounding at its usual size. Steering can make it far smaller than that,
as it can log(1 + exp(−x)), and then its digits may be gone although no nudge moves it."""
SHAKES, SURVIVORS = 16, 3
FALSE_ALARMS = 4
MOST_NUMBERS = 10**6


@dataclass(frozen=True)
class Foothold:
    experiment: int
    point: Point
    horizon: int


class Attacked(Record):
    record: AdversaryRecord
    experiment: int | None = None
    witness: dict[str, str] | None = None
    tape: dict[str, list[float]] | None = None
    place: Place | None = None
    confirmation: Confirmation | None = None
    """With a witness that it does not confirm, the claim is in doubt."""


@dataclass(frozen=True)
class Look:
    """How the claim fares on one tape."""

    tape: Tape
    slack: float
    gap: float
    violation: Place | None


class Target:
    """One setting of a claim, as a function of the sampler's random numbers."""

    def __init__(self, claim: Claim, start: Foothold, seed: int) -> None:
        self.claim, self.start, self.parameters = claim, start, parameters_of(claim, start.point)
        is_free = not claim.evidence[start.experiment].steps and not any(
            binds_steps(each.formula) for each in on_data(claim)
        )
        steps = [
            min(start.horizon, STEPS) if is_free else start.horizon,
            *named_steps(claim, self.parameters),
        ]
        model = model_of(claim, start.experiment)
        self.drawing = Drawing(model, start.point, seed, 0, max(steps) if start.horizon else None)
        self.rows: dict[str, int] = {}
        self.usual: dict[object, float] = {}
        self.most_lines, self.cost, self._evaluation = 1e7, 1.0, 1.0
        self.lost_digits, self.closest = LOST_DIGITS, math.inf

    def first_look(self) -> Look | None:
        """An ordinary draw inside the hypotheses, if there is one. It also shows what a draw costs."""
        for seed in range(20):
            steering = Steering({}, seed=seed)
            if made := self._made(steering):
                instance, lines = made
                numbers = sum(map(len, steering.used.values()))
                if not 0 < numbers <= MOST_NUMBERS:
                    return None
                self.rows, self.most_lines = steering.rows, 100 * lines + 1e5
                if look := self._judged(instance, steering.used):
                    # In milliseconds, roughly, but counted, so that load changes no verdict.
                    self.cost = self._evaluation + lines / 200 + numbers / 1e3
                    return look
        return None

    def _made(self, steering: Steering) -> tuple[Instance, int] | None:
        try:
            with np.errstate(all="ignore", over="raise"), traced(self.most_lines) as count:
                return self.drawing.steered(steering), count.lines
        except (Exception, SystemExit, Runaway):
            return None

    def look(self, tape: Tape) -> Look | None:
        """None where the model raises, loops or gives no finite value, and outside the hypotheses."""
        steering = Steering(tape)
        made = self._made(steering)
        return self._judged(made[0], steering.used) if made else None

    def _judged(self, instance: Instance, tape: Tape) -> Look | None:
        watches: dict[Any, Watch] = {}
        trial = Trial(self.claim, self.parameters, watches, sampled=True)
        try:
            instance = with_errors(instance, step_axes(self.claim), self._floor)
        except FloatingPointError:
            return None
        follow_all([instance], [list(watches.values())], [self.drawing.horizon or 0])
        if trial.error or trial.unmet or trial.mismatch:
            return None
        steps = sum(len(table) for watch in trial.parts for table in watch.frame.iterates.values())
        self._evaluation = 0.3 + 0.3 * sum(len(watch.followers) for watch in watches.values()) + steps / 15
        followers = [
            (part, follower)
            for part, watch in zip(self.claim.parts, trial.parts, strict=True)
            for follower in watch.followers
        ]
        failing = (
            Place(draw=0, tightest=tightest(each.outcome, part.name))
            for part, each in followers
            if each.outcome and each.outcome.state is State.VIOLATED
        )
        slack, gap = (
            min((each.measure.nearest[k] for _, each in followers), default=math.inf) for k in (0, 1)
        )
        self.closest = min(self.closest, slack)
        return Look({name: each for name, each in tape.items() if len(each)}, slack, gap, next(failing, None))

    def _floor(self, series: Values) -> Any:
        if not np.isfinite(series.values).all():
            raise FloatingPointError
        peak = series.peak(series.size)
        usual = self.usual.setdefault(
            series.name, float(np.median(peak.ravel()[: None if series.axis is None else 2]))
        )
        error = self.lost_digits * rounding_in(series.values) * np.maximum(peak, usual)
        return np.broadcast_to(error, series.size.shape)


class Climber:
    """Keeps each move that leaves the claim no further from failing, by one measure of that."""

    def __init__(
        self, target: Target, look: Look, measure: Callable[[Look], float], seed: Sequence[int]
    ) -> None:
        self.target, self.best, self.measure, self.rng = target, look, measure, np.random.default_rng(seed)
        self.height = measure(look)
        self.proposals = self._proposals()

    def _proposals(self) -> Iterator[Tape]:
        yield from patterns(self.best.tape, self.target.rows)
        while True:  # A move that helps is made again, for as long as it helps.
            before = self.best
            rows = dict.fromkeys(before.tape, 1) | self.target.rows
            yield moved(before.tape, rows, self.rng)
            while self.measure(self.best) < self.measure(before) and _same_shape(before.tape, self.best.tape):
                ahead = {key: 2 * np.asarray(x) - before.tape[key] for key, x in self.best.tape.items()}
                before = self.best
                yield ahead

    def consider(self, look: Look) -> None:
        # With no place that clearly holds, all are ties, which is as near as a claim comes to failing.
        height = self.measure(look) if look.slack < math.inf or self.height == math.inf else 0
        if height <= self.height and look.tape:
            self.best, self.height = look, height


def _same_shape(first: Tape, second: Tape) -> bool:
    return {name: len(x) for name, x in first.items()} == {name: len(x) for name, x in second.items()}


@dataclass(frozen=True)
class Attack:
    """A request to attack a claim from some of its settings, within so many tries and so much work."""

    claim: str
    starts: tuple[Foothold, ...]
    tries: int
    work: float
    seconds: ClassVar[float] = 0.6

    def run(self, context: Context) -> Attacked:
        return _Attacking(self, context).result()


class _Attacking:
    def __init__(self, attack: Attack, context: Context) -> None:
        self.attack, self.context, self.claim = attack, context, context.claims[attack.claim]
        self.record, self.false_alarms = AdversaryRecord(steered=False), 0
        self.found = Attacked(record=self.record)

    def result(self) -> Attacked:
        targets = [Target(self.claim, start, self.context.seed) for start in self.attack.starts]
        looks = [(target, look) for target in targets if (look := target.first_look())]
        self.record.steered = bool(looks)
        # The relative slack cannot see a bound of 0. The gap can, but it also falls when all shrinks.
        measures: list[tuple[Callable[[Look], float], float]] = [
            (lambda x: x.slack, 0.7),
            (lambda x: x.gap, 0.3),
        ]
        for kind, (measure, share) in enumerate(measures):
            climbers = [Climber(*each, measure, [self.context.seed, kind, k]) for k, each in enumerate(looks)]
            rounds = len(climbers).bit_length() + 1
            for _ in range(rounds if climbers else 0):
                for climber in climbers:
                    if self._climb(climber, share / rounds / len(climbers)):
                        return self.found
                climbers = sorted(climbers, key=lambda each: each.height)[: (len(climbers) + 1) // 2]
        if (nearest := min(targets, key=lambda target: target.closest)).closest < math.inf:
            self.record.closest, self.record.at = nearest.closest, as_text(nearest.start.point)
        return self.found

    def _climb(self, climber: Climber, share: float) -> bool:
        """Whether it broke the claim."""
        target = climber.target
        last = self.record.tries + share * min(self.attack.tries, self.attack.work / target.cost)
        while self.record.tries < last and self.false_alarms < FALSE_ALARMS:
            self.record.tries += 1
            if (look := target.look(next(climber.proposals))) is None:
                continue
            if look.violation is None:
                climber.consider(look)
            elif (generic := self._surviving(target, look, climber.rng)) is None:
                self.record.exceptional += 1
            elif self._confirmed(target, look) or self._confirmed(target, generic):
                return True
            else:
                self.false_alarms, target.lost_digits = self.false_alarms + 1, 1e3 * target.lost_digits
        return False

    def _surviving(self, target: Target, look: Look, rng: np.random.Generator) -> Look | None:
        """A violation near this one, if they fill a region.

        A rank or a count can stay wrong in floats under a very small change, so that one must move the sides.
        """
        for size, must_move in ((1e-2, False), (1e-6, True)):
            survivors = []
            for _ in range(SHAKES):
                self.record.tries += 1
                if (near := target.look(shaken(look.tape, size, rng))) and near.violation:
                    survivors.append((near, near.violation.tightest))
                if len(survivors) == SURVIVORS:
                    if must_move and len({(at.value, at.bound) for _, at in survivors}) < SURVIVORS:
                        break
                    return survivors[0][0]
        return None

    def _confirmed(self, target: Target, look: Look) -> bool:
        assert look.violation is not None
        start, tape = (
            target.start,
            {name: np.asarray(numbers).tolist() for name, numbers in look.tape.items()},
        )
        witness = witness_of(start.point, self.context.seed, look.violation)
        confirmation = Confirm(self.claim.id, start.experiment, witness, tape).run(self.context)
        if confirmation.refutes or confirmation.leaves_doubt:
            self.found = Attacked(
                record=self.record,
                experiment=start.experiment,
                witness=witness,
                tape=tape,
                place=look.violation,
                confirmation=confirmation,
            )
        if confirmation.refutes:
            self.record.closest, self.record.at = look.violation.tightest.slack, as_text(start.point)
        return confirmation.refutes
