"""Evaluates claims on the runs of one data set. That settles no claim, so it gives findings, not verdicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from vscheck.claims.claim import Claim
from vscheck.claims.model import Instance, Point
from vscheck.claims.results import ClaimResult, Part, Trials
from vscheck.claims.verdicts import Finding
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.monitor import Monitor, follow_all
from vscheck.evidence.evaluation.parameters import Missing
from vscheck.evidence.evaluation.regime import parameters_of, unmet
from vscheck.evidence.sampling.trials import Trial, describe_error, tightest

PRIORITY = (Finding.VIOLATED_HERE, Finding.HOLDS_HERE, Finding.OUTSIDE, Finding.SKIPPED)


def examine(
    claims: Sequence[Claim],
    results: Sequence[ClaimResult],
    runs: Mapping[str, tuple[Point, Instance]],
    horizon: int,
) -> None:
    """Fill in each result from the run that says most: a violation first, then one inside the hypotheses."""
    monitors: dict[str, dict[Any, Monitor]] = {name: {} for name in runs}
    trials = {
        claim.id: {
            name: Trial(claim, parameters_of(claim, runs[name][0]), monitors[name])
            for name in _nearest(claim, runs)
        }
        for claim in claims
    }
    instances = [instance for _, instance in runs.values()]
    follow_all(instances, [list(each.values()) for each in monitors.values()], [horizon] * len(runs))
    for claim, result in zip(claims, results, strict=True):
        found = [_finding(trial, name, runs[name][0]) for name, trial in trials[claim.id].items()]
        finding, result.reason, parts = min(found, key=lambda each: PRIORITY.index(each[0]))
        result.verdict, result.ok = finding, finding is not Finding.VIOLATED_HERE
        findings = [each[0] for each in found]
        result.trials = Trials(
            count=findings.count(Finding.HOLDS_HERE) + findings.count(Finding.VIOLATED_HERE),
            violations=findings.count(Finding.VIOLATED_HERE),
            outside=findings.count(Finding.OUTSIDE),
            outside_violations=sum(
                f is Finding.OUTSIDE and any(p.violations for p in ps) for f, _, ps in found
            ),
            parts=parts,
            tightest=min(
                (part.tightest for part in parts if part.tightest), key=lambda t: t.slack, default=None
            ),
        )


def _nearest(claim: Claim, runs: Mapping[str, tuple[Point, Instance]]) -> list[str]:
    """The runs whose parameters meet the hypotheses or, if there is none, the one that misses fewest."""
    try:
        missed = {name: len(unmet(claim, point)) for name, (point, _) in runs.items()}
    except Missing:
        return list(runs)[:1]
    return [name for name in runs if not missed[name]] or [min(runs, key=lambda name: missed[name])]


def _finding(trial: Trial, run: str, point: Point) -> tuple[Finding, str, list[Part]]:
    """The finding, its reason, and the parts that could be evaluated."""
    claim = trial.claim
    try:
        failing = unmet(claim, point) + trial.unmet
    except Missing as error:
        return Finding.SKIPPED, f"Skipped: {error}.", []
    errors = [monitor.error for _, monitor in trial.hypotheses if monitor.error]
    tested = [
        (part, monitor.outcome)
        for part, monitor in zip(claim.parts, trial.parts, strict=True)
        if not monitor.error
    ]
    faults = [
        monitor.error
        for monitor in trial.parts
        if monitor.error and not (tested and isinstance(monitor.error, Missing))
    ]
    parts = [
        Part(
            name=part.name, violations=outcome.state is State.VIOLATED, tightest=tightest(outcome, part.name)
        )
        for part, outcome in tested
        if outcome is not None
    ]
    violated = any(part.violations for part in parts)
    if violated:
        seen = "the inequality fails"
    elif faults:
        seen = f"it cannot be evaluated: {describe_error(faults[0])}"
    elif not parts or trial.state is State.UNSURE:
        seen = "the run is too short to tell"
    else:
        seen = "the inequality holds"
    if failing and not any(isinstance(error, Missing) for error in faults):
        return Finding.OUTSIDE, f"Under {run}, {seen}, outside {', '.join(failing)}.", parts
    if errors:
        return (
            Finding.SKIPPED,
            f"Under {run}, a hypothesis cannot be evaluated: {describe_error(errors[0])}.",
            [],
        )
    conclusive = violated or not (faults or not parts or trial.state is State.UNSURE)
    finding = Finding.SKIPPED if not conclusive else Finding.VIOLATED_HERE if violated else Finding.HOLDS_HERE
    return finding, f"Under {run}, {seen}.", parts
