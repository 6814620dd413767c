"""Further readings of a link, which come from what its names mean and not from how it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vscheck.claims.typeset import typeset
from vscheck.drafts.questions import LinkClaim, body_of, free_names
from vscheck.expressions.terms import EXPECTATIONS, Term, apply, variable
from vscheck.reading.declarations import with_equated


def with_others(link: LinkClaim) -> Iterator[LinkClaim]:
    """The link, and what else an author may mean by it."""
    yield link
    if link.goal.op == "lesssim":  # The constant may be meant to depend on the names that only one side has.
        (small, large), constants = link.goal.args, link.declared.constants
        if loose := [name for name in small.names if name not in (*large.names, *constants)]:
            wider = link.changed(
                lambda x: replace(x, declared=replace(x.declared, constants=(*constants, *loose)))
            )
            yield wider.where(f"its constant may depend on {_listed(loose)}")
    yield from _given_the_past(link)


def with_dependence(readings: Sequence[LinkClaim], taken: Sequence[Term]) -> Iterator[LinkClaim]:
    """A name is not fixed if the document defines it by a random term, or by the index of a sum around it."""
    plain = [each for each in taken if each.op == "eq" and not _earlier_terms(each)]
    for link in readings:
        for name, index in hidden_indices(link, plain):
            link = link.where(f"{_listed([name])} does not depend on {index}")
        random = with_equated(link.declared, plain).random
        averaged = {name for each in means(link.goal) for name in free_names(each)}
        if new := [name for name in random if name in averaged and name not in link.declared.random]:
            yield replace(link, declared=replace(link.declared, random=(*link.declared.random, *new)))
            link = link.where(f"{_listed(new)} {'are' if new[1:] else 'is'} not random")
        yield link


def hidden_indices(link: LinkClaim, taken: Sequence[Term]) -> Iterator[tuple[str, str]]:
    """The η and t of a sum over t that has η, where η = 1/t."""
    for total in (part for part in link.goal.walk() if part.op in ("sum", "prod")):
        for each in (*link.given, *taken):
            name, index = each.args[0] if each.op == "eq" else each, total.args[0].value
            if name.op == "var" and name.value in total.args[3].names and name.value != index:
                yield from [(name.value, index)] * (index in each.args[1].names)


def means(formula: Term) -> list[Term]:
    return [part for part in formula.walk() if part.op in EXPECTATIONS]


def is_conditioned(link: LinkClaim, hypotheses: Sequence[Term]) -> bool:
    """Whether the iterate of a random recurrence stands beside an expectation, as if it were known."""
    random = with_equated(link.declared, hypotheses).random
    iterates = {term.value for each in hypotheses for term in _earlier_terms(body_of(each))}.intersection(
        random
    )
    beside = (
        each.replace(dict.fromkeys(means(each), Term("pi"))).functions
        for each in map(body_of, (link.goal, *hypotheses))
        if means(each)
    )
    return bool(means(link.goal)) and any(map(iterates.intersection, beside))


def _given_the_past(link: LinkClaim) -> Iterator[LinkClaim]:
    """One step of a random recurrence, from a fixed iterate. The hypotheses are taken at that step."""
    if not is_conditioned(link, link.given):
        return
    terms = {part for part in link.goal.walk() if part.op == "call" and part.value in link.declared.random}
    steps = {name for term in terms for name in term.names}
    if len(steps) != 1 or not steps <= set(link.goal.names):
        return
    step, facts = variable(*steps), {}
    for each in link.given:
        is_timed = each.op == "for_all" and not free_names(each).isdisjoint(link.declared.random)
        facts[each] = body_of(each).replace({each.args[0]: step}) if is_timed else each
    past = [term for each in facts.values() for term in _earlier_terms(each) if link.declared.varies(term)]
    whole = apply("and", link.goal, *facts.values())
    terms = {part for part in whole.walk() if part.op == "call" and part.value in link.declared.random}
    names = {term: variable(typeset(term).text) for term in sorted(terms, key=str) if term.names == (*steps,)}
    declared = replace(
        link.declared,
        vectors=(
            *link.declared.vectors,
            *(x.value for term, x in names.items() if link.declared.is_vector(term)),
        ),
        random=(*link.declared.random, *(x.value for term, x in names.items() if term not in past)),
    )
    given, own = (tuple(facts[each].replace(names) for each in some) for some in (link.given, link.own))
    found = replace(link, goal=link.goal.replace(names), given=given, own=own, declared=declared)
    yield found.where(f"𝔼 is conditional on {', '.join(dict.fromkeys(typeset(x).text for x in past))}")


def _earlier_terms(rule: Term) -> list[Term]:
    """The x(t) of x(t + 1) = x(t) − η·g(t)."""
    if rule.op != "eq" or (new := rule.args[0]).op != "call":
        return []
    return [part for part in rule.args[1].walk() if part.op == "call" and part.value == new.value]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(typeset(variable(name)).text for name in names)
