"""Requests to make draws, on each of which all the claims that share it are tried."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar

from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim, observables_of
from vscheck.claims.context import Context
from vscheck.claims.experiments import Growth
from vscheck.claims.model import Instance, Point
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.monitor import Monitor, follow_all
from vscheck.evidence.evaluation.outcomes import Outcome
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import as_text, parameters_of
from vscheck.evidence.randomness.drawing import Drawing, generator, instances_of, setting_key
from vscheck.evidence.randomness.noise import Noise, Steps
from vscheck.evidence.randomness.sources import sources_of
from vscheck.evidence.sampling.controls import controls_of
from vscheck.evidence.sampling.tally import Tally
from vscheck.evidence.sampling.trials import (
    Trial,
    describe_error,
    model_of,
    named_steps,
    step_axes,
)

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

    def __repr__(self) -> str:
        """It names a task in the store, and SymPy is slow to print a setting."""
        return repr(vars(self) | {"point": as_text(self.point)})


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

    @property
    def claims(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(probe.claim for probe in self.probes))

    def parts(self) -> list["Batch"]:
        return [Batch((probe,)) for probe in self.probes]

    def joined(self, results: Sequence[list[Tally] | None]) -> list[Tally | None]:
        return [each[0] if each else None for each in results]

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


def batches(probes: Sequence[Probe], context: Context) -> Iterator[tuple[Batch, list[int]]]:
    """Tasks in the order of their draws, each with the places of the probes that it serves."""
    sharing: dict[object, list[int]] = {}
    for place, probe in enumerate(probes):
        model = model_of(context.claims[probe.claim], probe.experiment)
        sharing.setdefault((model, setting_key(model, probe.point)), []).append(place)
    for places in sharing.values():
        ranges = [probes[place].draws for place in places]
        first, end = min(each.start for each in ranges), max(each.stop for each in ranges)
        # Each task fits the constants and catches the controls anew, so none is left with only a few draws.
        length = math.ceil((end - first) / min(max((end - first) // 10, 1), 8)) or 1
        for start in range(first, end, length):
            cut = {
                k: range(max(r.start, start), min(r.stop, start + length))
                for k, r in zip(places, ranges, strict=True)
            }
            if served := [place for place in places if cut[place]]:
                yield Batch(tuple(replace(probes[place], draws=cut[place]) for place in served)), served
