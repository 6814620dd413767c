"""Guesses comparisons of expectations whose integrands may compare in the same way surely.

A guess that is wrong costs only the time that it takes to find that out.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice, permutations, product

from vscheck.checker.arithmetic.derivatives import derivative, is_smooth
from vscheck.checker.expectations.steps import integrand
from vscheck.expressions.logic import conditions, connect, negation, where
from vscheck.expressions.terms import (
    BINDERS,
    EXPECTATIONS,
    FALSE,
    HALF,
    ONE,
    ZERO,
    Term,
    apply,
    join,
    variable,
)
from vscheck.prover.expectations.moments import Moments, coefficient, outermost

MOST_EVENTS = 4
MOST_COMPARED = 6
MOST_PAIRS = 6
MOST_PIECES = 4
Guess = tuple[Term, ...]  # Lemmas, of which the first that holds is kept.


def linearised_goal(moments: Moments) -> Iterator[Term]:
    """The goal, with each side replaced by its tangent plane at the true expectations.

    For a goal that is linear in them, as Markov's is, that is the goal. For Jensen's it is the usual proof.
    """
    denied = moments.problem.facts[-1]
    if denied.op not in ("lt", "le", "ne") or moments.varies(denied):
        return
    if moments.is_vector(denied.args[0]):
        yield negation(denied)
        return
    for gap in islice(_pieces(denied.args[0] - denied.args[1]), MOST_PIECES):
        own = outermost(gap)
        if not own or any(map(moments.is_vector, own)) or (slopes := _slopes(gap, own)) is None:
            continue
        slopes = list(map(moments.simplified, slopes))
        if any(map(outermost, slopes)):  # The tangent may lie on one side only where the means have a sign.
            yield from (apply("le", 0, each) for each in own)
        linear = [each if slope == ONE else slope * each for slope, each in zip(slopes, own, strict=True)]
        rest = moments.simplified(gap - join("add", linear))
        op = {"lt": "le", "le": "lt", "ne": "eq"}[denied.op]
        yield apply(op, 0, join("add", [*linear, *[coefficient(rest)] * (rest != ZERO)]))


def _pieces(term: Term) -> Iterator[Term]:
    """The term with each abs, min and max of expectations replaced by one of its values."""
    if term.op in (*EXPECTATIONS, *BINDERS) or not outermost(term):
        yield term
    elif term.op in ("abs", "min", "max"):
        yield from (each for branch in _branches(term) for each in _pieces(branch))
    else:
        yield from (Term(term.op, args, term.value) for args in product(*map(_pieces, term.args)))


def _branches(term: Term) -> tuple[Term, ...]:
    return (term.args[0], -term.args[0]) if term.op == "abs" else term.args


def _slopes(term: Term, parts: Sequence[Term]) -> list[Term] | None:
    """The derivatives of a term in some of its subterms. None if it has a kink in them."""
    names = {part: variable(("part", k)) for k, part in enumerate(parts)}
    plain, back = term.replace(names), {name: part for part, name in names.items()}
    if not all(is_smooth(plain, name.value) for name in back):
        return None
    return [derivative(plain, name.value).replace(back) for name in back]


def variances(moments: Moments) -> Iterator[Guess]:
    """A length has a variance, so E[‖u‖]² ≤ E[‖u‖²]."""
    squares = {each.args[0]: each for each in moments.written if each.op == "E"}
    for length, mean in squares.items():
        if length.op == "norm" and length**2 in squares:
            yield (apply("le", 0, mean),)
            yield (
                apply("le", 0, join("add", [squares[length**2], -(mean * 2 * mean), coefficient(mean**2)])),
            )


def nearby_linearity(moments: Moments) -> Iterator[Guess]:
    """Only for the expectations that share a monomial with the goal's. An induction has many others."""

    def monomials(terms: Sequence[Term]) -> set[Term]:
        return {
            m for each in terms if not moments.is_vector(each) for m in moments.parts(integrand(each))
        } - {ONE}

    wanted = monomials(outermost(moments.problem.facts[-1]))
    return linearity(moments, [each for each in moments.written if monomials([each]) & wanted])


