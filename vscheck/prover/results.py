"""What the prover hands back."""

from dataclasses import asdict, dataclass
from typing import Literal

from vscheck.claims.verdicts import Verdict

Direction = Literal["at least", "at most"] | None  # What the constant must be, beside its best value.


@dataclass(frozen=True)
class Obligation:
    """A self-contained SMT-LIB script that has no solution, and the step that this shows."""

    label: str
    smtlib: str

    def to_json(self) -> dict[str, str]:
        return asdict(self)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str
    witness: dict[str, str] | None = None  # Exact values. For a refuted `<~`, the family.
    sides: dict[str, str] | None = None  # Each side of the comparison that failed, with its value.
    constant: str | None = None  # A K with which a proved `<~` holds.
    family: dict[str, str] | None = None  # Terms in a whole number t, along which a `<~` fails as t grows.
    obligations: tuple[Obligation, ...] = ()
    confirmation: Literal["confirmed", "timeout"] | None = None


@dataclass(frozen=True)
class Bracket:
    """A constant's best value lies between `proved` and `refuted`. Either is None if none was found."""

    name: str
    proved: str | None
    refuted: str | None
    direction: Direction  # None also if a value beyond the refuted one was proved.
    reason: str
