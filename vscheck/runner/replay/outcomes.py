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


class NotBorneOut(Exception):
    """The evidence does not show what the report says."""


class NotChecked(Exception):
    """The verdict cannot be confirmed from what is at hand."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotBorneOut(otherwise)