def linearity(moments: Moments, only: Sequence[Term] | None = None) -> Iterator[Guess]:
    for each in moments.written if only is None else only:
        if (mean := moments.mean(integrand(each))) != each:
            yield (apply("eq", each, mean),)


def signs(moments: Moments) -> Iterator[Guess]:
    bounded = [low for low, _ in _bounds(moments) if low.op in ("abs", "norm")]
    for term in dict.fromkeys([*moments.integrands, *moments.monomials, *bounded]):
        yield _either(moments, ZERO, term)
        if term.op == "if":
            yield (_at_most(moments, term, ONE),)


def hypotheses(moments: Moments) -> Iterator[Guess]:
    """The sure hypotheses, their squares and their products, in expectation."""
    for fact in moments.sure:
        if fact.op in ("lt", "le", "eq"):
            yield (Term(fact.op, tuple(map(moments.mean, fact.args))),)
        squares = [side**2 for side in fact.args] if fact.op in ("lt", "le") else []
        if squares and (fact.args[0].op == "norm" or moments.is_known(*squares)):
            yield (_at_most(moments, *squares),)
    gaps = list(_gaps(moments))
    for first, second in (*combinations(gaps, 2), *product(gaps, moments.monomials)):
        if moments.is_known(first * second):
            yield (_at_most(moments, ZERO, first * second),)
    for gap in gaps:
        yield (_at_most(moments, ZERO, gap),)


def _gaps(moments: Moments) -> Iterator[Term]:
    """Terms that the sure hypotheses say are not negative."""
    for low, high in _bounds(moments):
        yield high - low


def _bounds(moments: Moments) -> Iterator[tuple[Term, Term]]:
    for fact in (fact for fact in moments.sure if fact.op in ("lt", "le")):
        low, high = map(moments.defined, fact.args)
        yield low, high
        if low.op == "abs":
            yield from ((low.args[0], high), (-high, low.args[0]))


def convexity(moments: Moments) -> Iterator[Guess]:
    """Each monomial against its tangent at the mean, its chord, and the pieces that it is the greatest of."""
    pending = list(moments.monomials)
    for term in pending:
        if term.op in ("abs", "max", "min"):
            for piece in _branches(term):
                yield (_at_most(moments, *((term, piece) if term.op == "min" else (piece, term))),)
                pending += [m for m in moments.parts(piece) if m not in (*pending, ONE)]
            if len(term.args) == 2:
                yield from _by_distance(moments, term)
        elif term.op == "norm":
            mean = moments.mean(term.args[0])
            yield (apply("le", apply("dot", mean, mean), apply("norm", mean) * moments.mean(term)),)
        if moments.is_known(term * term):
            yield (_at_most(moments, ZERO, (term - moments.mean(term)) ** 2),)
        for inputs in _inputs(moments, term):
            if (slopes := _slopes(term, inputs)) is not None:
                means = {part: moments.mean(part) for part in inputs}
                steps = [_at(slope, means) * (u - means[u]) for slope, u in zip(slopes, inputs, strict=True)]
                yield from (_either(moments, ZERO, part) for part in inputs)
                yield _between(moments, join("add", [_at(term, means), *steps]), term)
                pending += [m for u in inputs for m in moments.parts(u) if m not in (*pending, ONE)]
            if len(inputs) == 1:
                yield from _chords(moments, term, inputs[0])


def _by_distance(moments: Moments, extreme: Term) -> Iterator[Guess]:
    """The max or min of a and b is (a + b ± |a − b|)/2."""
    a, b = extreme.args
    for other in (m for m in moments.monomials if m.op == "abs"):
        middle = (a + b + (other if extreme.op == "max" else -other)) / 2
        yield (apply("eq", moments.mean(extreme), moments.mean(middle)),)
    for other in (m for m in moments.monomials if {m.op, extreme.op} == {"max", "min"}):
        for sign in (1, -1):
            yield (apply("eq", moments.mean(extreme + other * sign), moments.mean(a + b)),)


