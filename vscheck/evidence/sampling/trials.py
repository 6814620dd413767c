"""Draws instances and evaluates claims on them. Claims that ask for the same draw share it, and its runs."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, ClassVar, cast

from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim
from vscheck.claims.context import Context
from vscheck.claims.experiments import Growth, Profile
from vscheck.claims.model import Instance, Model, Point
from vscheck.claims.results import Tightest
from vscheck.errors import located
from vscheck.evidence.evaluation.agreement import Agreement, defined_in, observables_of
from vscheck.evidence.evaluation.arithmetic import ROUNDING
from vscheck.evidence.evaluation.clauses import binds_steps, fixed_steps
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.measure import Outcome
from vscheck.evidence.evaluation.monitor import Monitor, follow_all, reads_steps
from vscheck.evidence.evaluation.parameters import Parameters, Unevaluable, parameters_in
from vscheck.evidence.evaluation.recheck import follows_from_data
from vscheck.evidence.evaluation.regime import on_data, parameters_of
from vscheck.evidence.randomness.drawing import Drawing, generator, instances_of, setting_key
from vscheck.evidence.randomness.noise import Noise, Steps
from vscheck.evidence.randomness.sources import sources_of
from vscheck.evidence.sampling.controls import controls_of
from vscheck.evidence.sampling.tally import PartTally, Place, Tally

AUDITED_STEPS = 1000
STRICT_STEPS = 200
"""Of a run, in which a strict inequality that holds is held against the noise."""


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


@lru_cache(maxsize=1024)
def step_axes(claim: Claim) -> Steps:
    """The claim's observables, each with the place of its step among its indices."""
    return {
        term.observable.name: next((k for k, index in enumerate(term.args) if index.counts_steps), None)
        for term in observables_of(claim)
    }


