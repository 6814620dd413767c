"""Why a counterexample to a link might not show it to be wrong."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from vscheck.claims.typeset import typeset
from vscheck.drafts.definitions import is_determined, is_loose, is_placed, named_by
from vscheck.drafts.hearsay import hearsay, quadratic_letters
from vscheck.drafts.lines import Line, is_afterthought
from vscheck.drafts.needs import Premiss, is_whole_premiss
from vscheck.drafts.notions import undeclared
from vscheck.drafts.prose import ProseInForce, is_inductive
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.drafts.readings import hidden_indices, is_conditioned, means
from vscheck.drafts.suppositions import Suppositions
from vscheck.expressions.logic import rational_value
from vscheck.expressions.terms import Term, join, variable
from vscheck.reading.declarations import of_vectors
from vscheck.reading.latex.atoms import layout, letters_in
from vscheck.reading.latex.claims import latex_name
from vscheck.reading.latex.scope import spelled
from vscheck.reading.latex.tokens import NotRead


def excuses(
    line: Line, section: Sequence[Line], premisses: Sequence[Premiss], said: Suppositions
) -> Iterator[str]:
    """Each reason, the plainest first. `section` has the lines of its section, up to the next display."""
    link, claim = line.link, line.claims[0]
    if not link.declared.given:
        yield "no `given` is in scope"
    for reading in line.readings:
        if new := reading.undeclared:
            yield f"{', '.join(new)} {'is' if len(new) == 1 else 'are'} neither declared nor in a `given`"
        yield from reading.caveats
    if link.prose:
        yield link.prose if link.prose.startswith("it ") else f'the words "{link.prose}" were not read'
    if words := line.restriction or said.setting.unread * (line.is_first or link.relation != "="):
        yield f'the words "{words}" were not read'
    if is_inductive(line.display.lead) and claim.goal.functions:
        yield "it may rest on the induction hypothesis"
    if line.is_assumption:
        yield "it seems to state an assumption"
    if line.names is not None:
        yield f"it may choose the value of {typeset(line.names).text}"
    for name in sorted(free_names(claim.goal).intersection(map(latex_name, said.setting.described))):
        if is_loose(name, claim) and name not in said.minimisers:
            yield f"the prose singles out {typeset(variable(name)).text}"
    taken = [each.reading.goal for each in premisses if each.is_near and each.is_taken]
    yield from _of_indices(claim, taken)
    yield from _of_randomness(claim, taken, said.setting)
    before = [each for each in section if each.display.line <= line.display.line or is_afterthought(each)]
    yield from _of_definitions(claim, before, premisses)
    yield from _of_points(claim, taken)
    yield from _of_minimisers(claim, taken, said)
    stated = [*(each.latex for each in link.declared.given), *link.conditions, *said.in_words]
    for notion in undeclared(said.setting.words, stated, bool(means(claim.goal))):
        yield f'no `given` spells out "{notion}"'
    yield from hearsay(line, before, said.setting)
    assumed = (each.link.formula for each in before if each.is_assumption and not _is_interpreted(each))
    yield from _of_unread(claim, [*said.unread, *assumed])


def _of_indices(claim: LinkClaim, taken: Sequence[Term]) -> Iterator[str]:
    for name, index in hidden_indices(claim, taken):
        yield f"{typeset(variable(name)).text} may depend on {index}"
    bound = {part.args[0].value for part in claim.goal.walk() if part.op in ("sum", "prod")}
    for index in sorted(
        bound.intersection(name for each in claim.own if each.functions for name in each.names)
    ):
        yield f"its side condition may be meant for every {index}"


def _of_points(claim: LinkClaim, taken: Sequence[Term]) -> Iterator[str]:
    """What is supposed of f(x) binds a counterexample at x alone, though it may be meant for every x."""
    whole = join("and", [claim.goal, *claim.bearing()])
    functions = of_vectors(whole, claim.declared)
    for fact in taken:
        # As in "h is non-negative". Of quadratics, `hearsay` tells that from a repeated `given`.
        for name in sorted(functions.intersection(fact.names) - quadratic_letters(claim)):
            yield f"what is supposed of {typeset(variable(name)).text} may be meant of its values"
        is_naming = (named := named_by(claim.about(fact), 0)) and named.value not in functions
        others = free_names(join("and", [whole, *(each for each in taken if each != fact)]))
        for use in (x for x in fact.walk() if x.op in ("call", "grad") and x.value in functions):
            point = use.args[0].value if use.args[0].op == "var" else ""
            # An equation mostly defines a name at one point, as y = x − η∇f(x) does.
            is_local = point in others and (is_naming or _seems_given(fact, claim))
            if len(letter := typeset(variable(point)).text) == 1 and not is_local:
                yield f"what is supposed of {typeset(use).text} may be meant for every {letter}"


def _of_minimisers(claim: LinkClaim, taken: Sequence[Term], said: Suppositions) -> Iterator[str]:
    known = list(join("and", [claim.goal, *claim.given, *taken]).walk())
    smooth = {part.value for part in known if part.op == "smooth"}
    for least in (part for part in known if part.op == "minimum" and part.value not in smooth):
        # At a kink, ∇f is any one subgradient. An author who writes it at a minimiser means no such thing.
        if Term("grad", least.args[:1], least.value) in claim.goal.walk():
            yield f"{typeset(variable(least.value)).text} may be differentiable"
    settled = {x for part in known if part.op == "minimum" for x in part.names}
    for point in sorted(set(claim.goal.names).intersection(map(latex_name, said.setting.optima)) - settled):
        if not is_placed(point, claim):
            yield f"{typeset(variable(point)).text} may be meant as a minimiser"


def _seems_given(fact: Term, claim: LinkClaim) -> bool:
    """As a property of a class is, which the prose recalls."""
    is_known = free_names(fact) <= free_names(join("and", [claim.goal, *claim.given]))
    return fact in claim.given or (is_known and bool(claim.screen(claim.given).allows(fact)))


def _of_randomness(claim: LinkClaim, taken: Sequence[Term], setting: ProseInForce) -> Iterator[str]:
    """A `given` cannot say that names are independent, or what their law is."""
    own, declared = means(claim.goal), means(join("and", list(claim.given)))
    has_reading = is_conditioned(claim, claim.given) and not any(p.op == "sum" for p in claim.goal.walk())
    if is_conditioned(claim, [*claim.given, *taken]) and not has_reading:
        yield "its expectations may be conditional on the past"
    is_declared = any(_is_joint(each, claim) for each in declared)
    if setting.independence and not is_declared:
        several = _made_of_several(claim)
        if any(_is_joint(each, claim, several) for each in own if each not in declared):
            yield f'the word "{setting.independence}" was not read'
    stated = free_names(join("and", list(claim.given)))
    for mean in (each for each in own if setting.has_law and each not in declared):
        if stated.isdisjoint(free_names(mean).intersection(claim.declared.random)) or not _is_moment(
            mean, claim
        ):
            yield "it may rest on a law that the prose names"


def _made_of_several(claim: LinkClaim) -> set[str]:
    """The random names that an equation makes from several others, as a sample mean is made."""
    equations = (x for x in join("and", list(claim.given)).walk() if x.op == "eq" and not means(x))
    joint = (x for x in equations if claim.declared.varies(x) and _is_joint(x, claim))
    return {name for each in joint for name in free_names(each)}.intersection(claim.declared.random)


def _is_joint(mean: Term, claim: LinkClaim, several: Collection[str] = ()) -> bool:
    """Whether it may turn on the joint law of several random terms, as that of a sum of them does not."""
    if mean.op in ("E", "add", "neg", "sum"):
        return any(_is_joint(each, claim, several) for each in mean.args)
    varying = [each for each in mean.args if claim.declared.varies(each)]
    if mean.op == "mul" and len(varying) == 1:
        return _is_joint(varying[0], claim, several)
    leaves = {
        part for part in mean.walk() if part.op in ("var", "call") and part.value in claim.declared.random
    }
    if mean not in leaves and any(leaf.value in several for leaf in leaves):
        return True
    return len(leaves) > 1 or any(p.op in ("sum", "prod") and claim.declared.varies(p) for p in mean.walk())


def _is_moment(mean: Term, claim: LinkClaim) -> bool:
    """Whether it looks like one of the first or second order."""
    parts = [part for part in mean.walk() if claim.declared.varies(part)]
    is_high = any(part.op == "pow" and rational_value(part.args[1]) != 2 for part in parts)
    return (
        mean.op != "P" and not is_high and all(part.op not in ("exp", "log", "abs", "max") for part in parts)
    )


def _of_definitions(claim: LinkClaim, before: Sequence[Line], premisses: Sequence[Premiss]) -> Iterator[str]:
    """A counterexample must meet the latest definition of each name, so that must be a hypothesis."""
    binding = [each for each in premisses if each.is_near and each.defines]
    whole = [each.reading for each in binding if is_whole_premiss(each, claim)]
    names = free_names(join("and", [claim.goal, *(each.reading.goal for each in binding)]))
    functions = {f"{typeset(variable(name)).text}(" for name in claim.goal.functions}
    latest = {(name.value, bool(name.names)): (name, other) for other in before if (name := other.names)}
    for name, other in latest.values():
        is_met = bool(other.claims) and other.claims[0] in whole
        is_relevant = name.value in names or name.value[:2] in functions
        if is_relevant and not is_met and not is_determined(name, claim):
            yield f"{other.location} may define {typeset(name).text}"


def _is_interpreted(line: Line) -> bool:
    return any(free_names(each.goal).isdisjoint(each.opaque) for each in line.claims[:1])


def _of_unread(claim: LinkClaim, formulas: Sequence[str]) -> Iterator[str]:
    """What is supposed and was not read may relate two names, or bear on one that is related to no other."""
    spoken: dict[str, str] = {}
    names = free_names(claim.goal) - set(claim.integers)
    equations = [free_names(x) for each in claim.declarations for x in each.walk() if x.op == "eq"]
    for formula in formulas:
        with suppress(NotRead):
            spoken |= (own := dict.fromkeys(map(spelled, letters_in(layout(formula))), formula))
            # Where an equation has those names, the formula mostly repeats it.
            if len(related := names.intersection(own)) > 1 and not any(related <= x for x in equations):
                yield f"{formula.strip()} was not read"
    for letter in sorted(claim.tables.intersection(spoken)):
        yield f"{spoken[letter].strip()} was not read"
    for name in sorted(names.intersection(spoken)):
        if is_loose(name, claim):
            yield f"{spoken[name].strip()} was not read"
