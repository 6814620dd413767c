"""The worked example that docs/kernel.md points to."""

import runpy
from pathlib import Path

from vscheck import at_every_step, t
from vscheck.runner.proving import check_proofs

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "proofs" / "examples" / "gradient_descent.py"))


def test_the_rate_is_proved_and_a_faster_one_is_not():
    rate, gap, distance, eta = (EXAMPLE[name] for name in ("rate", "gap", "distance", "eta"))
    faster = rate.variant("faster", holds=at_every_step(gap(t) <= distance(0) ** 2 / (eta * t**2), since=1))
    checked = check_proofs([rate, faster], {})
    assert checked[rate.id].record.complete, checked[rate.id].record.reason
    assert "could not show the conclusion" in checked["faster"].record.reason
