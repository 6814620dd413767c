"""What replaying a verdict can come to."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Replayed:
    """`skipped` says that nothing contradicts the verdict, and `detail` says what was left unchecked."""

    id: str
    verdict: str
    outcome: Literal["confirmed", "failed", "skipped"]
    detail: str

    def __bool__(self) -> bool:
        return self.outcome == "confirmed"


class Replays(list[Replayed]):
    """True only if some verdict was confirmed and none failed, so that `assert replay(report)` is a test."""

    def __bool__(self) -> bool:
        outcomes = {each.outcome for each in self}
        return "confirmed" in outcomes and "failed" not in outcomes


class NotBorneOut(Exception):
    """The evidence does not show what the report says."""


class NotChecked(Exception):
    """The verdict cannot be confirmed from what is at hand."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotBorneOut(otherwise)
