"""Sorts the links of a document into claims and definitions, and gives each claim its context."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from vscheck.claims.draft_records import Location
from vscheck.drafts.answers import DraftLink
from vscheck.drafts.blame import excuses
from vscheck.drafts.conventions import conventions_of, files_with_any_norm
from vscheck.drafts.definitions import defined_function, is_determined, is_loose, is_rearranged, named_by
from vscheck.drafts.lines import Line, is_afterthought, is_near, readings_of
from vscheck.drafts.needs import Premiss
from vscheck.drafts.prose import is_about_one_step, is_listed_assumption, is_stipulated, restriction
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.drafts.readings import with_dependence
from vscheck.drafts.suppositions import InlineReadings, Suppositions
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import apply, join
from vscheck.reading.documents import Display, Document
from vscheck.reading.latex.usage import Usage

MOST_DEFINITIONS, MOST_ASSUMPTIONS, MOST_CLAIMS = 5, 4, 6  # Among a link's premisses.
FURTHEST = 200  # Premisses back.
_DIRECTIONS = ({"eq"}, {"eq", "le", "lt"}, {"eq", "ge", "gt"})
_LONE = re.compile(r"\s*(\\?[A-Za-z]+\s*)(\{[^{}]*\}|[_^]\s*(\{[^{}]*\}|\\?\w+|\*)|')*\s*(\([^()]*\))?\s*")


@dataclass(frozen=True)
class DraftDefinition:
    """A link that gives a name its meaning. It has no `reading` if it could not be read."""

    id: str
    location: Location
    latex: str
    reading: LinkClaim | None


@dataclass(frozen=True)
class Draft:
    """A document, with the links of each of its displays."""

    document: Document
    entries: tuple[tuple[DraftLink | DraftDefinition, ...], ...]

    @cached_property
    def links(self) -> dict[str, DraftLink]:
        return {each.id: each for own in self.entries for each in own if isinstance(each, DraftLink)}


def read_draft(document: Document) -> Draft:
    """Each link as a claim or a definition. One that cannot be read is a claim with no reading."""
    usages, uses = _usages(document), Counter[str]()

    def id_of(file: str, line: int) -> str:
        uses[place := f"{file}:{line}"] += 1
        return place if uses[place] == 1 else f"{place}.{uses[place]}"

    displays = [
        [
            Line(
                link,
                display,
                id_of(link.file, link.line),
                *readings_of(link, link.formula, usages[link.file]),
            )
            for link in display.links
        ]
        for display in document.displays
    ]
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    is_assumption = False
    for display, lines in zip(document.displays, displays, strict=True):
        is_assumption = is_stipulated(display.lead, display.environments, is_assumption)
        is_assumption |= is_listed_assumption(display)
        words = restriction(display.lead, display.trail)
        for place, line in enumerate(lines):
            chain = [n for n, each in enumerate(lines) if each.link.chain == line.link.chain]
            known, line.is_assumption = seen[display.file, display.section], is_assumption
            line.is_first = place == chain[0]
            # The equations that follow in a chain are mostly algebra, which holds without such words.
            bounds = [n for n in chain if lines[n].link.relation != "="]
            if line.is_first or place in (bounds[:1] if is_about_one_step(words) else bounds):
                line.restriction = words
            with line.guarded():
                _classify(line, place == chain[-1], known, usages[line.link.file])
            known.update(*(free_names(claim.goal) for claim in line.claims[:1]))
    entries, earlier = [], list[tuple[Display, Premiss]]()
    inline: dict[str, InlineReadings] = defaultdict(dict)
    for place, (display, lines) in enumerate(zip(document.displays, displays, strict=True)):
        # A name is often defined just after the display that first has it.
        after = [line for own in displays[place + 1 : place + 2] for line in own if is_afterthought(line)]
        own = [(line.display, premiss) for line in (*after, *lines) if (premiss := _as_definition(line))]
        # Another file may have its own notation, and yet its definitions may spare a link from blame.
        is_declared = any(line.link.declared.given for line in lines)
        context = [each for each in earlier[-FURTHEST:] + own if is_declared or each[0].file == display.file]
        section = [line for own in displays[: place + 2] for line in own if is_near(line.display, display)]
        context += [(after[0].display, each) for each in _conclusions(after) if each.is_assumed]
        found = [
            _entry(line, context, section, usages[line.link.file], inline[line.link.file]) for line in lines
        ]
        if display.unread:
            location = Location(file=display.file, line=display.line)
            id = id_of(display.file, display.line)
            found.append(DraftLink(id, location, display.source, unread=display.unread, label=display.label))
        entries.append(tuple(found))
        earlier += [each for each in own if each[0] is display] + [(display, p) for p in _conclusions(lines)]
    return Draft(document, tuple(entries))


def _usages(document: Document) -> dict[str, Usage]:
    formulas: dict[str, list[str]] = defaultdict(list)
    for link in (link for display in document.displays for link in display.links):
        formulas[link.file] += [link.formula, *link.conditions, *(each.latex for each in link.declared.given)]
    said, general = conventions_of(document.prose), files_with_any_norm(document)
    return {
        file: replace(
            Usage.of([*dict.fromkeys(own), *document.inline]),
            conventions=said._replace(has_any_norm=file in general),
        )
        for file, own in formulas.items()
    }


def _classify(line: Line, is_last: bool, seen: set[str], usage: Usage) -> None:
    link, is_first = line.link, line.is_first
    line.is_definition = bool(link.defines)
    if not line.claims:
        side = link.right if link.defines == "right" else link.left
        if (link.defines or (is_first and link.relation == "=")) and _LONE.fullmatch(side):
            alone, _ = readings_of(replace(link, unread=""), f"{side} = {side}", usage)
            line.names = alone[0].statement.goal.args[0] if alone else None
        return
    claim, reading = line.claims[0], line.readings[0]
    if link.defines and claim.goal.op == "eq":
        defined = claim.goal.args[link.defines == "right"]
        line.names = defined if defined.op in ("var", "call") else None
        line.is_assumption |= line.names is None  # As in σ² := a + b.
        return
    stated = free_names(join("and", claim.declarations))
    if is_first and (name := named_by(claim, 0)) and name.value not in reading.opaque:
        if not is_determined(name, claim) and not is_rearranged(name, claim):
            line.names, line.is_definition = name, name.op == "call" or name.value not in stated
    elif is_first and (name := defined_function(claim)):
        line.names, line.is_definition = name, name.value not in stated
    elif (name := named_by(claim, 1) if is_last else None) and name.value in set(reading.undeclared) - seen:
        line.names, line.is_definition = name, True
    elif name and name.op == "var" and is_loose(name.value, claim):
        line.names = None if claim.declared.is_vector(name) else name


def _as_definition(line: Line) -> Premiss | None:
    """A definition, or the choice of a parameter, as a hypothesis. That of a function of vectors is none."""
    name = line.names
    if name is None or name.op not in ("var", "call") or not line.claims or line.link.prose:
        return None
    if any(map(line.claims[0].declared.is_vector, name.args)):
        return None
    return Premiss(line.location, line.display.label, line.claims[0], name)


def _conclusions(lines: Sequence[Line]) -> Iterator[Premiss]:
    """For each chain, how its first side compares with its last. Each link that is assumed is one too."""
    for _, group in groupby(lines, lambda line: line.link.chain):
        chain = list(group)
        for line in chain:
            if line.claims and line.names is None and (line.is_assumption or line.restriction):
                yield Premiss(line.location, line.display.label, line.claims[0], is_assumed=True)
        if chain[0].is_assumption:
            continue
        if not all(line.claims and not line.link.prose for line in chain):
            continue
        first, last = chain[0].claims[0], chain[-1].claims[0]
        relations = {line.claims[0].goal.op for line in chain}
        if any(relations <= each for each in _DIRECTIONS) and not (len(chain) == 1 and chain[0].names):
            kinds = zip(vars(first.declared).values(), vars(last.declared).values(), strict=True)
            goal = apply(min(relations - {"eq"}, default="eq"), first.goal.args[0], last.goal.args[1])
            names = first.integers + last.integers, Declarations(*(a + b for a, b in kinds))
            own = tuple(dict.fromkeys(each for line in chain for each in line.claims[0].own))
            reading = LinkClaim(goal, last.given, *names, own, opaque=first.opaque + last.opaque)
            steps = tuple(line.claims[0].goal for line in chain)
            yield Premiss(chain[0].location, chain[0].display.label, reading, steps=steps)


def _entry(
    line: Line,
    context: Sequence[tuple[Display, Premiss]],
    section: Sequence[Line],
    usage: Usage,
    known: InlineReadings,
) -> DraftLink | DraftDefinition:
    link = line.link
    if line.is_definition:
        return DraftDefinition(line.id, line.location, link.formula, line.claims[0] if line.claims else None)
    found = DraftLink(line.id, line.location, link.formula, label=line.display.label, remark=link.remark)
    if line.claims:
        with line.guarded():
            inferred = defaultdict(list)
            for name, sort in line.readings[0].inferred.items():
                inferred[sort].append(name)
            said = Suppositions(line, usage, known)
            displayed = _premisses(line, context)
            premisses = (*said.premisses(displayed), *displayed)
            taken = [each.reading.goal for each in premisses if each.is_taken and each.is_near]
            return replace(
                found,
                readings=tuple(with_dependence(line.claims, taken)),
                excuse=next(excuses(line, section, premisses, said), ""),
                is_partial=any(each.caveats or each.cases for each in line.readings),
                counts=said.counts(section),
                premisses=premisses,
                inferred=dict(inferred),
                is_assumption=line.is_assumption,
            )
    return replace(found, unread=line.unread)


def _premisses(line: Line, context: Sequence[tuple[Display, Premiss]]) -> tuple[Premiss, ...]:
    """The latest definition of each name that the link depends on, and some earlier links with its names."""
    claim = line.claims[0]
    own = free_names(claim.goal)
    latest: dict[tuple[str, bool], Premiss] = {}
    for display, each in reversed(context):
        if (
            (name := each.defines) is not None
            and each.reading is not claim
            and name != line.names
            and not is_determined(name, claim)
        ):
            placed = replace(each, is_near=is_near(display, line.display))
            latest.setdefault((name.value, bool(name.names)), placed)
    names, definitions = list(dict.fromkeys((*claim.goal.functions, *claim.goal.names))), []
    names += sorted(free_names(join("and", claim.bearing())) - set(names))
    for name in names:
        for each in (each for (defined, _), each in latest.items() if defined == name):
            definitions.append(each)
            names += sorted(free_names(each.reading.goal) - set(names))

    def strangers(each: Premiss) -> int:
        return len(free_names(each.reading.goal) - own - set(each.reading.integers))

    shared = set(names) - set(claim.integers) or set(own)
    if line.link.declared.given:  # One assumption may bear on the link through another.
        near = [
            each.reading.goal for shown, each in context if each.is_assumed and is_near(shown, line.display)
        ]
        shared.update(*(free_names(each) - set(claim.integers) for each in claim.bearing(near)))
    assumptions = [
        replace(each, is_near=is_near(display, line.display))
        for display, each in reversed(context)
        if each.is_assumed
        and not shared.isdisjoint(free_names(each.reading.goal))
        and (is_near(display, line.display) or strangers(each) <= 1)
    ]
    claims = [each for _, each in reversed(context) if each.defines is None and not each.is_assumed]
    declared = set(claim.declarations)

    def is_akin(each: Premiss) -> bool:
        """Under the same declarations, it may be a lemma."""
        if declared and not declared.isdisjoint(each.reading.declarations):
            return free_names(each.reading.goal) <= {*names, *each.reading.integers}
        return strangers(each) <= 1 and len(free_names(each.reading.goal) & own) > 1

    # With no declarations nothing is blamed, and a few will do.
    most = None if line.link.declared.given else MOST_DEFINITIONS
    return (
        *definitions[:most],
        *(each for n, each in enumerate(assumptions) if n < MOST_ASSUMPTIONS or (each.is_near and not most)),
        *sorted(filter(is_akin, claims), key=strangers)[:MOST_CLAIMS],
    )
