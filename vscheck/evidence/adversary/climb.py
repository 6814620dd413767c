"""The adversary: a climb on a sampler's random numbers, toward data that breaks a claim.

A claim that must always hold, must hold for whatever its sampler can return. So a violation counts if it is
beyond the model's noise, is no artefact of its arithmetic, is confirmed in balls, and survives a small random
change. One that does not survive may have probability zero.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vscheck.claims.context import Context
from vscheck.claims.results import AdversaryRecord, Record
from vscheck.evidence.adversary.artefacts import is_artefact
from vscheck.evidence.adversary.moves import moved, patterns, shaken, with_one_end
from vscheck.evidence.adversary.target import Foothold, Look, Target
from vscheck.evidence.evaluation.regime import as_text
from vscheck.evidence.randomness.steering import Tape, is_continuous
from vscheck.evidence.sampling.tally import Place
from vscheck.evidence.sampling.witness import Confirm, Confirmation, witness_of

SHAKES, SURVIVORS = 16, 3
FALSE_ALARMS = 4


class Attacked(Record):
    record: AdversaryRecord
    experiment: int | None = None
    witness: dict[str, str] | None = None
    tape: dict[str, list[float]] | None = None
    place: Place | None = None
    confirmation: Confirmation | None = None
    """With a witness that it does not confirm, the claim is in doubt."""


class Climber:
    """Keeps each move that leaves the claim no further from failing, by one measure of that."""

    def __init__(
        self, target: Target, look: Look, measure: Callable[[Look], float], seed: Sequence[int]
    ) -> None:
        self.target, self.best, self.measure, self.rng = target, look, measure, np.random.default_rng(seed)
        self.ordinary, self.height = look, measure(look)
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
        self.found, self.targets, self.last = Attacked(record=self.record), list[Target](), 0.0

    def result(self) -> Attacked:
        targets = [Target(self.claim, start, self.context.seed) for start in self.attack.starts]
        looks = [(target, look) for target in targets if (look := target.first_look())]
        self.record.steered, self.targets = bool(looks), targets
        self.last = sum(target.tries for target in targets)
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
        target, is_broken = climber.target, False
        self.last += share * min(self.attack.tries, self.attack.work / target.cost)
        while not is_broken and self.record.tries < self.last and self.false_alarms < FALSE_ALARMS:
            if look := target.look(next(climber.proposals)):
                is_broken = self._breaks(climber, look)
            self.record.tries = sum(each.tries for each in self.targets)
        return is_broken

    def _breaks(self, climber: Climber, look: Look) -> bool:
        target = climber.target
        if look.violation is None:
            if look.is_tied and not self.found.confirmation and _ties_in_a_region(target, look, climber.rng):
                self.found.confirmation = target.tie(look)
            climber.consider(look)
            return False
        generic = _surviving(target, look, climber.rng)
        if generic is None or is_artefact(target, climber.ordinary, generic):
            self.record.exceptional += 1
            return False
        if self._confirmed(target, look) or self._confirmed(target, generic):
            return True
        self.false_alarms, target.lost_digits = self.false_alarms + 1, 1e3 * target.lost_digits
        return False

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


def _ties_in_a_region(target: Target, look: Look, rng: np.random.Generator) -> bool:
    """Whether a strict inequality is tied with a probability above zero, as max(x, 0) > 0 is."""
    if not any(map(is_continuous, look.tape)):
        return True
    nearby = (target.look(shaken(look.tape, 5e-2, rng)) for _ in range(SURVIVORS))
    return look.is_equal and all(near is not None and near.is_equal for near in nearby)


def _surviving(target: Target, look: Look, rng: np.random.Generator) -> Look | None:
    """A violation near this one, if they fill a region.

    A rank or a count can stay wrong in floats under a very small change, so that one must move the sides. And
    a rare branch, such as u < 1e-5, needs one of the draws to stay at the end of its range.
    """
    shakes: list[tuple[Callable[[], Tape], bool]] = [
        (lambda: shaken(look.tape, 5e-2, rng), False),
        (lambda: with_one_end(shaken(look.tape, 5e-2, rng), look.tape, rng), False),
        (lambda: shaken(look.tape, 1e-2, rng, keeps_ends=True), True),
        (lambda: shaken(look.tape, 1e-5, rng, keeps_ends=True), True),
    ]
    for shake, must_move in shakes:
        survivors: dict[object, Look] = {}
        for attempt in range(SHAKES):
            if (near := target.look(shake())) and near.violation:
                at = near.violation.tightest
                survivors[f"{at.value or 0:.8g} {at.bound or 0:.8g}" if must_move else attempt] = near
            if len(survivors) == (2 * SURVIVORS if must_move else SURVIVORS):
                return next(iter(survivors.values()))
            if attempt == SHAKES // 2 and not survivors:
                break
    return None
