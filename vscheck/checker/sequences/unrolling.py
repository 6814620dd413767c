"""The specialisations that take sums and sequences off a problem: `unroll`, `compute` and their like."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from vscheck.checker.arithmetic.exact import vanishes
from vscheck.checker.arithmetic.points import PRECISIONS, outcome
from vscheck.checker.certificate import InvalidCertificate, require
from vscheck.checker.hints import as_name
from vscheck.checker.problem import Premise, Problem, Specialised, Spelling, surely
from vscheck.checker.sequences.indices import SUMS, tidied
from vscheck.checker.sequences.steps import MOST_WRITTEN_OUT, instance
from vscheck.checker.sequences.tails import Extension, Tails, Values, is_endless
from vscheck.expressions.evaluate import Evaluation, NoValue, Number, TooCoarse, fraction, precision
from vscheck.expressions.logic import compare, connect, negation, rational_value
from vscheck.expressions.sorts import Sort
from vscheck.expressions.terms import (
    BINDERS,
    FALSE,
    QUANTIFIERS,
    TRUE,
    Term,
    apply,
    call,
    join,
    number,
    variable,
)

_MOST_EXACT = 200  # Subterms of a tie.
MOST_COMPUTED = 3_000_000  # Terms of sums and sequences, and instances of quantifiers.


def choose(problem: Problem, place: int, name: Term) -> Specialised:
    """An `exists` becomes its body at a fresh name."""
    require(problem.facts[place].op == "exists", "only an `exists` has something to choose")
    (premise,) = instance(problem, (place, name))
    return Specialised(premise.problem)


def substitute(problem: Problem, name: Term, value: Term) -> Specialised:
    """A variable takes the value of a term that lacks it, such as a sum."""
    (problem.as_index if as_name(name) in problem.integers else problem.as_term)(value)
    is_fixed = problem.is_scalar_part(name) and not problem.declared.varies(value)
    require(is_fixed and name.value not in value.names, "a variable and its value are needed")
    *stated, goal = (fact.replace({name: value}) for fact in problem.facts)
    left = problem.with_facts(()).plus(*stated).plus(goal)

    def spell(inner: Spelling, _: dict[Any, Term]) -> Spelling:
        with suppress(ValueError, KeyError):  # A value that has sequences is shown as it stands.
            exact = rational_value(value.substitute({x: number(Fraction(inner[x])) for x in value.names}))
            if exact is not None:
                return inner | {str(name): str(number(fraction(exact)))}
        return inner | {str(name): str(value)}

    return Specialised(left, spell=spell)


def unroll(problem: Problem, values: Values, horizons: Sequence[int], tails: Tails) -> Specialised:
    """Sums and quantifiers are written out, and each term such as a(3) becomes a variable of that name."""
    extension = Extension(problem, values, horizons, tails)
    terms: dict[Term, Term] = {}  # Each term of a sequence, with its variable or its value.
    laws: list[Term] = []

    def named(term: Term) -> Term:
        require(term.op not in BINDERS, "the ends of a sum are not numbers, or are too far apart")
        if term.op != "call" or problem.sort_of(term.args[0]) is Sort.VECTOR:
            return Term(term.op, tuple(map(named, term.args)), term.value) if term.args else term
        require([argument.op for argument in term.args] == ["num"], "an index is not a number")
        if term not in terms:
            require(str(term) not in problem.names, "a variable is named like a term")
            require(len(terms) < 10 * MOST_WRITTEN_OUT, "it has too many terms to write out")
            terms[term] = extension.values.get(term, variable(str(term)))
            if tail := extension.tail_at(term):
                law = compare("eq", term, tail.value.replace({tail.k: term.args[0]}))
                laws.extend((surely(law, problem.declared), law))
        return terms[term]

    facts = [named(written_out(fact, problem)) for fact in extension.bounded.facts]
    defined = [named(written_out(law, problem)) for law in laws]  # The list grows as it is read.
    vectors, random = (
        (*names, *(str(term) for term in terms if term.value in names))
        for names in (problem.declared.vectors, problem.declared.random)
    )
    declared = replace(problem.declared, vectors=vectors, random=random)
    result = Problem((), problem.integers, declared).plus(*defined[::-1], *facts[:-1]).plus(*facts[-1:])
    return Specialised(result, extension.premises, lambda inner, _: extension.spell(inner, terms))


def written_out(fact: Term, problem: Problem) -> Term:
    """A formula without sums and quantifiers that implies the fact, as far as its ranges are numbers."""
    if fact.op in ("and", "or"):
        return connect(fact.op, [written_out(part, problem) for part in fact.args])
    if fact.op not in QUANTIFIERS:
        return tidied(fact, problem, MOST_WRITTEN_OUT)
    with precision(PRECISIONS[0]):
        indices = _indices(fact, Evaluation({}))
    require(len(indices) <= MOST_WRITTEN_OUT, "a range is too long to write out")
    k, _, body = fact.args
    each = [_settled(written_out(body.replace({k: number(index)}), problem), problem) for index in indices]
    return connect("and" if fact.op == "for_all" else "or", each)


def _settled(fact: Term, problem: Problem) -> Term:
    """The fact without its comparisons of plain numbers. One that has no value counts as false."""
    if fact.op in ("and", "or"):
        return connect(fact.op, [_settled(part, problem) for part in fact.args])
    result = None if fact.names or not problem.is_scalar_part(fact) else outcome(fact, {})
    return fact if result is None else TRUE if result is True else FALSE


def _indices(quantified: Term, at: Evaluation) -> range:
    """The range of a quantifier, which must be given by lower and upper ends."""
    k, extent, _ = quantified.args
    lows, highs = list[int](), list[int]()
    for part in extent.parts("and"):
        low, high = part.args[::-1] if part.op == "ge" else part.args
        end = low if high == k else high
        require(
            part.op in ("le", "ge") and k in part.args and k.value not in end.names, "a range has no ends"
        )
        (lows if high == k else highs).append(_whole(at.value(end)))
    return range(max(lows), min(highs) + 1)


def _whole(value: Number) -> int:
    if not isinstance(value, fmpq) or value.q != 1:
        raise TooCoarse
    return int(value.p)


def compute(problem: Problem, values: Values, horizons: Sequence[int], tails: Tails) -> Specialised:
    """Every name has a value and every term is given, so the facts are evaluated, however long the sums."""
    extension = Extension(problem, values, horizons, tails)
    require(not problem.declared.varies(problem.formula), "it has random names")
    for bits in PRECISIONS:
        with precision(bits):
            try:
                require(
                    Computation(extension).holds(extension.bounded.formula), "a fact is false at its values"
                )
            except TooCoarse:
                continue
        return Specialised(
            problem.with_facts(()), extension.premises, lambda inner, _: extension.spell(inner)
        )
    raise InvalidCertificate("no precision shows the facts at its values")


def evaluate(problem: Problem) -> Iterator[Premise]:
    """The last fact has no names, and is false once its sums have been computed."""
    denied = negation(problem.facts[-1])
    require(not is_endless(denied), "it speaks of infinitely many terms")
    compute(problem.with_facts([denied]), (), (0,), ())
    yield from ()


def suffices(problem: Problem, values: Values) -> Specialised:
    """With values for some variables, a proof shows each fact, where its sums are too long to compute."""
    extension = Extension(problem, values, (0,) * len(problem.facts), ())
    require(all(target.op == "var" for target, _ in values), "only variables have values here")
    nothing = problem.with_facts(())
    needed = tuple(Premise(str(fact), nothing.plus(negation(fact))) for fact in extension.problem.facts)
    return Specialised(nothing, needed, lambda inner, _: extension.spell(inner))


class Tables:
    """What the evaluations at different indices share."""

    def __init__(self) -> None:
        self.terms: dict[Any, list[Number]] = {}  # Of each tail, from its start.
        self.partial: dict[tuple[Any, ...], list[Number]] = {}  # Of each sum or product, from no terms on.
        self.closed: dict[tuple[Any, int], Term] = {}  # Terms of tails, written out.
        self.work = 0


class Computation(Evaluation):
    """Rigorous evaluation with sums, products, bounded quantifiers, and sequences that are given in full."""

    def __init__(
        self, extension: Extension, indices: Mapping[Any, Number] | None = None, tables: Tables | None = None
    ) -> None:
        super().__init__(indices or {})
        self.extension, self.tables = extension, tables or Tables()

    def value(self, term: Term) -> Number:
        if term.op == "call":
            (index,) = term.args
            return self._term(term.value, _whole(self.value(index)))
        return self._total(term) if term.op in SUMS else super().value(term)

    def holds(self, formula: Term) -> bool:
        if formula.op not in QUANTIFIERS:
            return super().holds(formula)
        k, _, body = formula.args
        each = (self._at(k, index).holds(body) for index in _indices(formula, self))
        return all(each) if formula.op == "for_all" else any(each)

    def _vanishes(self, term: Term) -> bool:
        """A tie, as in an equation of irrational terms, is settled by algebra on the terms written out."""
        if ctx.prec <= PRECISIONS[0]:
            return False
        closed = self._closed(term)
        is_repeated = closed.op == "add" and closed.args[1:] == (apply("neg", closed.args[0]),)
        return is_repeated or (sum(1 for _ in closed.walk()) <= _MOST_EXACT and vanishes(closed))

    def _closed(self, term: Term) -> Term:
        """An equal term of plain numbers."""
        with suppress(NoValue, TooCoarse):  # A branch that is not taken may have no value.
            if not term.is_formula and isinstance(value := self.value(term), fmpq):
                return number(fraction(value))
        if term.op == "call":
            index, tail = _whole(self.value(term.args[0])), self.extension.tails.get(term.value)
            if tail is None or index < tail.start:
                return self.extension.values[call(term.value, number(index))]
            if (key := (term.value, index)) not in self.tables.closed:
                if index > tail.start + _MOST_EXACT // 10:
                    raise TooCoarse
                outside = Computation(self.extension, None, self.tables)
                self.tables.closed[key] = outside._at(tail.k, index)._closed(tail.value)
            return self.tables.closed[key]
        if term.op in SUMS:
            k, *ends, body = term.args
            first, last = (_whole(self.value(end)) for end in ends)
            if last - first > _MOST_EXACT:
                raise TooCoarse
            return join(SUMS[term.op], [self._at(k, n)._closed(body) for n in range(first, last + 1)])
        if term.op in QUANTIFIERS:
            raise TooCoarse
        return Term(term.op, tuple(map(self._closed, term.args)), term.value)

    def _at(self, k: Term, index: int) -> "Computation":
        self.tables.work += 1
        require(self.tables.work <= MOST_COMPUTED, "it has too many terms to compute")
        return Computation(self.extension, {**self.point, k.value: fmpq(index)}, self.tables)

    def _term(self, name: Any, index: int) -> Number:
        tail = self.extension.tails.get(name)
        if tail is None or index < tail.start:
            return self.value(self.extension.values[call(name, number(index))])
        outside = Computation(self.extension, None, self.tables)
        if not tail.value.functions:
            return outside._at(tail.k, index).value(tail.value)
        known = self.tables.terms.setdefault(name, [])
        while (place := len(known)) <= index - tail.start:
            value = _short(outside._at(tail.k, tail.start + place).value(tail.value))
            known[place : place + 1] = [value]
        return known[index - tail.start]

    def _total(self, total: Term) -> Number:
        k, *ends, body = total.args
        first, last = (_whole(self.value(end)) for end in ends)
        key = total.op, k, body, first, *(self.point[name] for name in body.names if name != k.value)
        known = self.tables.partial.setdefault(key, [fmpq(int(total.op == "prod"))])
        while (place := len(known)) <= last - first + 1:
            value = self._at(k, first + place - 1).value(body)
            before = known[place - 1]
            known[place : place + 1] = [_short(before + value if total.op == "sum" else before * value)]
        return known[max(0, last - first + 1)]


def _short(value: Number) -> Number:
    """A long fraction is enclosed in a ball, since a recurrence can double its length at each step."""
    return arb(value) if isinstance(value, fmpq) and value.height_bits() > 4 * ctx.prec else value
