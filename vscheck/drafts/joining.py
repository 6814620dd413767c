"""Joins the proofs of some lemmas, and of a link from those, in one certificate of the link."""

from collections.abc import Sequence
from typing import NamedTuple

from vscheck.checker import Certificate, InvalidCertificate, check_statement
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.verdicts import link_problems
from vscheck.claims.statement import Statement
from vscheck.drafts.attempts import Decided, attempt
from vscheck.drafts.questions import LinkClaim
from vscheck.expressions.terms import apply
from vscheck.prover import UNITS, Decision
from vscheck.prover.attempts import Reduction, WorkBudget, is_valid
from vscheck.prover.layers import rule_out, with_fact
from vscheck.prover.storage import certificate_from_json, certificate_to_json


class Piece(NamedTuple):
    """A statement, and that its denial has no solution. Its hypotheses may be earlier pieces."""

    statement: Statement
    proof: Certificate

    @classmethod
    def of(cls, found: Decided) -> "Piece":
        return cls(found.statement, certificate_from_json(found.decision.certificate).by[-1])

    @classmethod
    def shown(cls, statement: Statement, effort: float) -> "Piece | None":
        proof = rule_out(_denial(statement), WorkBudget(UNITS * effort))
        return cls(statement, proof) if proof else None


def joined(link: LinkClaim, pieces: Sequence[Piece], effort: float) -> Decided | None:
    """The last piece has the link as its goal."""
    used = {each for piece in pieces for each in piece.statement.hypotheses}
    known, both = link.bearing([*link.given, *link.assumed]), apply("add", *link.goal.args)
    # A truth with the link's terms has the same proof that they have values, and the same example.
    # More hypotheses may show the search where that example is.
    for wanted in dict.fromkeys((frozenset(used), frozenset((*used, *known)))):
        hypotheses = [each for each in (*link.given, *link.assumed) if each in wanted]
        if (frame := attempt(link.about(apply("eq", both, both)), hypotheses, effort)).is_proof:
            break
    else:
        return None
    statement = link.statement(hypotheses)
    try:
        defined, example, _ = certificate_from_json(frame.decision.certificate).by
        steps = defined, example, _cut(_denial(statement), pieces, effort)
        stored = certificate_to_json(Certificate("proved", by=steps))
        ruling = check_statement(statement, certificate_from_json(stored))
    except InvalidCertificate:
        return None
    decision = Decision(ruling.verdict, "", obligations=ruling.obligations, certificate=stored)
    return Decided(statement, decision, tuple(each for each in statement.hypotheses if each in frame.stated))


def _cut(problem: Problem, pieces: Sequence[Piece], effort: float) -> Certificate:
    """Each piece but the last becomes a fact."""
    first, *rest = pieces
    if not rest:
        return _inside(problem, first, effort)
    goal = first.statement.goal
    denied, granted = (each.problem for each in premises(problem, "cases", (goal,)))
    return Certificate("cases", (goal,), (_inside(denied, first, effort), _cut(granted, rest, effort)))


def _inside(problem: Problem, piece: Piece, effort: float) -> Certificate:
    """The piece's proof in the larger problem. What it took for its terms to have values is shown first."""
    known, goal, (*facts, _) = Reduction(problem), problem.facts[-1], _denial(piece.statement).facts
    for fact in (each for each in facts if each not in problem.facts):
        known = with_fact(known, fact, lambda each: each != goal, WorkBudget(UNITS * effort / 10))
    known = known.keeping((*facts, goal))
    if is_valid(known.problem, piece.proof):
        return known.closed(piece.proof)
    if (found := rule_out(known.problem, WorkBudget(UNITS * effort))) is None:
        raise InvalidCertificate("a piece of the proof was not found again")
    return known.closed(found)


def _denial(statement: Statement) -> Problem:
    return link_problems(statement)[0].problem
