"""Replays a link of a document: its certificates, and that they are about what the document says."""

from collections.abc import Sequence

from vscheck.checker import InvalidCertificate, check_statement
from vscheck.claims.claim import Claim
from vscheck.claims.draft_records import LinkRecord, Variant
from vscheck.claims.experiments import PROFILES
from vscheck.claims.results import ClaimResult
from vscheck.claims.statement import Statement
from vscheck.claims.typeset import typeset
from vscheck.claims.verdicts import Verdict
from vscheck.drafts.answers import DraftLink, is_contradictory, suspects_of, with_proof
from vscheck.drafts.attempts import Decided
from vscheck.drafts.needs import Suspects
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.expressions.terms import Term
from vscheck.prover import Decision
from vscheck.prover.storage import certificate_from_json
from vscheck.runner.describe import describe
from vscheck.runner.replay.files import Origin
from vscheck.runner.replay.outcomes import NotBorneOut, NotChecked, require
from vscheck.runner.replay.scalar import replay_scalar, shows_its_sides
from vscheck.runner.verdicts import name_of_found_constant

_VERDICTS = {"proved": Verdict.PROVED, "refuted": Verdict.REFUTED, "contradictory": Verdict.VACUOUS}
_SHOWN = ("statement", "hypotheses", "declared")
_EFFORTS = sorted({each.effort for each in PROFILES.values()})  # With more, more of the prose is found idle.


def replay_link(result: ClaimResult, record: LinkRecord, origin: Origin) -> str:
    """Why its verdict is confirmed. What an undecided link is said to need is checked too."""
    draft = origin.library.draft if origin.library else None
    link = draft.links.get(result.id) if draft else None
    require(draft is None or (link and link.location == result.location), "its document has no such link")
    require(link is None or link.latex == record.latex, "its document says otherwise")
    require(
        result.verdict == _VERDICTS.get(record.standing, Verdict.UNDECIDED), "its standing is not its verdict"
    )
    if result.scalar is None:
        require(result.verdict is Verdict.UNDECIDED, "it has no statement")
        raise NotChecked("a link that was not read has no evidence to check")
    statement = Statement.from_json(result.scalar)
    stated = describe(Claim(result.id, holds=statement), None)
    require(all(getattr(result, key) == getattr(stated, key) for key in _SHOWN), "it shows another statement")
    variants = [(each.role, _checked(each)) for each in record.variants]
    for role in ("condition", "repair"):
        proofs = [each for own, each in variants if own == role]
        require(
            proofs or record.standing != {"condition": "conditional", "repair": "slip"}[role],
            f"its {role} has no proof",
        )
        require(
            role == "repair" or all(each.goal == statement.goal for each in proofs), "it proves another link"
        )
        for each in proofs:
            require(
                all(need in map(typeset, each.hypotheses) for need in record.needs), "it shows other needs"
            )
            if link:
                _require_needs(link, record, each)
    if result.verdict is Verdict.UNDECIDED:
        raise NotChecked(
            "an undecided link has no verdict to check" + "; its certificates hold" * bool(variants)
        )
    require(result.certificate is not None, "it has no certificate")
    detail = replay_scalar(result, result.constants.get(name_of_found_constant(result)), 0)
    require(
        shows_its_sides(result),
        "computed again, the sides at its witness are not those that the report shows",
    )
    if link is None:
        raise NotChecked(f"{detail}, but was not tied to its document; {origin.missing}")
    _require_of_document(link, result, [statement, *(each for role, each in variants if role == "reading")])
    return detail


def _checked(variant: Variant) -> Statement:
    statement = Statement.from_json(variant.scalar)
    try:
        verdict = check_statement(statement, certificate_from_json(variant.certificate)).verdict
    except InvalidCertificate as error:
        raise NotBorneOut(f"the certificate of its {variant.role} does not check: {error}") from None
    allowed = dict.fromkeys(("reading", "counterexample"), (Verdict.REFUTED, Verdict.VACUOUS))
    is_shown = verdict == variant.verdict and variant.formula == typeset(statement.goal)
    require(
        is_shown and verdict in allowed.get(variant.role, (Verdict.PROVED,)),
        f"its {variant.role} is not borne out",
    )
    return statement


def _require_of_document(link: DraftLink, result: ClaimResult, statements: list[Statement]) -> None:
    """A proof may use fewer hypotheses than the document gives, and a counterexample may meet more."""
    if result.verdict is Verdict.REFUTED:
        require(not link.excuse, f"it cannot be refuted, since {link.excuse}")
        require(
            len(link.readings) == len(statements), "it does not have the readings that its document gives"
        )
        faults = (_fault_of_counterexample(suspects_of(link, effort), statements) for effort in _EFFORTS)
        require(not (fault := next(faults)) or not all(faults), fault)
        return
    require(link.readings, "its document has it as not read")
    reading, statement = link.readings[0], statements[0]
    require(_is_about(statement, reading), "its document says otherwise")
    if (stated := _within(statement, reading, ())) is None:
        raise NotBorneOut("it assumes more than is declared")
    if result.verdict is Verdict.VACUOUS:
        require(any(is_contradictory(link, each) for each in _EFFORTS), "its declarations do not clash")
    else:
        found = Decided(statement, Decision(Verdict.PROVED, ""), stated)
        require(
            with_proof(link, reading, found, 1).standing == "proved", "its proof does not settle the link"
        )


def _fault_of_counterexample(suspects: list[Suspects], statements: list[Statement]) -> str:
    for each, statement in zip(suspects, statements, strict=True):
        if not (cases := [case for case in each.cases if _is_about(statement, case.link)]):
            return "its document says otherwise"
        if not any(set(case.to_meet) <= set(statement.hypotheses) for case in cases):
            return "it leaves out a declaration, or something that its document assumes"
    return ""


def _require_needs(link: DraftLink, record: LinkRecord, proof: Statement) -> None:
    """The proof of what a link needs assumes only that, the displays that are named, and what is declared."""
    named = [(each.location, each.formula.text) for each in record.earlier]
    readings = [each for each in suspects_of(link, 1) if record.change or each.link.goal == proof.goal]
    require(readings, "its document says otherwise")
    shown = [each for each in proof.hypotheses if typeset(each) in record.needs]
    for each in readings:
        sources = each.sources.items()
        earlier = [fact for fact, own in sources if (own.location, typeset(own.reading.goal).text) in named]
        if _within(proof, each.link.about(proof.goal), (*each.known, *shown, *earlier)) is not None:
            return
    raise NotBorneOut("it needs more than it says")


def _within(statement: Statement, reading: LinkClaim, more: Sequence[Term]) -> tuple[Term, ...] | None:
    """The hypotheses that are declared or among `more`, if the rest only give its terms values."""
    allowed = (*reading.given, *reading.assumed, *reading.later, *more)
    stated = tuple(each for each in statement.hypotheses if each in allowed)
    return stated if set(statement.hypotheses) <= set(reading.statement(stated).hypotheses) else None


def _is_about(statement: Statement, reading: LinkClaim) -> bool:
    """Whether it has the reading's goal, and gives each name the same sort."""
    own = reading.statement(reading.given)
    names = set().union(*map(free_names, (statement.goal, *statement.hypotheses)))
    names &= set().union(*map(free_names, (own.goal, *own.hypotheses)))
    kinds = {*statement.declarations, *own.declarations}
    return statement.goal == reading.goal and all(
        names.intersection(statement.declarations.get(kind, ()))
        == names.intersection(own.declarations.get(kind, ()))
        for kind in kinds
    )
