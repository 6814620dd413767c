"""Claims as pytest tests."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from vscheck.claims.claim import Claim
from vscheck.claims.results import ClaimResult
from vscheck.runner.checking import check
from vscheck.runner.library import select


def as_tests(*targets: str | Path | Claim, **options: Any) -> Callable[[str], None]:
    """One test a claim: write `test_claims = as_tests("mine.py")` in a test file. The options are `check`'s.

    A test passes if its claim comes out as expected. The claims are checked together, once.
    """
    import pytest

    @cache
    def results() -> dict[str, ClaimResult]:
        return {result.id: result for result in check(*targets, **options).claims}

    @pytest.mark.parametrize("claim", select(targets)[1])
    def test(claim: str) -> None:
        result = results()[claim]
        if not result.ok:
            witness = f"\nWitness: {result.witness}" if result.witness else ""
            expected = result.expect or "holds"
            pytest.fail(
                f"{claim} is {result.verdict} (expected: {expected}). {result.reason}{witness}", pytrace=False
            )

    return test
