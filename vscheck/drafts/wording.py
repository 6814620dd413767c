"""What was found of a link, in words and as the records of a report."""

from collections.abc import Iterator, Sequence

from vscheck.claims.draft_records import Earlier, LinkRecord, Variant
from vscheck.claims.typeset import typeset
from vscheck.claims.verdicts import Verdict
from vscheck.drafts.answers import DraftLink, LinkAnswer
from vscheck.drafts.attempts import Decided
from vscheck.drafts.needs import Needs
from vscheck.drafts.questions import free_names
from vscheck.drafts.slips import Repair
from vscheck.expressions.terms import Term, join

_FAULTS = {"sign": "a sign", "index": "an index", "factor": "a factor", "power": "a power"}


def record(link: DraftLink, answer: LinkAnswer) -> LinkRecord:
    """The fields that a link's result adds to those of a claim."""
    needs, repair = answer.needs, answer.repair
    variants = [_variant("reading", each) for each in answer.others]
    variants += [_variant("repair", repair.proof)] if repair else []
    variants += [_variant("condition", needs.proof)] if needs and not repair else []
    variants += [_variant("counterexample", found)] if (found := answer.counterexample) else []
    return LinkRecord(
        standing=answer.standing,
        latex=link.latex,
        conditions=list(map(typeset, answer.reading.own)),
        taken=list(map(typeset, _taken(answer))),
        needs=list(map(typeset, needs.conditions)) if needs else [],
        earlier=[
            Earlier(location=each.location, label=each.label, formula=typeset(each.reading.goal))
            for each in (needs.earlier if needs else ())
        ],
        change=_change(repair) if repair else "",
        inferred=link.inferred,
        variants=variants,
    )


def _variant(role: str, found: Decided) -> Variant:
    statement, decision = found.statement, found.decision
    return Variant.model_validate(
        {
            "role": role,
            "formula": typeset(statement.goal),
            "verdict": decision.verdict,
            "scalar": statement.to_json(),
            "certificate": decision.certificate,
        }
    )


def _taken(answer: LinkAnswer) -> list[Term]:
    """The hypotheses of its proof or counterexample that no one stated."""
    found = answer.evidence or (answer.needs and answer.needs.proof)
    if not found:
        return []
    ranges = (*answer.reading.assumed, *answer.reading.later)
    taken = [each for each in found.statement.hypotheses if each in ranges or each in found.taken]
    taken = [each for each in taken if not (answer.needs and each in answer.needs.conditions)]
    names = free_names(join("and", [answer.reading.goal, *answer.reading.given]))
    taken = [each for each in taken if not answer.evidence or free_names(each) <= names]
    started = {each.args[0] for each in taken if each not in answer.reading.assumed and each in ranges}
    return [
        each
        for each in taken
        if each not in answer.reading.assumed or each.args[:1] not in [(x,) for x in started]
    ]


def reason(link: DraftLink, answer: LinkAnswer) -> str:
    return " ".join(_sentences(link, answer))


