"""Draws instances and evaluates claims on them. Claims that ask for the same draw share it, and its runs."""

import contextlib
import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim
from vscheck.claims.context import Context
from vscheck.claims.experiments import Growth, Profile
from vscheck.claims.model import Instance, Model, Point
from vscheck.claims.results import Tightest
from vscheck.errors import located
from vscheck.evidence.evaluation.clauses import binds_steps, fixed_steps
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.measure import Outcome, State
from vscheck.evidence.evaluation.parameters import Parameters, Unevaluable, parameters_in
from vscheck.evidence.evaluation.regime import as_text, on_data, parameters_of
from vscheck.evidence.evaluation.watch import Watch, follow_all, reads_steps
from vscheck.evidence.sampling.controls import controls_of
from vscheck.evidence.sampling.tally import PartTally, Place, Tally


@dataclass(frozen=True)
class Probe:
    """A request to evaluate a claim on some of the draws of one setting."""

    claim: str
    experiment: int
    point: Point
    horizon: int
    draws: range
    inside: bool = True
    """Whether the setting meets the hypotheses on parameters."""
    thorough: bool = True
    """Whether to evaluate the controls and fit the constant as well."""
    traced: bool = False


def model_of(claim: Claim, experiment: int) -> Model:
    model = claim.evidence[experiment].model or claim.model
    assert model is not None
    return model


@lru_cache(maxsize=1024)
def _formulas(claim: Claim) -> list[Boolean]:
    return [each.formula for each in (*claim.parts, *claim.given, *controls_of(claim))]


def horizon_of(claim: Claim, experiment: int, profile: Profile) -> int:
    return (
        (claim.evidence[experiment].steps or profile.steps) if any(map(reads_steps, _formulas(claim))) else 0
    )


def named_steps(claim: Claim, parameters: Parameters) -> list[int]:
    """The steps that a run must reach whatever its horizon, such as T in x(T)."""
    return [parameters.whole(step) for formula in _formulas(claim) for step in fixed_steps(formula)]


def setting_key(model: Model, point: Point) -> str:
    return repr((model.name, sorted(as_text(model.drawn_from(point)).items())))


def generator(seed: int, key: str, draw: int) -> np.random.Generator:
    """The randomness of one draw. It depends on nothing else, so neither do results on how work is split."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(key.encode()).digest()[:16]), draw])


class Trial:
    """One claim on one instance. `watches` holds the instance's watches, which claims share."""

    def __init__(
        self,
        claim: Claim,
        parameters: Parameters,
        watches: dict[Any, Watch],
        controls: Sequence[Boolean | None] = (),
        fit: Fit | None = None,
        traced: bool = False,
    ) -> None:
        def watch(formula: Boolean, *options: Any) -> Watch:
            key = (
                formula,
                options if any(options) else (),
                tuple(map(parameters.point.get, parameters_in(formula))),
            )
            if key not in watches:
                watches[key] = Watch(formula, parameters, *options)
            return watches[key]

        self.claim = claim
        self.hypotheses = [(each, watch(each.formula)) for each in on_data(claim)]
        counted = claim.failure is not None
        self.parts = [watch(part.formula, claim.tolerance, fit, traced, counted) for part in claim.parts]
        self.controls = [None if formula is None else watch(formula, claim.tolerance) for formula in controls]

    @property
    def unmet(self) -> list[str]:
        """The hypotheses on data that fail here."""
        return [
            each.name or str(each.formula) for each, watch in self.hypotheses if _state(watch) > State.TIE
        ]

    @property
    def error(self) -> BaseException | None:
        watches = [watch for _, watch in self.hypotheses] + ([] if self.unmet else self.parts)
        return next((watch.error for watch in watches if watch.error), None)

    @property
    def state(self) -> State:
        return max(map(_state, self.parts))

    def tally(self, draw: int, inside: bool) -> Tally:
        state = self.state
        if inside and self.error is not None:
            return Tally(error=describe_error(self.error))
        if not inside or self.unmet:
            return Tally(outside=1, outside_violations=state is State.VIOLATED)
        outcomes = [watch.outcome for watch in self.parts]
        places = [
            Place(draw=draw, tightest=tightest(outcome, part.name)) if outcome else None
            for part, outcome in zip(self.claim.parts, outcomes, strict=True)
        ]
        failed = [outcome is not None and outcome.state is State.VIOLATED for outcome in outcomes]
        runs = [watch.frame.history.last for watch in self.parts if watch.frame.history.last >= 0]
        unseen = (binds_steps(each.formula) and not w.frame.history.ended for each, w in self.hypotheses)
        return Tally(
            count=1,
            cut_short=state is State.VIOLATED and any(unseen),
            violations=state is State.VIOLATED,
            unsure=state is State.UNSURE,
            ties=state is State.TIE,
            parts=[
                PartTally(violations=bad, tightest=place) for bad, place in zip(failed, places, strict=True)
            ],
            controls=[int(watch is not None and _state(watch) >= State.UNSURE) for watch in self.controls],
            first_violation=next((place for bad, place in zip(failed, places, strict=True) if bad), None),
            starts={name: start for outcome in outcomes if outcome for name, start in outcome.start.items()},
            horizon=min(runs, default=None),
            trace=next((watch.trace for watch in self.parts if watch.trace), []),
        )


