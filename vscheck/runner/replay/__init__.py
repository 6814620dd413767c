"""Checks each verdict of a saved report against the statement that it shows. docs/replay.md says how."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from vscheck.claims.results import ClaimResult, Report
from vscheck.errors import InputError
from vscheck.reading.names import spelled_as
from vscheck.runner.job import one_blas_thread
from vscheck.runner.joining import unqualified
from vscheck.runner.library import matching, matching_in
from vscheck.runner.replay.files import Origins
from vscheck.runner.replay.outcomes import Replayed, Replays
from vscheck.runner.replay.verdicts import ReplayOfFile


def read_report(path: str | Path) -> Report:
    """A saved `report.json`.

    >>> from tempfile import TemporaryDirectory
    >>> from vscheck import Claim, check
    >>> with TemporaryDirectory() as folder:
    ...     _ = check(Claim("square", holds="x^2 >= 0"), out=folder)
    ...     report = read_report(Path(folder) / "report.json")
    >>> [(result.id, str(result.verdict)) for result in report.claims]
    [('square', 'proved')]
    """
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


def replay(
    report: Report, patterns: Sequence[str] = (), claims: str | Path | Sequence[str | Path] | None = None
) -> Replays:
    """For each claim, or each that the patterns match, whether the evidence bears its verdict out.

    `claims` names your claims files or folders. A Python file is run only if it is named here.

    >>> from vscheck import Claim, check
    >>> report = check(Claim("square", holds="x^2 >= x"))
    >>> [each.outcome for each in replay(report)]
    ['confirmed']
    >>> report.claims[0].witness = {"x": "2"}
    >>> [(each.outcome, each.detail) for each in replay(report)]
    [('failed', 'its witness does not show it refuted')]
    """
    results = [*report.claims, *report.rests_on]
    if not report.claims:
        raise InputError("the report has no claims, so there is nothing to replay")
    uses = Counter(result.id for result in results)
    for pattern in patterns:
        if not any(_is_named(result, pattern) for result in results):
            raise InputError(f"the report has no claim {pattern!r}")
    named = [claims] if isinstance(claims, str | Path) else claims or []
    origins, stray = Origins(report, list(map(Path, named))), _stray_pins(report, results)

    @cache
    def audit(origin: str | None) -> ReplayOfFile:
        chosen, others = (
            [unqualified(result) for result in group if result.origin == origin]
            for group in (report.claims, report.rests_on)
        )
        found = origins.find(origin, {each.id for each in chosen}, {each.digest for each in chosen} - {""})
        return ReplayOfFile(report, chosen, others, found)

    def one(result: ClaimResult) -> Replayed:
        if uses[result.id] > 1:
            return Replayed(result.id, result.verdict, "failed", "the report has this id twice")
        if stray:
            return Replayed(
                result.id, result.verdict, "failed", f"no claim has the pinned constant {stray[0]}"
            )
        library = audit(result.origin).origin.library
        with library.importable() if library else nullcontext():
            return replace(audit(result.origin).replay(unqualified(result).id), id=result.id)

    with one_blas_thread():
        return Replays(
            one(each) for each in results if not patterns or any(_is_named(each, p) for p in patterns)
        )


def _is_named(result: ClaimResult, pattern: str) -> bool:
    """By its id in the report, or as `check` would choose it."""
    own = result.id.removeprefix(f"{result.qualifier}:")
    return bool(matching(pattern, [result.id]) or matching_in(result.qualifier, pattern, [own]))


def _stray_pins(report: Report, results: Sequence[ClaimResult]) -> list[str]:
    """The pins of no constant. An older report may leave out a lemma, to which any pin may belong."""
    if {id for result in results for id in result.depends_on} - {result.id for result in results}:
        return []
    names = {name for result in results for name in result.constants}
    return [name for name in report.pins if spelled_as(name, names) not in names]
