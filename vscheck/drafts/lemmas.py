"""Proves a link by way of earlier links, each of which is proved from the same declarations.

The pieces are joined in one certificate, so the link's proof assumes nothing that a display merely claims.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from vscheck.drafts.attempts import Decided, needed, proof
from vscheck.drafts.joining import Piece, joined
from vscheck.drafts.needs import Premiss, Suspects
from vscheck.drafts.questions import LinkClaim, body_of, free_names
from vscheck.drafts.readings import means
from vscheck.expressions.terms import CLASSES, RELATIONS, Term, apply, join
from vscheck.prover.sequences.rates import one_step
from vscheck.reading.latex.ranges import swapped

_MOST_LEMMAS = 3


class Chain(NamedTuple):
    """A lemma, and the links that give it."""

    lemma: Term
    links: tuple[Term, ...] = ()

    def as_far_as(self, count: int) -> "Chain":
        """How its first side compares with the one that so many links reach."""
        own = [body_of(each) for each in self.links[:count]]
        relation = min({each.op for each in own} - {"eq"}, default="eq")
        reached = apply(relation, own[0].args[0], own[-1].args[1])
        return Chain(swapped(self.lemma, {body_of(self.lemma): reached}), self.links[:count])


def by_lemmas(link: LinkClaim, suspects: Suspects, effort: float) -> Decided | None:
    """From what is left of it term by term, or from earlier claims."""
    if link.goal.op not in RELATIONS or link.goal.op == "lesssim":
        return None
    core = suspects.residual()
    claims = [_chain(formula, each, link) for formula, each in suspects.sources.items() if not each.is_taken]
    by_terms = _by_chains(link, [Chain(core)], effort) if core and core.op == "for_all" else None
    return by_terms or _by_chains(link, claims, effort)


def by_one_step(link: LinkClaim, effort: float) -> Decided | None:
    """A geometric rate, from the recurrence that it unrolls."""
    known = [*link.given, *link.assumed]
    step = one_step(link.goal, link.problem) if any(each.op == "for_all" for each in known) else None
    if step is None or not _may_hold(step, link):
        return None
    # Beside the recurrence, it needs only what is known of the constants and of the first terms.
    plain = (each for each in known if each.op in CLASSES or all(p.op != "for_all" for p in each.walk()))
    last = Piece.shown(link.statement(link.bearing([*plain, step])), effort)
    found = last and proof(link.about(step), known, effort)
    return joined(link, [Piece.of(found), last], effort) if found and last else None


def _chain(formula: Term, source: Premiss, link: LinkClaim) -> Chain:
    """An earlier chain, up to any link that looks false. `formula` is its conclusion, as a hypothesis."""
    chain = Chain(formula, tuple(swapped(formula, {source.reading.goal: each}) for each in source.steps))
    if not _has_no_other_names(join("and", list(chain.links)), link):
        return Chain(formula)
    count = sum(1 for _ in takewhile(lambda each: _may_hold(each, link), chain.links))
    if count == len(chain.links):
        return chain
    # A slip in the middle often leaves the conclusion true.
    return chain.as_far_as(count) if count and not _may_hold(formula, link) else Chain(formula)


def _by_chains(link: LinkClaim, guesses: Sequence[Chain], effort: float) -> Decided | None:
    known = [*link.given, *link.assumed]
    likely = (x for x in guesses if _has_no_other_names(x.lemma, link) and _may_hold(x.lemma, link))
    chains = {each.lemma: each for each in likely if body_of(each.lemma) != link.goal}
    # The lemmas take the place of the update rules.
    plain = [each for each in known if each.op != "for_all" or body_of(each).op != "eq"]
    constants = [each for each in known if link.problem.is_scalar_part(each) or each.op in CLASSES]
    # Floats have no instance of a recurrence of means. It needs only what is known of the constants.
    steps = [[*constants, each] for each in chains if _is_step_of_means(each, link)]
    for few in [*steps[:1], (chains and needed(link, link.bearing([*chains, *plain]))) or []]:
        used, pieces = [chain for lemma, chain in chains.items() if lemma in few], list[Piece]()
        if not 0 < len(used) <= _MOST_LEMMAS or not (last := Piece.shown(link.statement(few), effort)):
            continue
        for chain in used:
            own, count = _pieces(chain, link, effort)
            if not own:  # The link may follow from the part of the chain that holds.
                others = [each for each in chains.values() if each != chain]
                return _by_chains(link, [chain.as_far_as(count), *others], effort) if count else None
            pieces += own
        return joined(link, [*pieces, last], effort)
    return None


def _pieces(chain: Chain, link: LinkClaim, effort: float) -> tuple[list[Piece], int]:
    """Proofs that end in the lemma. If there are none, the number of links before the first that has none."""
    known, links = [*link.given, *link.assumed], chain.links * (len(chain.links) > 1)
    each = list(takewhile(bool, (proof(link.about(step), known, effort) for step in links)))
    if 0 < len(each) == len(links) and (
        last := Piece.shown(link.about(chain.lemma).statement(links), effort)
    ):
        return [*(Piece.of(found) for found in each if found), last], 0
    found = proof(link.about(chain.lemma), known, effort / (3 if links else 1))
    return [Piece.of(found)] if found else [], len(each) % max(len(links), 1)


def _has_no_other_names(formula: Term, link: LinkClaim) -> bool:
    return free_names(formula) <= free_names(join("and", [link.goal, *link.given]))


def _may_hold(formula: Term, link: LinkClaim) -> bool:
    return link.screen(link.bearing([*link.given, *link.assumed])).allows(formula) is not False


def _is_step_of_means(lemma: Term, link: LinkClaim) -> bool:
    is_step = lemma.op == "for_all" and len(set(means(lemma))) > 1
    return is_step and bool(means(link.goal)) and set(lemma.functions) <= set(link.goal.functions)


def by_writing_out(link: LinkClaim, effort: float) -> Decided | None:
    """From the link with the value of each name that a hypothesis defines, such as Δ_k = f(x_k) − f⋆."""
    goal, used, known = link.goal, [], [*link.given, *link.assumed]
    for fact, name, value in _definitions(link):
        like = (x for x in goal.walk() if (x.op, x.value) == (name.op, name.value))
        uses = [x for x in like if x == name or (fact.op == "for_all" and name.args == fact.args[:1])]
        goal = swapped(goal, {x: value.replace(dict(zip(name.args, x.args, strict=True))) for x in uses})
        used += [fact] * bool(uses)
    if not used or link.goal.op not in RELATIONS or link.goal.op == "lesssim":
        return None
    numbers = list(filter(link.problem.is_scalar_part, known))
    found = proof(link.about(goal), [each for each in known if each not in used], effort)
    last = found and Piece.shown(link.statement([goal, *used, *numbers]), effort)
    return found and last and joined(link, [Piece.of(found), last], effort)


def _definitions(link: LinkClaim) -> Iterator[tuple[Term, Term, Term]]:
    """Each with its name and its value. One that is made from another comes first."""
    for fact in (each for each in reversed(link.given) if body_of(each).op == "eq"):
        name, value = body_of(fact).args
        is_name = name.op in ("var", "call") and name.value not in free_names(value)
        if is_name and not link.problem.is_scalar_part(value) and name.args in ((), fact.args[:1]):
            yield fact, name, value
