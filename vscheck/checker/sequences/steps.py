"""Instances of `for_all`, induction, and the axioms of sums and products."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from vscheck.checker.arithmetic.ranges import Ranges
from vscheck.checker.certificate import require
from vscheck.checker.hints import as_count, as_name
from vscheck.checker.problem import Premise, Problem
from vscheck.checker.sequences.indices import SUMS, at, distance, neutral, tidied
from vscheck.expressions.evaluate import precision
from vscheck.expressions.logic import compare, connect, is_whole, negation, where
from vscheck.expressions.sorts import Sort
from vscheck.expressions.terms import FALSE, ONE, PI, Term, apply, join

MOST_WRITTEN_OUT = 200
CLOSED_SETS: dict[str, dict[str, Callable[[Term], Term]]] = {
    "sum": {
        "positive": lambda x: compare("gt", x),
        "nonnegative": lambda x: compare("ge", x),
        "nonpositive": lambda x: compare("le", x),
    },
    "prod": {
        "positive": lambda x: compare("gt", x),
        "nonnegative": lambda x: compare("ge", x),
        "nonzero": lambda x: compare("ne", x),
        "at least one": lambda x: compare("ge", x, ONE),
        "a share": lambda x: connect("and", [compare("ge", x), compare("le", x, ONE)]),
    },
}


def tidy(problem: Problem, most: int = 1) -> Iterator[Premise]:
    """Indices get one spelling, sums of at most `most` terms are written out, and false alternatives go."""
    tidy = problem.with_facts(
        tidied(fact, problem, as_count(most, MOST_WRITTEN_OUT)) for fact in problem.facts
    )
    facts = [_without_false_ways(fact, tidy) for fact in tidy.facts]
    yield Premise("", problem.with_facts(()).plus(*facts[:-1]).plus(*facts[-1:]))


def _without_false_ways(fact: Term, problem: Problem) -> Term:
    """An `or` without the alternatives that another fact denies, or that the ranges rule out."""
    if fact.op != "or":
        return fact
    return connect("or", [way for way in fact.parts("or") if not is_plain(negation(way), problem)])


def is_plain(formula: Term, problem: Problem) -> bool:
    """Whether it is a fact, or compares two indices that differ by a number, or the ranges show it."""
    if formula in problem.facts:
        return True
    if not problem.is_scalar_part(formula):
        return False
    is_whole_order = formula.op in ("lt", "le") and is_whole(Term("add", formula.args), problem.integers)
    if is_whole_order and (gap := distance(*formula.args)) is not None:
        return gap >= (formula.op == "lt")
    with precision(96):
        return _ranges(problem.scalar_facts).shows(formula)


_ranges = lru_cache(maxsize=16)(Ranges.under)


def clash(problem: Problem) -> Iterator[Premise]:
    """Some facts deny another in so many words, or one says that a term differs from itself."""
    facts = {tidied(fact, problem) for fact in problem.facts}
    facts |= {Term(fact.op, fact.args[::-1]) for fact in facts if fact.op == "eq"}
    is_absurd = FALSE in facts or any(f.op in ("ne", "lt") and f.args[0] == f.args[1] for f in facts)

    def is_said(formula: Term) -> bool:
        parts = map(is_said, formula.args)
        return formula in facts or (all(parts) if formula.op == "and" else formula.op == "or" and any(parts))

    require(is_absurd or any(is_said(negation(fact)) for fact in facts), "no fact denies another")
    yield from ()


def instance(problem: Problem, *uses: tuple[int, Term]) -> Iterator[Premise]:
    """Each use is the place of a fact, followed by one value for each quantifier from the outside in.

    A `for_all` gives a new fact. An `exists` is replaced by its body, and its value must be a fresh name.
    """
    result = problem
    for place, *values in uses:
        fact = problem.facts[place]
        if fact.op != "exists":
            result = result.assuming(instantiated(fact, list(map(result.as_index, values)), result))
            continue
        (value,), (k, extent, body) = values, fact.args
        require(result.fresh(as_name(value)) == value, "the name is not fresh")
        result = result.with_integers(value.value)
        found = at(connect("and", [where(extent, defined=False), body]), k, value, result)
        others = result.with_facts(other for other in result.facts if other != fact)
        result = others.plus(found) if fact == result.facts[-1] else others.assuming(found)
    yield Premise("", result)


def instantiated(fact: Term, values: Sequence[Term], problem: Problem) -> Term:
    """What a fact says at these values. The parts of a range that the scalar facts show are left out."""
    if not values or fact.op not in ("for_all", "and", "or"):
        return fact
    if fact.op != "for_all":
        return connect(fact.op, [instantiated(part, values, problem) for part in fact.args])
    k, extent, body = fact.args
    inside = instantiated(at(body, k, values[0], problem), values[1:], problem)
    return _without_false_ways(apply("or", at(negation(extent), k, values[0], problem), inside), problem)


def induction(problem: Problem, k: Term, start: Term, claim: Term, strong: bool = False) -> Iterator[Premise]:
    """The claim holds at k = start, and at k + 1 if at k. So it holds from `start` on, which is a new fact.

    The base and the step do without the last fact. A `strong` step has the claim at all earlier k as well.
    """
    require(problem.fresh(as_name(k), problem.as_index(start)) == k, "the name is not fresh")
    given = problem.hypotheses.with_integers(k.value)
    claim, start = tidied(problem.with_integers(k.value).as_formula(claim), given), tidied(start, given)
    yield Premise("the base", given.plus(negation(at(claim, k, start, given))))
    before = given.plus(compare("ge", k, start), claim)
    if strong:
        j = before.fresh("j")
        earlier = apply(
            "for_all", j, apply("and", compare("ge", j, start), compare("le", j, k)), claim.replace({k: j})
        )
        before = before.plus(tidied(earlier, given))
    yield Premise("the step", before.plus(negation(at(claim, k, k + 1, given))))
    yield Premise("", problem.assuming(tidied(apply("for_all", k, apply("ge", k, start), claim), problem)))


def split(problem: Problem, total: Term, middle: Term) -> Iterator[Premise]:
    """A sum or a product is cut after the index `middle`, which must lie from first - 1 to last."""
    k, first, last, body = _as_sum(problem, total).args
    inside = connect("and", [compare("le", first - 1, problem.as_index(middle)), compare("le", middle, last)])
    yield Premise("the cut is in range", problem.plus(tidied(negation(inside), problem)))
    parts = (Term(total.op, (k, *ends, body)) for ends in ((first, middle), (middle + 1, last)))
    yield _rewritten(problem, total, apply(SUMS[total.op], *parts))


def empty(problem: Problem, total: Term) -> Iterator[Premise]:
    """A sum whose last index is below its first is 0, and such a product is 1."""
    _, first, last, _ = _as_sum(problem, total).args
    yield Premise("there are no terms", problem.plus(compare("le", first, last)))
    yield _rewritten(problem, total, neutral(total, problem))


def reindex(problem: Problem, total: Term, shift: Term, backwards: bool) -> Iterator[Premise]:
    """The index k of a sum or a product becomes shift + k, or `backwards`, shift - k."""
    k, first, last, body = _as_sum(problem, total).renamed(problem.as_index(shift).names).args
    ends = (shift - last, shift - first) if backwards else (first - shift, last - shift)
    moved = body.replace({k: shift - k if backwards else shift + k})
    yield _rewritten(problem, total, Term(total.op, (k, *ends, moved)))


def termwise(problem: Problem, total: Term, k: Term, kind: str) -> Iterator[Premise]:
    """Each term lies in a set that adding, or multiplying, does not leave. So the whole lies in it too."""
    index, first, last, body = _as_sum(problem, problem.as_term(total)).args
    require(problem.fresh(as_name(k), total) == k, "the name is not fresh")
    lies_in, given = CLOSED_SETS[total.op][kind], problem.hypotheses.with_integers(k.value)
    in_range = given.plus(tidied(connect("and", [compare("le", first, k), compare("le", k, last)]), given))
    yield Premise("each term", in_range.plus(negation(lies_in(at(body, index, k, given)))))
    found = lies_in(total)
    if (total.op, kind) == ("sum", "positive"):  # The only set that lacks the value for no terms.
        found = connect("and", [compare("ge", total), connect("or", [compare("lt", last, first), found])])
    yield Premise("", problem.assuming(tidied(found, problem)))


def summed(
    problem: Problem, k: Term, relation: str, potential: Term, *parts: tuple[Term, Term]
) -> Iterator[Premise]:
    """Each step of the potential is at most, or equal to, a combination of the terms of some sums at k.

    So its whole change is at most, or equal to, that combination of the sums. A part is a weight and a sum,
    and all the sums have the same ends. A weight that is a vector meets a sum of vectors in an inner product.
    """
    _, first, last, _ = parts[0][1].args
    for weight, total in parts:
        problem.as_term(weight, Sort.WHOLE, Sort.REAL, Sort.VECTOR)
        require(_as_sum(problem, total).op == "sum" and total.args[1:3] == (first, last), "the ends differ")
    require(
        problem.fresh(as_name(k), *(term for part in parts for term in part)) == k, "the name is not fresh"
    )
    require(relation in ("le", "eq"), "the relation is <= or ==")
    given, is_vector = problem.hypotheses.with_integers(k.value), problem.declared.is_vector

    def compared(start: Term, end: Term, values: list[Term]) -> Term:
        pairs = zip(parts, values, strict=True)
        terms = [apply("dot" if is_vector(w) and is_vector(x) else "mul", w, x) for (w, _), x in pairs]
        change = potential.replace({k: end}) - potential.replace({k: start})
        return tidied(given.as_term(apply(relation, change, join("add", terms)), Sort.TRUTH), given)

    if k.value in potential.names:
        yield Premise("the ends are in order", problem.plus(tidied(compare("lt", last, first - 1), problem)))
    in_range = given.plus(tidied(connect("and", [compare("le", first, k), compare("le", k, last)]), given))
    each = compared(k, k + 1, [total.args[3].replace({total.args[0]: k}) for _, total in parts])
    yield Premise("each term", in_range.plus(negation(each)))
    yield Premise("", problem.assuming(compared(first, last + 1, [total for _, total in parts])))


def correlated(problem: Problem, k: Term, *totals: Term) -> Iterator[Premise]:
    """(Σ a)² ≤ Σ b·Σ c, if each a² ≤ b·c, with b and c not negative (Cauchy and Schwarz)."""
    _, first, last, _ = totals[0].args
    for total in totals:
        is_sum = _as_sum(problem, problem.as_term(total)).op == "sum"
        require(is_sum and total.args[1:3] == (first, last), "the ends differ")
    require(problem.fresh(as_name(k), *totals) == k, "the name is not fresh")
    given = problem.hypotheses.with_integers(k.value)

    def compared(a: Term, b: Term, c: Term) -> Term:
        return tidied(connect("and", [compare("ge", b), compare("ge", c), compare("le", a**2, b * c)]), given)

    in_range = given.plus(tidied(connect("and", [compare("le", first, k), compare("le", k, last)]), given))
    each = compared(*(total.args[3].replace({total.args[0]: k}) for total in totals))
    yield Premise("each term", in_range.plus(negation(each)))
    count = apply("max", last - first + 1, 0)
    yield Premise("", problem.assuming(compared(*(count if x.args[3] == ONE else x for x in totals))))


def power(problem: Problem, term: Term, less: int) -> Iterator[Premise]:
    """A whole power b^n becomes b^(n - less)·b^less, where n ≥ less or b ≠ 0. The base may be negative."""
    require(problem.as_term(term).op == "pow", "a power is needed")
    base, exponent = term.args[0], problem.as_index(term.args[1])
    require(not problem.declared.varies(base), "the base is random")
    lower = exponent - as_count(less, MOST_WRITTEN_OUT)
    yield Premise("the power has a value", problem.plus(compare("eq", base), compare("lt", lower)))
    yield _rewritten(problem, term, base**lower * (base if less == 1 else base**less))


def series(problem: Problem, which: str, last: Term, *values: Term) -> Iterator[Premise]:
    """A classical sum from SERIES, with this last index and these values for its parameters."""
    arguments = (problem.as_index(last), *map(problem.as_term, values))
    yield Premise(
        "", problem.assuming(tidied(SERIES[which](problem.fresh("k", *arguments), *arguments), problem))
    )


def _basel(k: Term, n: Term) -> Term:
    """The limit is π²/6 (Euler, 1735)."""
    return compare("lt", apply("sum", k, 1, n, ONE / k**2), PI**2 / 6)


def _exponential(k: Term, n: Term, x: Term) -> Term:
    total = apply("sum", k, 0, n, (ONE if x == ONE else x**k) / apply("factorial", k))
    return apply("or", compare("lt", x), compare("le", total, apply("exp", x)))


def _binomial(k: Term, n: Term, x: Term, y: Term) -> Term:
    powers = [base**exponent for base, exponent in ((x, k), (y, n - k)) if base != ONE]
    total = apply("sum", k, 0, n, join("mul", [apply("binomial", n, k), *powers]))
    return apply("or", compare("lt", n), compare("eq", total, (x + y) ** n))


def _sauer(k: Term, d: Term, n: Term) -> Term:
    """The bound that goes with the Sauer-Shelah lemma, for a whole number n."""
    total, bound = apply("sum", k, 0, d, apply("binomial", n, k)), (apply("exp", 1) * n / d) ** d
    return apply(
        "or",
        compare("lt", d, ONE),
        compare("lt", n, d),
        compare("lt", apply("floor", n), n),
        compare("le", total, bound),
    )


SERIES: dict[str, Callable[..., Term]] = {
    "basel": _basel,
    "exponential": _exponential,
    "binomial": _binomial,
    "sauer": _sauer,
}


def _as_sum(problem: Problem, total: Term) -> Term:
    require(problem.as_term(total, Sort.REAL, Sort.VECTOR).op in SUMS, "a sum or a product is needed")
    for end in total.args[1:3]:
        problem.as_index(end)
    return total


def _rewritten(problem: Problem, old: Term, new: Term) -> Premise:
    return Premise(
        "", problem.with_facts(tidied(fact.replace({old: new}), problem) for fact in problem.facts)
    )
