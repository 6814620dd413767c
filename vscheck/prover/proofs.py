"""A proof under construction, and the count of work that bounds the search for it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from vscheck.checker.problem import Problem
from vscheck.expressions.terms import Term
from vscheck.prover.results import Obligation

Solution = dict[Any, Term]  # Exact values at which a problem's facts have been checked.


@dataclass(frozen=True)
class Proof:
    """That a problem has no solution: the scripts, and the rules that join them."""

    obligations: tuple[Obligation, ...] = ()
    rules: frozenset[str] = frozenset()

    def __add__(self, other: "Proof") -> "Proof":
        return Proof(tuple(dict.fromkeys(self.obligations + other.obligations)), self.rules | other.rules)

    def named(self, label: str) -> "Proof":
        """The same proof, as a part of a larger step."""
        labels = (f"{label}: {step.label}" if step.label else label for step in self.obligations)
        return Proof(tuple(map(Obligation, labels, (step.smtlib for step in self.obligations))), self.rules)


Outcome = Proof | Solution | None


Prover = Callable[[Problem, "Budget"], Outcome]


class Budget:
    """Work is counted, not timed, so that load changes no verdict. A unit takes about a millisecond."""

    def __init__(self, units: float, parent: "Budget | None" = None) -> None:
        self.left, self._parent = units, parent

    def __bool__(self) -> bool:
        return self.left > 0

    def spend(self, units: float) -> None:
        self.left -= units
        if self._parent is not None:
            self._parent.spend(units)

    def share(self, part: float, most: float = inf) -> "Budget":
        return Budget(min(self.left * part, most), self)