class Trial:
    """One claim on one instance. `monitors` holds the instance's monitors, which claims share.

    A `sampled` instance can be made again to measure its noise, and is held against the claim's definitions.
    """

    def __init__(
        self,
        claim: Claim,
        parameters: Parameters,
        monitors: dict[Any, Monitor],
        controls: Sequence[Boolean | None] = (),
        fit: Fit | None = None,
        traced: bool = False,
        sampled: bool = False,
    ) -> None:
        def monitor(formula: Boolean, *options: Any) -> Monitor:
            key = (
                formula,
                options if any(options) else (),
                tuple(map(parameters.point.get, parameters_in(formula))),
            )
            if key not in monitors:
                monitors[key] = Monitor(formula, parameters, *options)
            return monitors[key]

        self.claim = claim
        self.hypotheses = [(each, monitor(each.formula)) for each in on_data(claim)]
        counted = claim.failure is not None
        self.parts = [
            monitor(part.formula, claim.tolerance, fit, traced, counted, sampled) for part in claim.parts
        ]
        self.controls = [
            None if formula is None else monitor(formula, claim.tolerance) for formula in controls
        ]
        self.agreements: list[Agreement] = []
        for term in defined_in(claim) if sampled else ():
            key = (term, traced, tuple(map(parameters.point.get, parameters_in(term))))
            if key not in monitors:
                monitors[key] = Agreement(term, parameters, thorough=traced)
            self.agreements.append(cast(Agreement, monitors[key]))

    @property
    def mismatch(self) -> str:
        return next(filter(None, (each.fault for each in self.agreements)), "")

    def in_doubt(self, conclusion_counts: bool, draw: int) -> list[Monitor]:
        """The outcomes that noise in the model's values might explain.

        Noise can also make a strict inequality hold, as in det X ≠ 0 for a singular X. That is looked for
        in the first draw, and wherever the gap is tiny.
        """
        parts = self.parts if conclusion_counts and not (self.unmet or self.error) else []

        def is_doubtful(monitor: Monitor, found: Outcome) -> bool:
            is_small = abs(found.value - found.bound) < ROUNDING
            holds_strictly = monitor.is_strict and found.state <= State.TIE and (draw == 0 or is_small)
            return holds_strictly or found.state is State.VIOLATED

        return [
            monitor
            for monitor in (*self.agreements, *parts)
            if (found := monitor.outcome) and is_doubtful(monitor, found)
            if not follows_from_data(found.clause, monitor.frame)
        ]

    @property
    def unmet(self) -> list[str]:
        """The hypotheses on data that fail here."""
        return [
            each.name or str(each.formula) for each, monitor in self.hypotheses if _state(monitor) > State.TIE
        ]

    @property
    def error(self) -> BaseException | None:
        monitors = [monitor for _, monitor in self.hypotheses] + ([] if self.unmet else self.parts)
        return next((monitor.error for monitor in monitors if monitor.error), None)

    @property
    def state(self) -> State:
        return max(map(_state, self.parts))

    def tally(self, draw: int, inside: bool) -> Tally:
        state = self.state
        if inside and (mismatch := self.mismatch):
            return Tally(error=mismatch, mismatch=mismatch)
        if inside and self.error is not None:
            return Tally(error=describe_error(self.error))
        if not inside or self.unmet:
            return Tally(outside=1, outside_violations=state is State.VIOLATED)
        outcomes = [monitor.outcome for monitor in self.parts]
        places = [
            Place(draw=draw, tightest=tightest(outcome, part.name)) if outcome else None
            for part, outcome in zip(self.claim.parts, outcomes, strict=True)
        ]
        failed = [outcome is not None and outcome.state is State.VIOLATED for outcome in outcomes]
        runs = [monitor.frame.history.last for monitor in self.parts if monitor.frame.history.last >= 0]
        unseen = (binds_steps(each.formula) and not w.frame.history.ended for each, w in self.hypotheses)
        return Tally(
            count=1,
            untested=[each.term.observable.name for each in self.agreements if each.is_untested],
            cut_short=state is State.VIOLATED and any(unseen),
            violations=state is State.VIOLATED,
            unsure=state is State.UNSURE,
            ties=state is State.TIE,
            parts=[
                PartTally(violations=bad, tightest=place) for bad, place in zip(failed, places, strict=True)
            ],
            controls=[
                int(monitor is not None and _state(monitor) >= State.UNSURE) for monitor in self.controls
            ],
            first_violation=next((place for bad, place in zip(failed, places, strict=True) if bad), None),
            starts={name: start for outcome in outcomes if outcome for name, start in outcome.start.items()},
            horizon=min(runs, default=None),
            trace=next((monitor.trace for monitor in self.parts if monitor.trace), []),
        )


def _state(monitor: Monitor) -> State:
    outcome = None if monitor.error else monitor.outcome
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


def allow_for_noise(monitors: Sequence[Monitor], drawing: Drawing, names: Steps) -> None:
    """Revise each of these outcomes that the noise in the model's values explains, or may explain."""

    def outcomes(
        chosen: Sequence[Monitor], instance: Callable[[], Instance]
    ) -> dict[Monitor, Outcome | None]:
        again = [monitor.again() for monitor in chosen]
        if again:
            follow_all([instance()], [again], [drawing.horizon or 0])
        return {monitor: each.outcome for monitor, each in zip(chosen, again, strict=True)}

    def fails(outcome: Outcome | None) -> bool:
        return outcome is not None and outcome.state is State.VIOLATED

    passing = [monitor for monitor in monitors if not fails(monitor.outcome)]
    if len(passing) == len(monitors) and drawing.horizon:
        drawing = replace(drawing, horizon=min(drawing.horizon, STRICT_STEPS))
    noise = Noise(drawing, names)
    for monitor, outcome in outcomes(passing, noise.at_least).items():
        monitor.revised = outcome if outcome and outcome.state is State.UNSURE else None
    monitors = [monitor for monitor in monitors if monitor not in passing]
    for monitor, outcome in outcomes(monitors, noise.at_most).items():
        monitor.revised = outcome if fails(outcome) else None
    doubtful = [monitor for monitor in monitors if monitor.revised is None]
    repeated = outcomes(doubtful, lambda: noise.instance)
    for monitor, outcome in outcomes(doubtful, noise.at_least).items():
        if not fails(repeated[monitor]):
            raise Irreproducible(
                "A violation did not come back when its draw was made again, so the model keeps state or has "
                "another source of randomness than `rng`"
            )
        first = monitor.outcome
        assert first is not None
        is_explained = outcome is not None and outcome.state <= State.TIE
        monitor.revised = replace(first, state=State.TIE if is_explained else State.UNSURE, slack=0)


