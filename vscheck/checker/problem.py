"""A problem: formulas that are to be met together, or shown to exclude each other."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from vscheck.expressions.terms import TRUE, Term, join


@dataclass(frozen=True)
class Problem:
    """A conjunction of formulas, to be solved or shown to have no solution. The negated goal comes last.

    Outside its domain a function takes an arbitrary value, so a condition that matters must be a fact.
    """

    facts: tuple[Term, ...]
    integers: frozenset[Any] = frozenset()
    implied: frozenset[Term] = field(default=frozenset(), compare=False)  # Facts that a subproblem may drop.

    def plus(self, *formulas: Term) -> "Problem":
        added = dict.fromkeys(part for f in formulas for part in f.parts("and") if part != TRUE)
        return replace(self, facts=(*(fact for fact in self.facts if fact not in added), *added))

    def replace(self, subterms: dict[Term, Term]) -> "Problem":
        return Problem(tuple(fact.replace(subterms) for fact in self.facts), self.integers)

    @cached_property
    def formula(self) -> Term:
        return join("and", list(self.facts))

    @cached_property
    def names(self) -> tuple[Any, ...]:
        return self.formula.names

    @property
    def hypotheses(self) -> "Problem":
        return replace(self, facts=self.facts[:-1])
