"""The prover: it looks for certificates, and reports what the checker makes of them.

Nothing in this package is trusted. docs/prover.md gives its methods and limits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from vscheck.checker import (
    Certificate,
    Entailment,
    InvalidCertificate,
    Obligation,
    check_entailment,
    check_statement,
)
from vscheck.checker.certificate import rejecting_malformed
from vscheck.checker.orders import Orders, has_orders
from vscheck.checker.witnesses import is_scalar, outcome_at
from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError, InternalError
from vscheck.expressions.terms import Term
from vscheck.prover.answers.next_steps import MORE_WORK
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.constants import bracket
from vscheck.prover.inequalities import Proposal, propose_inequality
from vscheck.prover.layers import HINTS, rule_out
from vscheck.prover.obligations import recheck, second_opinion
from vscheck.prover.orders import propose_with_orders, prove_unbounded
from vscheck.prover.readings import under_each_reading
from vscheck.prover.reasons import spell
from vscheck.prover.results import Bracket, Decision
from vscheck.prover.storage import certificate_from_json, certificate_to_json
from vscheck.reading.parser import parse_term

__all__ = [
    "Bracket",
    "Decision",
    "Obligation",
    "decide",
    "entails",
    "propose",
    "recheck",
    "recheck_witness",
    "solve_constant",
]

# Units of work, for each unit of effort.
UNITS = 12_000
MOST_EFFORT = 5  # That of the deep profile.
STEP_UNITS = 3000
_REJECTED = "A method's certificate was rejected"


def decide(
    statement: Statement, *, confirm: bool = False, effort: float = 1, to_refute: bool = False
) -> Decision:
    """The verdict on a statement. With `confirm`, cvc5 re-checks each obligation of the proof.

    `to_refute` spends all the work on a counterexample, where a proof would be of no use.

    >>> print(decide(Statement.of("log(x) <= x - 1", given=["x > 0"])).verdict)
    proved
    """
    if statement.doubts:
        return under_each_reading(statement, lambda reading: decide(reading, confirm=confirm, effort=effort))
    budget, earlier = WorkBudget(UNITS * effort), HINTS.set(statement.hints)
    try:
        if has_orders(statement):
            decision = _checked(statement, propose_with_orders(Orders(statement), budget))
        else:
            decision = _checked(statement, propose_inequality(statement, budget, to_refute))
    except InvalidCertificate as error:
        decision = Decision(Verdict.UNDECIDED, f"{_REJECTED}: {error}.")
    finally:
        HINTS.reset(earlier)
    if decision.verdict is Verdict.UNDECIDED and budget.ran_out and effort < MOST_EFFORT:
        decision = replace(decision, reason=f"{decision.reason} {MORE_WORK}")
    return replace(decision, confirmation=second_opinion(decision.obligations)) if confirm else decision


def _checked(statement: Statement, proposal: Proposal) -> Decision:
    """The checker's verdict, on the certificate as it will be stored."""
    if proposal.certificate is None:
        return Decision(Verdict.UNDECIDED, proposal.reason)
    with rejecting_malformed():
        stored = certificate_to_json(proposal.certificate)
    ruling = check_statement(statement, certificate_from_json(stored))
    if proposal.example is not None and outcome_at(statement, proposal.example) is not None:
        raise InternalError(f"a proved claim fails at {spell(proposal.example)}")
    return Decision(
        ruling.verdict,
        proposal.reason,
        ruling.witness,
        proposal.sides,
        ruling.constant,
        ruling.witness if proposal.certificate.rule == "family" else None,
        ruling.obligations,
        certificate=stored,
    )


