"""The example in docs/kernel.md."""

import re
from pathlib import Path

import pytest

from vscheck.prover.kernel import check_proofs

PAGE = (Path(__file__).parents[2] / "docs" / "kernel.md").read_text(encoding="utf-8")
[EXAMPLE] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize(("bound", "is_true"), [("(2 * eta * t)", True), ("(eta * t**2)", False)])
def test_the_rate_is_proved_and_a_faster_one_is_not(bound, is_true):
    names = {}
    exec(EXAMPLE.replace("/ (2 * eta * t)", f"/ {bound}"), names)
    checked = check_proofs([names["rate"]], {})
    assert checked["descent"].record.complete, checked["descent"].record.reason
    assert checked["rate"].record.complete == is_true, checked["rate"].record.reason
