"""One reading of a link, and the statements that are made from it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from vscheck.checker.problem import Problem
from vscheck.checker.sequences.indices import linear
from vscheck.claims.latex import LinkReading
from vscheck.claims.statement import Statement
from vscheck.drafts.screening import FloatScreen
from vscheck.expressions.logic import compare, conditions, is_whole, negation, rational_value, where
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import ONE, ZERO, Term, apply, join, number
from vscheck.prover.sequences.shapes import least, outside, shows
from vscheck.reading.names import HOLE, OPERATOR, every_name

_LATEST_START = 3


@dataclass(frozen=True)
class LinkClaim:
    r"""A link as a formula, with all the hypotheses in scope.

    >>> from vscheck.claims.latex import read_link
    >>> link = LinkClaim.of(read_link(r"\frac{x}{2y} < x", given=["x > 0", "z > 1"])[0])
    >>> link.statement(link.bearing()).hypotheses
    (x > 0, y != 0)
    """

    goal: Term
    given: tuple[Term, ...] = ()
    """One comparison or class each."""
    integers: tuple[str, ...] = ()
    declared: Declarations = field(default_factory=Declarations)
    own: tuple[Term, ...] = ()
    """Those of the hypotheses that are side conditions of the link, and no declarations."""
    assumed: tuple[Term, ...] = ()
    """What the notation implies, such as t ≥ 0 for a subscript. It is not among the `given`."""
    choice: str = ""
    """How it differs from the likeliest reading."""
    opaque: tuple[str, ...] = ()
    """The names that stand for terms which are not interpreted."""
    is_lenient: bool = False
    """Whether it is not what the link says, and only what an author may mean by it."""
    note: str = ""
    """What sets it apart from the link as it stands."""
    cases: tuple["LinkClaim", ...] | None = None
    """If it has less than the declarations say, the special cases in which a counterexample is one."""

    @classmethod
    def of(cls, reading: LinkReading) -> "LinkClaim":
        statement, declared = reading.statement, set(reading.given)
        stated = [each for each in statement.hypotheses if each in declared or each not in reading.assumed]
        given, own = (
            tuple(dict.fromkeys(part for each in formulas for part in _conjuncts(each)))
            for formulas in (stated, (each for each in stated if each not in declared))
        )
        names = statement.integers, statement.declared
        link = cls(statement.goal, given, *names, own, reading.assumed, reading.choice, tuple(reading.opaque))
        # The index of a hypothesis counts steps in the link too, as the t of (1 − ρ)^t does.
        steps = {
            each.args[0] for each in given if each.op == "for_all" and each.args[0].value in link.goal.names
        }
        known = link.numbers([*given, *link.assumed])
        loose = sorted((t for t in steps if t.value in link.integers and least(t, known) is None), key=str)
        assumed = (*link.assumed, *(apply("ge", t, 0) for t in loose))
        cases = tuple(map(cls.of, reading.cases or ())) or None
        return replace(link, assumed=assumed, note=reading.note, cases=cases)

    @property
    def tables(self) -> set[str]:
        """The letters of its names such as p_t(i) and f_t(x). Only its special cases interpret them."""
        return {re.split("[_^]", name)[0].lstrip("∇") for name in self.opaque if self.cases and HOLE in name}

    @property
    def operators(self) -> set[str]:
        """The letters of its maps from vectors to vectors."""
        names = join("and", [self.goal, *self.given]).functions
        return {name.removesuffix(OPERATOR) for name in names if name.endswith(OPERATOR)}

    @property
    def declarations(self) -> list[Term]:
        return [each for each in self.given if each not in self.own]

    @cached_property
    def problem(self) -> Problem:
        return self.numbers(self.given)

    def numbers(self, formulas: Iterable[Term]) -> Problem:
        """What the formulas say of plain numbers."""
        return Problem((), frozenset(self.integers), self.declared).plus(*map(where, formulas)).scalar_facts

    def screen(self, hypotheses: Sequence[Term]) -> FloatScreen:
        return _screen(tuple(hypotheses), self.integers, self.declared)

    def bearing(self, hypotheses: Sequence[Term] | None = None) -> list[Term]:
        """The hypotheses that share a name with the link, or with another one that does."""
        pool = self.given if hypotheses is None else hypotheses
        reached, count = set(free_names(self.goal)), -1
        while count < len(reached):
            count = len(reached)
            reached.update(*(names for names in map(free_names, pool) if not reached.isdisjoint(names)))
        return [each for each in pool if reached.issuperset(free_names(each))]

    @cached_property
    def later(self) -> list[Term]:
        """The `assumed` ranges, with subscripts from 1 on unless the declarations say where they start."""
        lowest: dict[Term, int] = {}
        terms = (p for p in self.goal.walk() if p.op == "call" and not self.declared.is_vector(p.args[0]))
        for parts in (linear(term.args[0]) for term in terms):
            first = 1 - min(0, int(parts.pop(ONE, 0)))
            for index in parts if list(parts.values()) == [1] else ():
                if (
                    index.op == "var"
                    and index.value in self.goal.names
                    and least(index, self.problem) is None
                ):
                    lowest[index] = max(first, lowest.get(index, first))
        starts = [apply("ge", index, first) for index, first in lowest.items()]
        known = self.numbers(starts)
        return [*(each for each in self.assumed if not shows(known, where(each))), *starts]

    def statement(self, hypotheses: Sequence[Term]) -> Statement:
        """The link under these hypotheses, wherever its terms and theirs have values."""
        parts = {part for each in (self.goal, *hypotheses) for part in each.walk()}
        # A projection or a proximal point has a value only under a hypothesis of its own.
        owners = {part.value for part in parts if part.op in ("prox", "proj")}
        classes = (
            h for h in (*self.given, *self.assumed) if h.op in ("convex", "strongly_convex", "convex_set")
        )
        stated = list(dict.fromkeys([*hypotheses, *(h for h in classes if h.value in owners)]))
        # A sign that is declared need not be taken.
        needed = {name for each in (self.goal, *stated) for c in conditions(each, True) for name in c.names}
        signs = (
            h
            for h in (*self.given, *self.assumed)
            if len(h.names) == 1 and h.names[0] in needed and not conditions(h)
        )
        stated += [each for each in signs if each not in stated and self.problem.is_scalar_part(each)]
        known, own = self.numbers(each for each in stated if not conditions(each)), len(stated)
        for formula in (*stated, self.goal):
            for condition in (c for each in conditions(formula, strict=True) for c in _by_factors(each)):
                if condition not in stated and not _is_evident(condition, known):
                    stated.append(condition)
                    known = known.plus(where(condition, defined=False)).scalar_facts
            known = known.plus(where(formula, defined=False)).scalar_facts
        stated[own:] = _merged(stated[own:])
        names = set(every_name(join("and", [self.goal, *stated])))
        kinds = (tuple(n for n in kind if n in names) for kind in vars(self.declared).values())
        whole = tuple(n for n in join("and", [self.goal, *stated]).names if n in self.integers)
        return Statement(self.goal, tuple(stated), whole, Declarations(*kinds))

    def about(self, goal: Term) -> "LinkClaim":
        return replace(self, goal=goal, cases=None)

    def changed(self, change: Callable[["LinkClaim"], "LinkClaim"]) -> "LinkClaim":
        """With the same change in each of its special cases."""
        return replace(change(self), cases=self.cases and tuple(map(change, self.cases)))

    def where(self, choice: str) -> "LinkClaim":
        """As a less likely reading."""
        return replace(self, choice=", and ".join(filter(None, (self.choice, choice))), is_lenient=True)


_screen = lru_cache(maxsize=16)(FloatScreen)


@lru_cache(maxsize=1 << 12)
def free_names(term: Term) -> frozenset[str]:
    """Its free variables, functions, sequences and sets."""
    return frozenset((*term.names, *term.functions, *term.sets))


def body_of(formula: Term) -> Term:
    """The formula without its quantifiers and premisses."""
    return body_of(formula.args[-1]) if formula.op in ("for_all", "implies") else formula


def _conjuncts(formula: Term) -> list[Term]:
    if formula.op in ("for_all", "implies"):
        return [Term(formula.op, (*formula.args[:-1], part)) for part in _conjuncts(formula.args[-1])]
    return [part for each in formula.args for part in _conjuncts(each)] if formula.op == "and" else [formula]


def universal(k: Term, body: Term) -> Term:
    """A formula such as η_k = 1/√k for every index, from the first at which it has a value."""
    needed = [c for each in conditions(body, strict=True) for c in _by_factors(each) if c.names == (k.value,)]
    nothing = Problem(())
    failing = [
        index
        for index in range(_LATEST_START)
        for each in needed
        if nothing.is_scalar_part(each) and shows(nothing, negation(each.replace({k: number(index)})))
    ]
    guarded = apply("implies", apply("ge", k, max(failing) + 1), body) if failing else body
    return apply("for_all", k, apply("ge", k, 0), guarded)


def from_one(formula: Term) -> Term:
    """A formula for every index, without the index 0."""
    if formula.op != "for_all":
        return formula
    k, extent, body = formula.args
    return apply("for_all", k, extent, apply("implies", apply("ge", k, 1), body))


def _by_factors(condition: Term) -> Iterator[Term]:
    """2·η·√T ≠ 0 as η ≠ 0 and T ≠ 0."""
    if condition.op in ("for_all", "implies"):
        *frame, body = condition.args
        is_endless = condition.op == "for_all" and frame[1] == apply("ge", frame[0], 0)
        for part in _by_factors(body):
            if is_endless and frame[0].value not in part.names:
                yield part
            elif condition.op == "for_all" and not is_endless:  # That of a sum.
                yield apply("for_all", frame[0], apply("ge", frame[0], 0), apply("implies", frame[1], part))
            else:
                yield Term(condition.op, (*frame, part))
        return
    if condition.op == "lt" and condition.args[0] == ZERO and condition.args[1].op == "div":
        top, bottom = condition.args[1].args
        condition = compare("gt", bottom) if (rational_value(top) or 0) > 0 else condition
    term = condition.args[0] if condition.op == "ne" and condition.args[1] == ZERO else None
    if term is not None and term.op in ("mul", "div", "neg", "pow", "abs"):
        is_plain = term.op != "pow" or rational_value(term.args[1])
        for factor in term.args[: None if term.op == "mul" else 1] if is_plain else ():
            yield from _by_factors(compare("ne", factor))
        yield from [condition] * (not is_plain)
    elif term is None or not rational_value(term):
        yield condition


def _merged(taken: list[Term]) -> list[Term]:
    """With 0 < x in place of 0 ≤ x and x ≠ 0."""
    weak = {each.args[1] for each in taken if each.op == "le" and each.args[0] == ZERO}
    positive = {x for x in weak if compare("ne", x) in taken}
    positive |= {each.args[1] for each in taken if each.op == "lt" and each.args[0] == ZERO}
    new = {compare(op, x): compare("gt", x) for x in positive for op in ("ge", "ne")}
    return list(dict.fromkeys(new.get(each, each) for each in taken))


def _is_evident(condition: Term, known: Problem) -> bool:
    """Whether the ranges of its terms show a condition."""
    while condition.op in ("for_all", "implies"):
        if condition.op == "for_all":
            if condition.args[0].value in known.names:
                condition = condition.renamed(known.names)
            known = known.with_integers(condition.args[0].value)
        known, condition = (
            known.plus(where(condition.args[-2], defined=False)).scalar_facts,
            condition.args[-1],
        )
    for power in (
        part.args[1] for part in condition.walk() if part.op == "eq" and part.args[0].op == "floor"
    ):
        if condition.op == "or" and is_whole(power, known.integers) and shows(known, compare("ge", power)):
            return True  # A power whose exponent counts.
    lengths = {part: known.fresh(str(part)) for part in outside(condition) if part.op == "norm"}
    known = known.plus(*(compare("ge", length) for length in lengths.values()))
    plain = where(condition.replace(lengths), defined=False)
    return known.is_scalar_part(plain) and shows(known, plain)