def propose(entailment: Entailment, effort: float = 1) -> Certificate | None:
    """A certificate for `check_entailment`, or None if none was found.

    >>> from sympy.abc import x
    >>> step = Entailment.of([x > 1], x**2 > x)
    >>> len(check_entailment(step, propose(step)))
    1
    """
    budget, steps = WorkBudget(STEP_UNITS * effort), []
    try:
        for _, problem in entailment.premises():
            if (step := rule_out(problem, budget)) is None:
                return None
            steps.append(step)
    except InvalidCertificate:
        return None
    return Certificate("entailed", by=tuple(steps))


def entails(
    hypotheses: Iterable[Any], goal: Any, *, effort: float = 1, assume_defined: bool = False
) -> Decision:
    """Whether SymPy formulas imply a goal: `proved` or `undecided`.

    Outside its domain a function has an arbitrary value, so the hypothesis `s == sqrt(x)` does not give
    `x >= 0`. The goal's terms are shown to be defined, unless `assume_defined`.

    >>> from sympy.abc import x
    >>> print(entails([x > 1], 1 / x < 1).verdict)
    proved
    """
    entailment = Entailment.of(hypotheses, goal, assume_defined)
    if (certificate := propose(entailment, effort)) is None:
        wanted = "follow" if assume_defined else "be defined and to follow"
        return Decision(
            Verdict.UNDECIDED, f"{entailment.goal} was not shown to {wanted} from the hypotheses."
        )
    try:
        obligations = check_entailment(entailment, certificate)
    except InvalidCertificate as error:
        return Decision(Verdict.UNDECIDED, f"{_REJECTED}: {error}.")
    reason = "The goal follows from the hypotheses."
    return Decision(
        Verdict.PROVED, reason, obligations=obligations, certificate=certificate_to_json(certificate)
    )


def solve_constant(statement: Statement, name: str, *, effort: float = 1) -> Bracket:
    """The best value of a constant, between one value that is proved and one that is refuted.

    >>> solve_constant(Statement.of("x*(1 - x) <= c"), "c").proved
    '1/4'
    """
    return bracket(statement, name, lambda pinned: decide(pinned, effort=effort / 3))


def recheck_witness(statement: Statement, witness: Mapping[str, str]) -> Verdict | None:
    """`refuted` or `undefined` if the witness, or the family of a `<~`, still shows it. Otherwise None.

    It says nothing of other points, where a term may be undefined: `check_statement` does.

    >>> print(recheck_witness(Statement.of("x^2 >= x"), {"x": "1/2"}))
    refuted
    """
    if statement.names and not witness:  # A pole that has no exact value is located afresh.
        decision = decide(statement)
        return decision.verdict if decision.verdict is Verdict.UNDEFINED and not decision.witness else None
    orders = Orders(statement) if has_orders(statement) else None
    plain = orders.rest if orders else statement
    if not is_scalar(plain):  # Its spelling is no point, so it is compared with the one that is found afresh.
        decision = decide(statement)
        return decision.verdict if witness and decision.witness == witness else None
    try:
        point = {name: parse_term(str(witness[name])) for name in plain.names}
    except (InputError, KeyError):
        return None
    if any(name != (orders and orders.t.value) for value in point.values() for name in value.names):
        return None
    if orders and any(value.names for value in point.values()):
        is_unbounded = any(_is_unbounded(orders, link, point) for link in orders.links)
        return Verdict.REFUTED if is_unbounded else None
    consequences = [plain, *map(orders.with_any_constant, orders.links)] if orders else [plain]
    results = (result for each in consequences if (result := outcome_at(each, point)) is not None)
    return next((Verdict.REFUTED if result is False else Verdict.UNDEFINED for result in results), None)


def _is_unbounded(orders: Orders, link: Term, family: dict[str, Term]) -> bool:
    proposal = prove_unbounded(orders, link, family, WorkBudget(UNITS / 2))
    if proposal is None or proposal.certificate is None:
        return False
    growth = orders.along(link, family, *proposal.certificate.hints[2:])
    try:
        return check_statement(growth, proposal.certificate.by[0]).verdict is Verdict.PROVED
    except InvalidCertificate:
        return False
