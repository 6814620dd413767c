"""Writing reports so that a reader never finds half of one."""

import os
from collections.abc import Mapping
from pathlib import Path

from vscheck.claims.results import Report
from vscheck.errors import InputError
from vscheck.report.html import report_page


def write_report(report: Report, out: Path) -> None:
    """Write `report.json` and `report.html` under `out`. Neither is replaced until both are ready."""
    data = report.model_dump_json(indent=1) + "\n"
    _write_together({out / "report.json": data, out / "report.html": report_page(report)})


def write_atomically(path: Path, text: str) -> None:
    _write_together({path: text})


def _write_together(texts: Mapping[Path, str]) -> None:
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            drafts[path].write_text(text, encoding="utf-8", newline="")
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
