"""One claim on one draw: its hypotheses, its parts and its controls."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim, observables_of
from vscheck.claims.experiments import Profile
from vscheck.claims.model import Model
from vscheck.claims.results import Tightest
from vscheck.errors import located
from vscheck.evidence.evaluation.agreement import Agreement, defined_in
from vscheck.evidence.evaluation.arithmetic import ROUNDING
from vscheck.evidence.evaluation.clauses import binds_steps, fixed_steps
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.monitor import Monitor, reads_steps
from vscheck.evidence.evaluation.outcomes import Outcome
from vscheck.evidence.evaluation.parameters import Parameters, Unevaluable
from vscheck.evidence.evaluation.recheck import follows_from_data
from vscheck.evidence.evaluation.regime import on_data
from vscheck.evidence.randomness.noise import Steps
from vscheck.evidence.sampling.controls import controls_of
from vscheck.evidence.sampling.tally import PartTally, Place, Tally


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
            key = formula, options if any(options) else (), parameters.read_by(formula)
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
            key = (term, traced, parameters.read_by(term))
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
        outcomes = [monitor.closest for monitor in self.parts]
        failed = [outcome is not None and outcome.state is State.VIOLATED for outcome in outcomes]
        places = [
            Place(draw=draw, tightest=tightest(outcome, part.name), fails=bad) if outcome else None
            for part, outcome, bad in zip(self.claim.parts, outcomes, failed, strict=True)
        ]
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
            furthest=max(runs, default=0),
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
