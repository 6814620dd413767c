"""The scalar prover. docs/prover.md gives its syntax, method and limits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.prover.constants import bracket
from vscheck.prover.obligations import recheck, second_opinion
from vscheck.prover.orders import Orders, has_orders
from vscheck.prover.plain import decide_plain
from vscheck.prover.proofs import Budget
from vscheck.prover.results import Bracket, Decision, Obligation
from vscheck.prover.witnesses import judge
from vscheck.reading.parser import parse_term

__all__ = [
    "Bracket",
    "Decision",
    "Obligation",
    "decide",
    "entails",
    "recheck",
    "recheck_witness",
    "solve_constant",
]

UNITS = 12_000  # Of work, for each unit of effort.


def decide(statement: Statement, *, confirm: bool = False, effort: float = 1) -> Decision:
    """The verdict on a statement. With `confirm`, cvc5 re-checks each obligation of the proof."""
    if statement.doubts:
        return statement.decided(lambda reading: decide(reading, confirm=confirm, effort=effort))
    budget = Budget(UNITS * effort)
    decision = Orders(statement).decide(budget) if has_orders(statement) else decide_plain(statement, budget)
    return replace(decision, confirmation=second_opinion(decision.obligations)) if confirm else decision


def entails(
    hypotheses: Iterable[Any], goal: Any, *, effort: float = 1, assume_defined: bool = False
) -> Decision:
    """Whether SymPy formulas imply a goal: `proved` or `undecided`.

    Outside its domain a function has an arbitrary value, so the hypothesis `s == sqrt(x)` does not give
    `x >= 0`. The goal's terms are shown to be defined, unless `assume_defined`.
    """
    from vscheck.prover import entailment  # It imports SymPy, which claims given as text do not need.

    return entailment.entails(hypotheses, goal, effort, assume_defined)


def solve_constant(statement: Statement, name: str, *, effort: float = 1) -> Bracket:
    """The best value of a constant, between one value that is proved and one that is refuted."""
    return bracket(statement, name, lambda pinned: decide(pinned, effort=effort / 3))


def recheck_witness(statement: Statement, witness: Mapping[str, str]) -> Verdict | None:
    """`refuted` or `undefined` if the witness, or the family of a `<~`, still shows it. Otherwise None."""
    if statement.names and not witness:  # A pole that has no exact value is located afresh.
        decision = decide(statement)
        return decision.verdict if decision.verdict is Verdict.UNDEFINED and not decision.witness else None
    orders = Orders(statement) if has_orders(statement) else None
    names = orders.without_orders().names if orders else statement.names
    try:
        values = {name: parse_term(str(witness[name])) for name in names}
    except (InputError, KeyError):
        return None
    if any(name != (orders and orders.t.value) for value in values.values() for name in value.names):
        return None
    if orders:
        return orders.recheck(values)
    shown = judge(statement, values)
    return shown.verdict if shown else None
