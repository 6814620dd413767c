"""The order of the questions about one link: is it proved, is it false, and what would make it true?"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vscheck.claims.draft_records import Location, Standing
from vscheck.claims.verdicts import Verdict
from vscheck.drafts.attempts import Decided, attempt, attempts, clash, proof, solvability
from vscheck.drafts.lemmas import by_lemmas, by_one_step, by_writing_out
from vscheck.drafts.needs import Needs, Premiss, Suspects
from vscheck.drafts.questions import LinkClaim, from_one
from vscheck.drafts.readings import means
from vscheck.drafts.slips import Repair, repair
from vscheck.expressions.terms import ZERO, Term, apply

# Shares of the work that a claim of a TOML file gets, for each search.
DECLARED_EFFORT, BARE_EFFORT, GUESS_EFFORT = 0.3, 0.03, 0.03
_MOST_READINGS = 3  # For which it is asked what they need.


@dataclass(frozen=True)
class DraftLink:
    """A link of a document that is a claim."""

    id: str
    location: Location
    latex: str
    readings: tuple[LinkClaim, ...] = ()
    """The likeliest first. There are none if it is `unread`, for that reason."""
    unread: str = ""
    excuse: str = ""
    """Why a counterexample would not show it to be wrong. Only a link with none can be refuted."""
    premisses: tuple[Premiss, ...] = ()
    inferred: dict[str, list[str]] = field(default_factory=dict)
    """The names of each sort that nothing declares."""
    label: str = ""
    remark: str = ""
    is_assumption: bool = False
    is_partial: bool = False
    """Whether a hypothesis was left out, or something else is read with a doubt."""
    counts: tuple[str, ...] = ()
    """Names that are not declared whole, and seem to be. A counterexample has them so."""

    @property
    def has_declarations(self) -> bool:
        return any(reading.declarations for reading in self.readings)


@dataclass(frozen=True)
class LinkAnswer:
    """What was found of a link. Only `evidence` bears on its verdict."""

    standing: Standing
    reading: LinkClaim
    evidence: Decided | None = None
    others: tuple[Decided, ...] = ()
    """For a refuted link, that its other readings fail too."""
    needs: Needs | None = None
    repair: Repair | None = None
    counterexample: Decided | None = None
    """Where a link that is not blamed is false, or that its terms have no values."""
    residual: Term | None = None
    is_unmet: bool = False
    """Whether no example of the declarations was found, without which more hypotheses are of no use."""
    clashes_at_zero: bool = False
    """Whether the declarations may have a solution if their indices start at 1."""
    case: str = ""
    """The special case that has the counterexample, in words."""


def answer(link: DraftLink, effort: float = 1) -> LinkAnswer:
    """For a link that was read.

    >>> from vscheck.claims.latex import read_link
    >>> reading = LinkClaim.of(read_link("cx^2 <= cy^2", given=["c > 0", "x > 0"])[0])
    >>> link = DraftLink("a.tex:1", Location(file="a.tex", line=1), "", (reading,))
    >>> answer(link).standing, answer(replace(link, excuse="y is not declared")).needs.conditions
    ('refuted', [x <= y])
    """
    full = effort * (DECLARED_EFFORT if link.has_declarations else BARE_EFFORT)
    slight = _slight(link, effort)
    first = link.readings[0]
    if is_contradictory(link, effort):
        if found := proof(first, [*first.own, *first.assumed], slight):
            return _held(first, found)
        if not clash(first, list(map(from_one, first.declarations)), [], slight):
            return LinkAnswer("open", first, clashes_at_zero=True)
        found = attempt(first, first.declarations, 4 * slight)
        is_shown = found.decision.verdict is Verdict.VACUOUS
        return LinkAnswer("contradictory", first, found) if is_shown else LinkAnswer("open", first)
    if link.has_declarations and (found := by_one_step(first, full)):
        return with_proof(link, first, found, effort)
    is_stuck = False  # Whether the prover has had all that bears on the link, and found nothing.
    for reading in (*link.readings, *(_counted(link) if link.counts else ())):
        for found in _attempts(reading, full):
            if found.is_proof:
                return with_proof(link, reading, found, effort)
            is_whole = set(reading.bearing()) <= set(found.stated)
            is_stuck |= reading is first and is_whole and found.decision.verdict is Verdict.UNDECIDED
    suspects = suspects_of(link, effort)
    if (
        link.has_declarations
        and not suspects[0].looks_false
        and (found := by_lemmas(first, suspects[0], full) or by_writing_out(first, full))
    ):
        return with_proof(link, first, found, effort)
    # Where a reading looks true and has no proof, a long search for counterexamples to the others is idle.
    is_likely = any(each.looks_true for each in suspects)
    is_likely = is_likely or (is_stuck and not _repair(suspects[0], slight))
    is_spared = link.excuse or any(each.looks_explained for each in suspects)
    failures, case = (
        ([], "") if is_spared else _failures(suspects, full * (0.2 if is_likely else 1), is_stuck)
    )
    if failures and failures[-1].is_proof:  # The instances in floats were wrong.
        reading, own = _counted(link)[len(failures) - 1], suspects[len(failures) - 1]
        if not any((needs := own.needs(failures[-1]))[:2]):
            return _held(reading, failures[-1])
        return LinkAnswer("conditional", reading, needs=needs)
    if len(failures) == len(suspects) and all(map(_is_failure, failures, range(len(failures)))):
        change = _repair(suspects[0], slight)
        further = change and suspects[0].needs(change.proof)
        return LinkAnswer("refuted", first, failures[0], tuple(failures[1:]), further, change, case=case)
    if failures and failures[0].decision.verdict is Verdict.VACUOUS and not suspects[0].binding:
        return LinkAnswer("open", first, counterexample=failures[0])
    if (
        is_stuck
        and link.has_declarations
        and solvability(first, first.declarations, slight) is Verdict.UNDECIDED
    ):
        return LinkAnswer("open", first, is_unmet=True)
    return _without_blame(link, suspects, slight)


def is_contradictory(link: DraftLink, effort: float) -> bool:
    """Whether the declarations are shown to have no solution."""
    first = link.readings[0]
    return bool(first.declarations) and clash(first, first.declarations, [], _slight(link, effort))


def with_proof(link: DraftLink, reading: LinkClaim, found: Decided, effort: float) -> LinkAnswer:
    """What a proof of one reading from the declarations makes of the link."""
    empty = not is_contradictory(link, effort) and _without_values(reading, found, _slight(link, effort))
    return LinkAnswer("open", reading, counterexample=empty) if empty else _held(reading, found)


def suspects_of(link: DraftLink, effort: float) -> list[Suspects]:
    """Each reading, with what the document says of its names."""
    return [Suspects(reading, link.premisses, _slight(link, effort)) for reading in _counted(link)]


def _slight(link: DraftLink, effort: float) -> float:
    return effort * GUESS_EFFORT * (2 if link.has_declarations else 1)


def _counted(link: DraftLink) -> tuple[LinkClaim, ...]:
    if not link.counts:
        return link.readings
    words = f"{', '.join(link.counts)} {'are' if link.counts[1:] else 'is'} whole"
    whole = (
        each.changed(lambda x: replace(x, integers=(*x.integers, *link.counts))) for each in link.readings
    )
    return tuple(each.where(words) for each in whole)


def _held(reading: LinkClaim, found: Decided) -> LinkAnswer:
    """A proof spares the link from blame, and does not make it `proved`, if it is of a less likely reading.

    Nor does one that skips the index 0, if the declarations have a term with that index.
    """
    terms = (part for each in reading.given for part in each.walk() if part.op == "call")
    starts = [each for each in found.stated if each not in (*reading.given, *reading.assumed)]
    starts *= any(term.args == (ZERO,) and term.value in reading.goal.functions for term in terms)
    if reading.choice or starts:
        return LinkAnswer("conditional", reading, needs=Needs(starts, [], found))
    return LinkAnswer("proved", reading, found)


def _without_values(link: LinkClaim, found: Decided, effort: float) -> Decided | None:
    """That the hypotheses which a proof left out allow its terms no values, or deny its side conditions."""
    pool = link.bearing([*link.given, *link.assumed, *found.stated])
    added = [each for each in found.statement.hypotheses if each not in link.given or each in link.own]
    if not (found.taken or link.own) or set(pool) <= set(found.stated):
        return None
    whole = attempt(link.about(apply("lt", 0, 1)), list(dict.fromkeys([*pool, *added])), effort)
    return whole if whole.decision.verdict is Verdict.VACUOUS else None


def _attempts(link: LinkClaim, effort: float) -> Iterator[Decided]:
    """With indices from 0 on, and then from 1 on."""
    for ranges in dict.fromkeys((link.assumed, tuple(link.later))):
        verdicts = []
        for found in attempts(link, (*link.given, *ranges), effort):
            verdicts.append(found.decision.verdict)
            yield found
        if verdicts[-1:] == [Verdict.UNDECIDED]:  # A later start then seldom helps.
            effort /= 4


def _failures(suspects: list[Suspects], effort: float, is_stuck: bool) -> tuple[list[Decided], str]:
    """A verdict on each reading, up to the first that is not refuted; and the special case of the first.

    A counterexample must meet every declaration in scope, and the definitions in earlier displays.
    """
    found, notes = list[Decided](), []
    for each in suspects:
        # That a special case holds, or cannot be met, says nothing of the link.
        is_special = each.link.cases is not None
        to_refute = is_special or (is_stuck and not found)
        tried = ((x.link, attempt(x.link, x.to_meet, effort, to_refute)) for x in _likeliest(each))
        telling = (x for x in tried if not is_special or x[1].decision.verdict is Verdict.REFUTED)
        if (first := next(telling, None)) is None:
            break
        found.append(first[1])
        notes.append(first[0].note)
        if not _is_failure(found[-1], len(found) - 1):
            break
    return found, "".join(notes[:1])


def _likeliest(suspects: Suspects) -> list[Suspects]:
    """The special cases in which the link does not look true; or else the first case."""
    return [each for each in suspects.cases if not each.looks_true] or suspects.cases[:1]


def _is_failure(found: Decided, place: int) -> bool:
    """A less likely reading under which the declarations clash is not what was meant."""
    return found.decision.verdict is Verdict.REFUTED or (
        place > 0 and found.decision.verdict is Verdict.VACUOUS
    )


def _repair(suspects: Suspects, effort: float) -> Repair | None:
    link, known = suspects.link, suspects.known
    if link.screen(link.bearing(known)).allows(link.goal) is None:  # Few instances meet an equation of means.
        known = [each for each in known if not means(each)]
    found = repair(link, [*known, *suspects.signs()], effort)
    if found is None and link.goal.op == "eq" and (definitions := suspects.definitions):
        found = repair(link, [*known, *definitions, *suspects.signs(*definitions)], effort)
    return found if found and suspects.is_telling(found.proof) else None


def _without_blame(link: DraftLink, suspects: list[Suspects], effort: float) -> LinkAnswer:
    for each in suspects[:_MOST_READINGS]:
        if needs := each.by_definitions():
            return LinkAnswer("conditional", each.link, needs=needs)
    first, found = suspects[0], None
    if (change := _repair(first, effort)) and not (link.is_assumption and change.kind == "direction"):
        return LinkAnswer("slip", first.link, needs=first.needs(change.proof), repair=change)
    if link.is_assumption:
        return LinkAnswer("open", first.link)
    if needs := first.by_guesses():
        return LinkAnswer("conditional", first.link, needs=needs)
    if link.excuse and not link.readings[0].opaque and not first.looks_true:
        found = attempt(first.link, first.known, effort / 3)
        found = found if found.decision.verdict in (Verdict.REFUTED, Verdict.VACUOUS) else None
    return LinkAnswer("open", first.link, counterexample=found, residual=first.residual())