class Irreproducible(Unevaluable):
    pass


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
        cause = describe_error(error)
        failed = Tally(error=cause, mismatch=cause * isinstance(error, Irreproducible))
        self.tally.add(failed if self.probe.inside else Tally(outside=1))

    def begin(self, draw: int, monitors: dict[Any, Monitor]) -> Trial:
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
        traced = self.probe.traced and draw == 0
        return Trial(self.claim, self.parameters, monitors, controls, self.fit, traced, self.probe.inside)

    def end(self, trial: Trial, draw: int) -> None:
        tally = trial.tally(draw, self.probe.inside)
        if self.fit and not tally.count:
            self.fit.value = self._before
        elif self.fit and self.fit.value is not None and (self.each_draw or self.fit.value != self._before):
            tally.needed, tally.larger_is_weaker = [self.fit.value], self.fit.larger_is_weaker
        self.tally.add(tally)


def _settle(trials: Mapping[_Probing, Trial], drawing: Drawing) -> None:
    """Allow for the noise of one run, once for all the claims that it violates."""
    doubts = {
        each: monitors
        for each, trial in trials.items()
        # Along a family, no verdict rests on how often a likely claim fails.
        if (monitors := trial.in_doubt(not each.each_draw or each.claim.failure is None, drawing.number))
    }
    names = {name: axis for each in doubts for name, axis in step_axes(each.claim).items()}
    try:
        if doubts:
            allow_for_noise(list(dict.fromkeys(chain(*doubts.values()))), drawing, names)
    except (Exception, SystemExit) as error:
        for each in doubts:
            each.fail(error)


@dataclass(frozen=True)
class Audit:
    """A request to check that a model's randomness all comes from `rng`. Its result is the fault, if any."""

    claim: str
    experiment: int
    point: Point
    horizon: int
    seconds: ClassVar[float] = 0.02

    def run(self, context: Context) -> str:
        claim = context.claims[self.claim]
        model, terms = model_of(claim, self.experiment), observables_of(claim)
        firsts = ((term.observable.name, tuple((*i.choices, 0)[0] for i in term.args)) for term in terms)
        calls = (
            tuple(firsts) if model.draw else ()
        )  # A subclass's functions may be costly, and are its own affair.
        horizon = min(self.horizon, AUDITED_STEPS) or None
        return sources_of(model, frozenset(self.point.items()), horizon, calls).fault(step_axes(claim))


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
                instances = instances_of(model, rng, list(runs.values()))
            except (Exception, SystemExit) as error:
                for each in active:
                    each.fail(error)
                continue
            monitors: dict[Any, dict[Any, Monitor]] = {run: {} for run in runs}
            trials = {}
            for each in active:
                with each.reporting():
                    trials[each] = each.begin(draw, monitors[each.run])
            follow_all(
                instances,
                [list(each.values()) for each in monitors.values()],
                [horizon for _, horizon in runs],
            )
            for run, (point, horizon) in runs.items():
                sharing = {
                    each: trial for each, trial in trials.items() if each.run == run and each.probe.inside
                }
                has_run = any(each.probe.horizon for each in sharing)
                _settle(sharing, Drawing(model, point, context.seed, draw, horizon if has_run else None))
            for each, trial in trials.items():
                with each.reporting():
                    if not each.tally.error:
                        each.end(trial, draw)
                each.tally.random = each.tally.random or _position(rng) != unused
        return [each.tally for each in probings]
