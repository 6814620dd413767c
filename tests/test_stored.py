"""Reports and claims files of every released format still open, whole. Never edit the stored files."""

import json
from pathlib import Path

import pytest

from vscheck import check, read_report, replay

FORMATS = sorted((Path(__file__).parent / "stored").iterdir())


def contains(new, old):
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_stored_files(folder):
    report = read_report(folder / "report.json")
    assert contains(report.model_dump(mode="json"), json.loads((folder / "report.json").read_text("utf-8")))
    outcomes = {each.id: each.outcome for each in replay(report, claims=folder)}
    assert outcomes == {
        "likely": "skipped",
        "sure": "confirmed",
        "tangent": "confirmed",
        "square": "confirmed",
    }
    again = check(folder, profile="quick")
    assert [(each.id, each.verdict) for each in again.claims] == [
        (each.id, each.verdict) for each in report.claims
    ]