def _sentences(link: DraftLink, answer: LinkAnswer) -> Iterator[str]:
    evidence, needs, repair = answer.evidence, answer.needs, answer.repair
    choice = f", under the reading in which {answer.reading.choice}" * bool(answer.reading.choice)
    if evidence and answer.standing == "contradictory":
        yield "The declarations in scope contradict each other, so they decide nothing."
        yield evidence.decision.reason
        return
    if evidence and answer.standing == "proved":
        used = set(evidence.stated) & set(answer.reading.given)
        own = [typeset(each).text for each in answer.reading.own if each in used]
        sources = ["what is declared"] * bool(used - set(answer.reading.own))
        source = _listed([*sources, *[f"its side condition{'s' * bool(own[1:])} {_listed(own)}"] * bool(own)])
        plain = "It needs no hypothesis." if link.has_declarations else "It holds with nothing declared."
        yield f"It follows from {source}." if used else plain
    elif evidence:
        yield evidence.decision.reason.replace("The claim", "The link", 1)
        yield from [f"In that example {answer.case}."] * bool(answer.case)
        yield from ["It fails under each of its other readings too."] * bool(answer.others)
    elif needs and not repair:
        yield f"It {_under(needs)}{choice}."
    elif not repair:
        yield from _open(link, answer)
    if repair:
        further = _under(needs) if needs else "holds"
        if repair.kind in _FAULTS:
            yield f"It may be off by {_FAULTS[repair.kind]}: {_change(repair)}, it {further}."
        else:
            yield f"{'It may be reversed: the' if not evidence else 'The'} opposite inequality {further}."
    if len(link.readings) > 1 and answer.standing == "proved" and not link.readings[1].is_lenient:
        yield f"That is as it is shown, and not under the reading in which {link.readings[1].choice}."
    if taken := _taken(answer):
        # The condition on a power with a variable exponent is long, and says little.
        words = ("its powers have values" if each.op == "or" else typeset(each).text for each in taken)
        yield f"It is taken where {_listed(list(dict.fromkeys(words)))}."
    parts = (part for part in answer.reading.goal.walk() if part.op in ("var", "call"))
    yield from [f"Here {answer.reading.note}."] * (bool(answer.reading.note) and not answer.case)
    hidden = answer.reading.opaque * (answer.reading.cases is None)
    if opaque := [typeset(part).text for part in parts if part.value in hidden]:
        names = list(dict.fromkeys(opaque))
        yield f"{_listed(names)} {'is' if len(names) == 1 else 'are'} not interpreted."
    is_said = bool(opaque) and link.excuse.endswith("is not interpreted")
    is_said |= link.is_assumption and answer.standing == "open"
    if (
        link.excuse
        and not is_said
        and link.has_declarations
        and answer.standing in ("slip", "open", "conditional")
    ):
        yield f"It cannot be refuted, since {link.excuse}."


def _open(link: DraftLink, answer: LinkAnswer) -> Iterator[str]:
    found = answer.counterexample
    if answer.clashes_at_zero:
        yield r"The declarations clash at the index 0. Say where each starts, as in 'a_t > 0, t \ge 1'."
    elif link.is_assumption and not found:
        yield "It seems to state an assumption. Copy it into a `given` to have it used."
    elif found and found.decision.verdict is Verdict.VACUOUS:
        yield "Its terms have no values, or its side conditions cannot be met."
    elif found and link.is_partial:
        yield _failure(found).replace("The claim", "As far as it and its hypotheses were read, it", 1)
    elif found:
        yield f"It needs more than is declared. {_failure(found).replace('The claim', 'Alone, it', 1)}"
    else:
        yield "No proof and no counterexample was found."
    if answer.is_unmet:
        yield "Nor was an example of the declarations."
        if any(each.op == "for_all" for each in answer.reading.given):
            yield "Each with a free index must hold at every step."
    if answer.residual is not None:
        yield f"The step seems to turn on {typeset(answer.residual).text}."


def _failure(found: Decided) -> str:
    """A link that is not blamed lists no witness."""
    return found.decision.reason.replace(" at the witness", " in some cases")


def _under(needs: Needs) -> str:
    places = [f"{each.location}" + f" ({each.label})" * bool(each.label) for each in needs.earlier]
    displays = f"the display{'s' * (len(set(places)) > 1)} at {_listed(list(dict.fromkeys(places)))}"
    conditions = _listed([typeset(each).text for each in needs.conditions])
    if not places:
        return f"holds if {conditions}" if conditions else "holds"
    if needs.is_instance:
        return f"holds if {conditions}; compare {displays}"
    return f"follows from {displays}" + f", if {conditions}" * bool(conditions)


def _change(repair: Repair) -> str:
    if repair.kind not in _FAULTS:
        return "with the inequality turned round"
    return f"with {typeset(repair.new).text} in place of {repair.which}{typeset(repair.old).text}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