def parabolas(moments: Moments) -> Iterator[Guess]:
    """Taylor's polynomial of degree 2, at 0 and at the mean, and with its last term doubled.

    The second kind has exp(x) ≤ 1 + x + x² for x ≤ 1, and x·log(x) ≤ x − 1 + (x − 1)².
    """
    for term in moments.monomials:
        for part, *others in _inputs(moments, term):
            if others or not moments.is_known(part**2) or not (slopes := _slopes(term, [part])):
                continue
            (curvature,) = _slopes(slopes[0], [part]) or [ZERO]
            for centre in (ZERO, moments.mean(part)) if set(moments.parts(curvature)) - {ONE} else ():
                value, slope, bend = (_at(each, {part: centre}) for each in (term, slopes[0], curvature))
                for share in (HALF, ONE) if FALSE not in conditions(value + slope) else ():
                    step = part - centre
                    yield _between(moments, term, value + slope * step + share * bend * step**2)


def _chords(moments: Moments, term: Term, part: Term) -> Iterator[Guess]:
    lows = [low for low, high in _bounds(moments) if high == part and not moments.varies(low)]
    highs = [high for low, high in _bounds(moments) if low == part and not moments.varies(high)]
    for end in (*lows, *highs):
        yield _between(moments, _at(term, {part: end}), term)
    for a, b in product(lows, highs):
        chord = _at(term, {part: a}) * (b - part) + _at(term, {part: b}) * (part - a)
        yield _between(moments, (b - a) * term, chord)


def _inputs(moments: Moments, term: Term) -> Iterator[list[Term]]:
    """Lists of random numbers inside a term, such that the term is a function of those in any one list."""
    inside = list(dict.fromkeys(_random_numbers(moments, term)))[1:]
    names = [part for part in inside if part.op in ("var", "call")]
    for inputs in (*([part] for part in inside), *[names] * (len(names) > 1)):
        if not moments.varies(_at(term, dict.fromkeys(inputs, ONE))):
            yield inputs


def _random_numbers(moments: Moments, term: Term) -> Iterator[Term]:
    if moments.varies(term) and not term.is_formula and not moments.is_vector(term):
        yield term
        if term.op not in BINDERS:
            yield from (each for part in term.args for each in _random_numbers(moments, part))


def _at(term: Term, values: dict[Term, Term]) -> Term:
    """With values in place of some subterms, outside the expectations in it."""
    if term in values or term.op in (*EXPECTATIONS, *BINDERS):
        return values.get(term, term)
    return Term(term.op, tuple(_at(part, values) for part in term.args), term.value)


def comparisons(moments: Moments) -> Iterator[Guess]:
    terms = list(dict.fromkeys([*moments.integrands, *moments.monomials]))[:MOST_COMPARED]
    for pair in permutations(terms, 2):
        yield (_at_most(moments, *pair),)


def markov(moments: Moments) -> Iterator[Guess]:
    """On an event, a term that grows with the event's random side is at least its value at the threshold."""
    for indicator, low, high in _events(moments):
        for part, threshold in ((high, low), (low, high)):
            if moments.varies(threshold):
                continue
            for power in (1, 2, 3, 4):
                if moments.is_known(part**power):
                    yield (_at_most(moments, threshold**power * indicator, part**power),)
        parts = moments.parts(high - low)
        values = [{part: side} for part, side in ((high, low), (low, high)) if not moments.varies(side)]
        values += [{part.args[0]: side} for each in values for part, side in each.items() if part.op == "abs"]
        if len(random := [monomial for monomial in parts if monomial != ONE]) == 1:
            values.append({random[0]: moments.term(-parts[ONE] / parts[random[0]]) if ONE in parts else ZERO})
        for term, value in product(dict.fromkeys([*moments.integrands, *moments.monomials]), values):
            if term.op != "if" and not moments.varies(least := _at(term, value)):
                yield (_at_most(moments, least * indicator, term),)


