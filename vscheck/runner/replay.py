"""Re-checks the witnesses and proof obligations of a saved report, without any search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from vscheck.claims.context import Context
from vscheck.claims.experiments import PROFILES
from vscheck.claims.results import ClaimResult, Report
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.paper import FOLDER
from vscheck.prover import recheck, recheck_witness
from vscheck.reading.parser import parse_value
from vscheck.runner.job import context_of
from vscheck.runner.joining import unqualified
from vscheck.runner.library import Library, load, matching

Outcome = Literal["confirmed", "failed", "skipped"]


@dataclass(frozen=True)
class Replayed:
    id: str
    verdict: str
    outcome: Outcome
    detail: str


def read_report(path: str | Path) -> Report:
    """A saved `report.json`."""
    try:
        return Report.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{path}: not a vscheck report ({where + ': ' if where else ''}{first['msg']})"
        ) from None


def replay(report: Report, patterns: Sequence[str] = (), claims: Path | None = None) -> list[Replayed]:
    """`claims` is the claims file, if it is no longer where the report says."""
    results = {result.id: result for result in report.claims}
    for pattern in patterns:
        if not matching(pattern, results):
            raise InputError(f"the report has no claim {pattern!r}")

    @cache
    def library(origin: str | None) -> Library:
        return load(FOLDER if origin is None else claims or Path(origin))

    @cache
    def context(origin: str | None) -> Context:
        pins = {name: parse_value(value) for name, value in report.pins.items()}
        return context_of(
            [library(origin)], pins, PROFILES.get(report.profile, PROFILES["default"]), report.seed
        )

    def one(result: ClaimResult) -> tuple[Outcome, str]:
        if result.verdict in (Verdict.PROVED, Verdict.VACUOUS):
            return _obligations(result)
        if result.verdict not in (Verdict.REFUTED, Verdict.UNDEFINED, Verdict.REJECTED):
            return "skipped", "it has no witness and no proof"
        if result.scalar is not None:
            return _scalar(result)
        if result.origin == "" and claims is None:
            return "skipped", "it was not loaded from a file; name one that defines it with --claims"
        with library(result.origin).importable():
            return _sampled(unqualified(result), context(result.origin))

    chosen = [
        result for id, result in results.items() if not patterns or any(matching(p, [id]) for p in patterns)
    ]
    return [Replayed(result.id, result.verdict, *one(result)) for result in chosen]


def _obligations(result: ClaimResult) -> tuple[Outcome, str]:
    scripts = result.proof.obligations if result.proof else []
    if not scripts:
        return "skipped", "its proof has no solver obligations"
    statuses = [recheck(script) for script in scripts]
    if open_ones := len(scripts) - statuses.count("unsat"):
        return "failed", f"{open_ones} of {len(scripts)} proof obligations are not shown unsatisfiable"
    return (
        "confirmed",
        f"{len(scripts)} proof obligation{'s are' if len(scripts) > 1 else ' is'} unsatisfiable",
    )


def _scalar(result: ClaimResult) -> tuple[Outcome, str]:
    verdict = recheck_witness(Statement.from_json(result.scalar), result.witness or {})
    if verdict == result.verdict:
        return "confirmed", f"the witness shows it {verdict}"
    return (
        "failed",
        f"the witness shows it {verdict}, not {result.verdict}"
        if verdict is not None
        else "the witness no longer shows it",
    )


def _sampled(result: ClaimResult, context: Context) -> tuple[Outcome, str]:
    from vscheck.evidence.sampling.witness import Confirm

    if (
        result.verdict is Verdict.REJECTED
        and result.witness
        and "draw" not in result.witness
        and (result.growth or result.law)
    ):
        kind = "the misfit of a law" if result.law else "a trend along a family"
        return "skipped", f"{kind} has no single witness; run its command again"
    claim = context.claims.get(result.id)
    if claim is None or result.experiment not in range(len(claim.evidence)):
        return "failed", "its file no longer has this claim or its experiment"
    if (result.verdict is Verdict.REJECTED) != (claim.failure is not None):
        return "failed", f"one draw cannot show this claim to be {result.verdict}"
    assert result.experiment is not None
    found = Confirm(result.id, result.experiment, result.witness or {}).run(context)
    return "confirmed" if found.refutes else "failed", found.reason