def _state(watch: Watch) -> State:
    outcome = None if watch.error else watch.outcome
    return outcome.state if outcome else State.HOLDS


def tightest(outcome: Outcome, part: str) -> Tightest:
    at = {}
    for index, value in outcome.at.items():
        extremes = outcome.extremes if index.role == "example" else None
        at[index.name] = (
            f"the {('least', 'greatest')[value % 2]} with {extremes.label} {extremes.classes[value // 2]}"
            if extremes
            else str(value)
        )
    left, right = (side if math.isfinite(side) else None for side in (outcome.value, outcome.bound))
    return Tightest(
        slack=outcome.slack,
        value=left,
        bound=right,
        inside_tails=outcome.clause.inside_tails,
        part=part,
        at=at,
    )


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, Unevaluable) else located(error)


def draw_instances(
    model: Model, seed: int, draw: int, runs: Sequence[tuple[Point, int]]
) -> Sequence[Instance]:
    return _instances(model, generator(seed, setting_key(model, runs[0][0]), draw), runs)


def _instances(
    model: Model, rng: np.random.Generator, runs: Sequence[tuple[Point, int]]
) -> Sequence[Instance]:
    instances = list(model.instances(rng, *zip(*runs, strict=True)))
    if len(instances) != len(runs) or not all(isinstance(each, Instance) for each in instances):
        raise Unevaluable(f"{model.name} must return one instance for each setting, as an Instance")
    return instances


def _position(rng: Any) -> object:
    """What changes when a generator is used."""
    return rng.bit_generator.state, rng.bit_generator.seed_seq.n_children_spawned


class _Probing:
    """One probe, from draw to draw."""

    def __init__(self, probe: Probe, claim: Claim) -> None:
        self.probe, self.claim, self.tally = probe, claim, Tally()
        self.parameters = parameters_of(claim, probe.point)
        self.horizon = probe.horizon
        with self.reporting():
            self.horizon = max(
                [
                    probe.horizon,
                    *(named_steps(claim, self.parameters) if probe.inside and probe.horizon else ()),
                ]
            )
        self.run = frozenset(probe.point.items()), self.horizon
        experiment = claim.evidence[probe.experiment]
        self.each_draw = isinstance(experiment, Growth)
        constant = experiment.constant if isinstance(experiment, Growth) else claim.fit
        self.fit = Fit(constant.name) if constant is not None and probe.thorough else None

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """A fault counts against this claim alone."""
        try:
            yield
        except (Exception, SystemExit) as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        self.tally.add(Tally(error=describe_error(error)) if self.probe.inside else Tally(outside=1))

    def begin(self, draw: int, watches: dict[Any, Watch]) -> Trial:
        controls: list[Boolean | None] = []
        if self.probe.thorough and not self.each_draw:
            # One failure catches the control of a sure claim; that of a likely claim needs its rate.
            caught = self.tally.controls if self.claim.failure is None else []
            controls = [
                None if caught and caught[place] else control.formula
                for place, control in enumerate(controls_of(self.claim))
            ]
        if self.fit and self.each_draw:
            self.fit = Fit(self.fit.name)
        self._before = self.fit.value if self.fit else None
        return Trial(
            self.claim, self.parameters, watches, controls, self.fit, self.probe.traced and draw == 0
        )

    def end(self, trial: Trial, draw: int) -> None:
        tally = trial.tally(draw, self.probe.inside)
        if self.fit and not tally.count:
            self.fit.value = self._before
        elif self.fit and self.fit.value is not None and (self.each_draw or self.fit.value != self._before):
            tally.needed, tally.larger_is_weaker = [self.fit.value], self.fit.larger_is_weaker
        self.tally.add(tally)


@dataclass(frozen=True)
class Batch:
    """A task: probes whose settings all give the same data."""

    probes: tuple[Probe, ...]
    seconds: ClassVar[float] = 0.05

    def run(self, context: Context) -> list[Tally]:
        model = model_of(context.claims[self.probes[0].claim], self.probes[0].experiment)
        probings = [_Probing(probe, context.claims[probe.claim]) for probe in self.probes]
        key = setting_key(model, self.probes[0].point)
        for draw in sorted({draw for probe in self.probes for draw in probe.draws}):
            active = [each for each in probings if draw in each.probe.draws and not each.tally.error]
            if not active:
                continue
            runs = {each.run: (each.probe.point, each.horizon) for each in active}
            rng = generator(context.seed, key, draw)
            unused = _position(rng)
            try:
                instances = _instances(model, rng, list(runs.values()))
            except (Exception, SystemExit) as error:
                for each in active:
                    each.fail(error)
                continue
            watches: dict[Any, dict[Any, Watch]] = {run: {} for run in runs}
            trials = {}
            for each in active:
                with each.reporting():
                    trials[each] = each.begin(draw, watches[each.run])
            follow_all(
                instances,
                [list(each.values()) for each in watches.values()],
                [horizon for _, horizon in runs],
            )
            for each, trial in trials.items():
                with each.reporting():
                    each.end(trial, draw)
                each.tally.random = each.tally.random or _position(rng) != unused
        return [each.tally for each in probings]
