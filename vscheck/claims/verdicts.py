"""The answers that a check can give."""

from enum import StrEnum
from typing import Literal


class Verdict(StrEnum):
    """The answer on one claim. It equals its name, and is true only if the claim passed.

    >>> Verdict.REFUTED == "refuted", Verdict.REFUTED.status, bool(Verdict.REFUTED)
    (True, 'FAIL', False)
    """

    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    REJECTED = "rejected"
    VACUOUS = "vacuous"
    UNDEFINED = "undefined"
    UNDECIDED = "undecided"

    @property
    def status(self) -> Literal["PASS", "FAIL", "OPEN"]:
        if self in (Verdict.PROVED, Verdict.SUPPORTED):
            return "PASS"
        return "OPEN" if self is Verdict.UNDECIDED else "FAIL"

    def __bool__(self) -> bool:
        return self.status == "PASS"

    def meets(self, expect: str | None) -> bool:
        """Whether this is the expected verdict. Without an expectation, a claim is expected to hold."""
        return expect == self.value or {"PASS": "holds", "FAIL": "fails"}.get(self.status) == (
            expect or "holds"
        )


EXPECTATIONS = ("holds", "fails", *(verdict.value for verdict in Verdict))


class Finding(StrEnum):
    """What one data set shows. It cannot settle a claim, so these are not verdicts, and none is true.

    >>> bool(Finding("holds-here"))
    False
    """

    HOLDS_HERE = "holds-here"
    VIOLATED_HERE = "violated-here"
    OUTSIDE = "outside"
    SKIPPED = "skipped"

    def __bool__(self) -> bool:
        return False
