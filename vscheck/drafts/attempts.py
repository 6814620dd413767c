"""Puts a link to the prover, with as few hypotheses and as little work as will do."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice
from typing import NamedTuple

from vscheck.claims.statement import Statement
from vscheck.claims.verdicts import Verdict
from vscheck.drafts.questions import LinkClaim, free_names
from vscheck.expressions.terms import Term, apply, join
from vscheck.prover import Decision, decide

_MOST_SUBSETS = 70


class Decided(NamedTuple):
    """A statement and its verdict. Its hypotheses beyond the `stated` ones give its terms values."""

    statement: Statement
    decision: Decision
    stated: tuple[Term, ...]

    @property
    def is_proof(self) -> bool:
        return self.decision.verdict is Verdict.PROVED

    @property
    def taken(self) -> list[Term]:
        return [each for each in self.statement.hypotheses if each not in self.stated]


def attempt(link: LinkClaim, hypotheses: Sequence[Term], effort: float, to_refute: bool = False) -> Decided:
    """The verdict on the link under these hypotheses."""
    statement = link.statement(hypotheses)
    stated = tuple(each for each in statement.hypotheses if each in (*hypotheses, *link.given, *link.assumed))
    return Decided(statement, _decide(statement, effort, to_refute), stated)


@lru_cache(maxsize=1 << 8)
def _decide(statement: Statement, effort: float, to_refute: bool) -> Decision:
    return decide(statement, effort=effort, to_refute=to_refute)


def clash(link: LinkClaim, known: Sequence[Term], added: Sequence[Term], effort: float) -> bool:
    """Whether the added hypotheses are shown to have no solution in common with the known ones."""
    pool = [*link.about(apply("and", *added)).bearing(known), *added] if added else known
    return solvability(link, pool, effort) is Verdict.VACUOUS


def solvability(link: LinkClaim, hypotheses: Sequence[Term], effort: float) -> Verdict:
    """`proved` if they have a solution, and `vacuous` if they have none."""
    return attempt(link.about(apply("lt", 0, 1)), hypotheses, effort).decision.verdict


def proof(link: LinkClaim, pool: Sequence[Term], effort: float) -> Decided | None:
    """A proof from some of the hypotheses. Those late in the pool are the first to be left out."""
    return next((each for each in attempts(link, pool, effort) if each.is_proof), None)


def attempts(link: LinkClaim, pool: Sequence[Term], effort: float) -> Iterator[Decided]:
    """The verdicts under a few hypotheses, under more, and under all that bear on the link."""
    pool = link.bearing(list(dict.fromkeys(pool)))
    if (few := needed(link, pool)) is None:
        return
    own = [each for each in pool if each in few or free_names(each) <= free_names(link.goal)]
    choices = dict.fromkeys(map(tuple, (few, own, pool)))
    for hypotheses in choices:
        if link.screen(hypotheses).allows(link.goal) is not False:
            yield (found := attempt(link, hypotheses, effort))
            if found.decision.verdict is Verdict.UNDECIDED:  # More hypotheses then seldom help.
                effort /= 2


def needed(link: LinkClaim, pool: Sequence[Term]) -> list[Term] | None:
    """The hypotheses that the link seems to need, or None if it looks false under all of them."""
    looks = link.screen(pool).allows(link.goal)
    return None if looks is False else _fewest(link, pool if looks else _enough(link, pool))


def _enough(link: LinkClaim, pool: Sequence[Term]) -> list[Term]:
    """Where no instance meets all the hypotheses, a few that make the link look true, or else its own."""
    names = free_names(link.goal)
    plain = [each for each in pool if _is_range(each, link) or link.problem.is_scalar_part(each)]
    others = sorted(
        (each for each in pool if each not in plain), key=lambda each: len(free_names(each) - names)
    )
    few = (some for count in range(4) for some in combinations(others, count))
    most = (some for spared in (1, 2) for some in combinations(others, max(0, len(others) - spared)))
    for some in (*islice(few, _MOST_SUBSETS), *islice(most, _MOST_SUBSETS // 3)):
        if link.screen(chosen := [each for each in pool if each in plain or each in some]).allows(link.goal):
            return chosen
    return [each for each in pool if free_names(each) <= names or each in plain]


def _fewest(link: LinkClaim, pool: Sequence[Term]) -> list[Term]:
    """Hypotheses under which the link looks true, and of which none can be spared."""
    kept = list(pool)
    if link.screen([]).allows(link.goal) and not any(p.op == "sum" for p in link.goal.walk()):
        return []
    # A bound at every step leaves few instances, so the others are judged better without it.
    for spare in sorted(pool, key=lambda each: each in link.given and _is_bound(each))[::-1]:
        others = [each for each in kept if each != spare]
        # The instances have no negative whole numbers, so they cannot tell whether a range is needed.
        if not _is_range(spare, link) and link.screen(others).allows(link.goal):
            kept = others
    kept = link.bearing(kept)
    is_indexed = any(p.op in ("sum", "prod", "for_all") for each in (*kept, link.goal) for p in each.walk())
    if is_indexed:  # A declared sign may follow from the rest, and yet a search without it is long.
        names = free_names(join("and", [link.goal, *kept]))
        signs = [each for each in link.given if len(free_names(each)) == 1 and set(each.names) & names]
        bounds = (x for x in pool if x.op != "eq" and link.problem.is_scalar_part(x))  # Such as μ ≤ L.
        signs += [each for each in bounds if names.issuperset(each.names)]
        kept = [each for each in pool if each in kept or each in signs]
    return [each for each in kept if is_indexed or not _is_range(each, link) or _is_used(each, link)]


def _is_bound(hypothesis: Term) -> bool:
    return hypothesis.op == "for_all" and not any(part.op == "eq" for part in hypothesis.walk())


def _is_range(hypothesis: Term, link: LinkClaim) -> bool:
    return free_names(hypothesis) <= set(link.integers)


def _is_used(bound: Term, link: LinkClaim) -> bool:
    """Whether a whole number is more to the link than a subscript."""
    terms = (part for part in link.goal.walk() if part.op == "call" and set(part.names) <= set(link.integers))
    return not free_names(bound).isdisjoint(link.goal.replace(dict.fromkeys(terms, Term("pi"))).names)
