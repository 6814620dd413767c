"""Proves a link by way of earlier links, each of which is proved from the same declarations.

The pieces are joined in one certificate, so the link's proof assumes nothing that a display merely claims.
"""

from collections.abc import Sequence
from itertools import takewhile

from vscheck.checker import Certificate, InvalidCertificate, check_statement
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.verdicts import link_problems
from vscheck.claims.statement import Statement
from vscheck.drafts.attempts import Decided, attempt, needed, proof
from vscheck.drafts.needs import Suspects
from vscheck.drafts.questions import LinkClaim, body_of, free_names
from vscheck.drafts.readings import means
from vscheck.expressions.terms import CLASSES, RELATIONS, Term, apply, join
from vscheck.prover import UNITS, Decision
from vscheck.prover.attempts import WorkBudget
from vscheck.prover.layers import rule_out
from vscheck.prover.storage import certificate_from_json, certificate_to_json
from vscheck.reading.latex.ranges import swapped

_MOST_LEMMAS = 3


def by_lemmas(link: LinkClaim, suspects: Suspects, effort: float) -> Decided | None:
    """From what is left of it term by term, with its names written out, or from earlier claims."""
    known, names = [*link.given, *link.assumed], free_names(join("and", [link.goal, *link.given]))
    if link.goal.op not in RELATIONS or link.goal.op == "lesssim":
        return None
    core, screen = suspects.residual(), link.screen(link.bearing(known))
    claims = [formula for formula, each in suspects.sources.items() if not each.is_taken]
    # The lemmas take the place of the update rules.
    plain = [each for each in known if each.op != "for_all" or body_of(each).op != "eq"]
    constants = [each for each in known if link.problem.is_scalar_part(each) or each.op in CLASSES]
    for guesses in ([core] if core and core.op == "for_all" else [], claims):
        lemmas = [
            each
            for each in guesses
            if body_of(each) != link.goal and free_names(each) <= names and screen.allows(each) is not False
        ]
        # Floats have no instance of a recurrence of means. It needs only what is known of the constants.
        steps = [[*constants, each] for each in lemmas if _is_step_of_means(each, link)]
        for few in [*steps[:1], (lemmas and needed(link, link.bearing([*lemmas, *plain]))) or []]:
            used = [each for each in lemmas if each in few]
            if 0 < len(used) <= _MOST_LEMMAS and _ruled_out(_denial(last := link.statement(few)), effort):
                found = list(takewhile(bool, (proof(link.about(each), known, effort) for each in used)))
                if len(found) == len(used):
                    return _joined(link, [*(each.statement for each in found if each), last], effort)
    return _by_writing_out(link, effort)


def _is_step_of_means(lemma: Term, link: LinkClaim) -> bool:
    is_step = lemma.op == "for_all" and len(set(means(lemma))) > 1
    return is_step and bool(means(link.goal)) and set(lemma.functions) <= set(link.goal.functions)


def _by_writing_out(link: LinkClaim, effort: float) -> Decided | None:
    """From the link with the value of each number that a hypothesis defines, such as Δ_k = f(x_k) − f⋆."""
    goal, used, known = link.goal, [], [*link.given, *link.assumed]
    for fact in (each for each in link.given if body_of(each).op == "eq"):
        (name, value), index = body_of(fact).args, fact.args[:1] * (fact.op == "for_all")
        is_name = name.op in ("var", "call") and name.value not in free_names(value)
        if is_name and not link.declared.is_vector(name) and not link.problem.is_scalar_part(value):
            like = (x for x in goal.walk() if (x.op, x.value) == (name.op, name.value))
            uses = [x for x in like if x == name or (index and name.args == index)]
            goal = swapped(goal, {x: value.replace(dict(zip(name.args, x.args, strict=True))) for x in uses})
            used += [fact] * bool(uses)
    numbers = list(filter(link.problem.is_scalar_part, known))
    found = used and proof(link.about(goal), [each for each in known if each not in used], effort)
    return (
        _joined(link, [found.statement, link.statement([goal, *used, *numbers])], effort) if found else None
    )


def _joined(link: LinkClaim, pieces: Sequence[Statement], effort: float) -> Decided | None:
    used = {each for piece in pieces for each in piece.hypotheses}
    hypotheses = [each for each in (*link.given, *link.assumed) if each in used]
    statement, both = link.statement(hypotheses), apply("add", *link.goal.args)
    # A truth with the link's terms has the same proof that they have values, and the same example.
    frame = attempt(link.about(apply("eq", both, both)), hypotheses, effort)
    if not frame.is_proof:
        return None
    try:
        defined, example, _ = certificate_from_json(frame.decision.certificate).by
        steps = defined, example, _cut(_denial(statement), pieces, effort)
        stored = certificate_to_json(Certificate("proved", by=steps))
        ruling = check_statement(statement, certificate_from_json(stored))
    except InvalidCertificate:
        return None
    decision = Decision(ruling.verdict, "", obligations=ruling.obligations, certificate=stored)
    return Decided(statement, decision, tuple(each for each in statement.hypotheses if each in frame.stated))


def _cut(problem: Problem, pieces: Sequence[Statement], effort: float) -> Certificate:
    """Each piece but the last becomes a fact."""
    first, *rest = pieces
    if not rest:
        return _again(problem, first, effort)
    denied, granted = (each.problem for each in premises(problem, "cases", (first.goal,)))
    return Certificate("cases", (first.goal,), (_again(denied, first, effort), _cut(granted, rest, effort)))


def _again(problem: Problem, piece: Statement, effort: float) -> Certificate:
    """The piece's proof inside the larger problem, from the facts that it took there."""
    *facts, _ = _denial(piece).facts
    if not set(facts) <= set(problem.facts):  # What it took for its terms to have values follows from ranges.
        facts += problem.scalar_facts.facts
    places = [problem.facts.index(each) for each in dict.fromkeys(facts) if each in problem.facts[:-1]]
    places.append(len(problem.facts) - 1)
    if (found := _ruled_out(problem.with_facts(problem.facts[n] for n in places), effort)) is None:
        raise InvalidCertificate("a piece of the proof was not found again")
    return Certificate("keep", tuple(places), (found,))


def _denial(statement: Statement) -> Problem:
    return link_problems(statement)[0].problem


def _ruled_out(problem: Problem, effort: float) -> Certificate | None:
    return rule_out(problem, WorkBudget(UNITS * effort))
