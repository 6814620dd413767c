"""Claims as pytest tests."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from vscheck.claims.claim import Claim
from vscheck.claims.results import ClaimResult
from vscheck.runner.checking import check
from vscheck.runner.describe import statements
from vscheck.runner.joining import unqualified


def as_tests(*targets: str | Path | Claim, **options: Any) -> Callable[[str], None]:
    """One test a claim: write `test_claims = as_tests("mine.py")` in a test file. The options are `check`'s.

    A test passes if its claim comes out as expected. The claims are checked together, once.

    >>> test_claims = as_tests(Claim("square", holds="x^2 >= 0"), profile="quick")
    >>> test_claims("square")  # As pytest calls it.
    """
    import pytest

    @cache
    def results() -> dict[tuple[str | None, str], ClaimResult]:
        return {(each.origin, unqualified(each).id): each for each in check(*targets, **options).claims}

    places = {each.id: (each.origin, unqualified(each).id) for each in statements(targets)}

    @pytest.mark.parametrize("claim", places)
    def test(claim: str) -> None:
        result = results()[places[claim]]
        if not result.ok:
            witness = f"\nWitness: {result.witness}" if result.witness else ""
            expected = result.expect or "holds"
            pytest.fail(
                f"{claim} is {result.verdict} (expected: {expected}). {result.reason}{witness}", pytrace=False
            )

    return test