def _events(moments: Moments) -> Iterator[tuple[Term, Term, Term]]:
    """The indicator of each event that compares numbers, with its lesser and its greater side."""
    for term in moments.monomials:
        if term.op == "if" and term.args[1:] == (ONE, ZERO):
            event = where(term.args[0], defined=False)
            if event.op in ("lt", "le", "eq", "ne") and not moments.is_vector(event.args[0]):
                yield term, event.args[0], event.args[1]
                yield from [(term, event.args[1], event.args[0])] * (event.op in ("eq", "ne"))


def cells(moments: Moments) -> Iterator[Guess]:
    """The probability of each event is the sum of those of the cells that all the events cut out."""
    events = [each.args[0] for each in moments.written if each.op == "P"][:MOST_EVENTS]
    if len(events) < 2:
        return
    chances = {
        sides: apply(
            "P", connect("and", [where(e, side, False) for e, side in zip(events, sides, strict=True)])
        )
        for sides in product((True, False), repeat=len(events))
    }
    for chance in chances.values():
        yield apply("eq", 0, chance), apply("le", 0, chance)
    yield (apply("eq", 1, join("add", list(chances.values()))),)
    for place, event in enumerate(events):
        yield (
            apply("eq", apply("P", event), join("add", [p for sides, p in chances.items() if sides[place]])),
        )


def truncations(moments: Moments) -> Iterator[Guess]:
    """What holds on an event and off it, as the inequalities of Cantelli and of Paley and Zygmund use."""
    for indicator, low, high in _events(moments):
        yield (_at_most(moments, ZERO, indicator * (high - low)),)
        yield (_at_most(moments, ZERO, (ONE - indicator) * (low - high)),)
        for gap, side in product(_gaps(moments), (indicator, ONE - indicator)):
            yield (_at_most(moments, ZERO, side * gap),)


def correlated(moments: Moments) -> Iterator[tuple[Term, Term]]:
    """Pairs for the inequality of Cauchy and Schwarz: with their means taken off where those matter."""
    factors = [factor for term in moments.monomials for factor in _halves(term)]
    roots = [u for u in dict.fromkeys(factors) if u.op != "if" and moments.is_known(u * u)]
    pairs = [(u, v) for u, v in combinations(roots, 2) if moments.is_known(u * v)][:MOST_PAIRS]
    pairs += [(i, low + high) for i, low, high in _events(moments) if moments.is_known((high - low) ** 2)]
    for u, v in pairs:
        has_means = any(m in moments.monomials for each in (u, v) for m in moments.parts(each))
        yield (u - moments.mean(u), v - moments.mean(v)) if has_means else (u, v)


def _halves(monomial: Term) -> Iterator[Term]:
    """The monomial, and a term whose square it is."""
    factors = []
    for factor in monomial.parts("mul"):
        is_power = factor.op == "pow" and factor.args[1].op == "num" and factor.args[1].value.denominator == 1
        base, power = (factor.args[0], int(factor.args[1].value)) if is_power else (factor, 1)
        factors += [base] * (power // 2) + [base**HALF] * (power % 2)
        if is_power and power == 2:
            yield apply("abs", base)
    yield from (monomial, join("mul", factors))


def products(moments: Moments, u: Term, v: Term) -> Iterator[Guess]:
    """What linearity says of the three expectations in the inequality of Cauchy and Schwarz."""
    for a, b in combinations_with_replacement((u, v), 2):
        if (mean := moments.mean(a * b)) != apply("E", a * b):
            yield (apply("eq", apply("E", a * b), mean),)
        if a == b:
            yield (apply("le", 0, apply("E", a * b)),)


def _at_most(moments: Moments, low: Term, high: Term) -> Term:
    return apply("le", moments.mean(low), moments.mean(high))


def _between(moments: Moments, one: Term, other: Term) -> Guess:
    return _at_most(moments, one, other), _at_most(moments, other, one)


def _either(moments: Moments, low: Term, high: Term) -> Guess:
    """Strictly if it can be, and else the other way round."""
    first, second = _between(moments, low, high)
    return apply("lt", *first.args), first, second
