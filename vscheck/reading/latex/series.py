"""Sums that are written with dots, three classical series, and integrals of sums of powers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from vscheck.expressions.logic import rational_value
from vscheck.expressions.terms import ONE, PI, TRUE, ZERO, Term, apply, join, number, variable
from vscheck.reading.latex.atoms import MathAtom, Row
from vscheck.reading.latex.showing import shown

Degree = int | Fraction
HIGHEST_DEGREE = 12
_END = re.compile(r"[a-zA-Z]( [-+] \d+)?")


def general_term(first: Row, last: Row, index: MathAtom) -> tuple[Row, Row, Row] | None:
    """The row of which both are instances, with the number and the letter that its index stands for."""
    ends: dict[tuple[str, str], tuple[Row, Row]] = {}

    def is_hole(low: Row, high: Row) -> bool:
        high = high[0].parts[0] if len(high) == 1 and high[0].is_group("()") and not high[0].sup else high
        if found := shown(low).isdigit() and bool(_END.fullmatch(shown(high))):
            ends[shown(low), shown(high)] = low, high
        return found

    def common(one: Row, other: Row) -> Row:
        return (
            (index,) if is_hole(one, other) else tuple(merged(*pair) for pair in zip(one, other, strict=True))
        )

    def merged(one: MathAtom, other: MathAtom) -> MathAtom:
        power = one.sup or (MathAtom("number", "1", one.position),) * bool(other.sup)
        scripts = common(one.sub, other.sub), common(power, other.sup)
        if is_hole((one._replace(sub=(), sup=()),), (other._replace(sub=(), sup=()),)):
            return MathAtom(index.kind, index.text, other.position, (), *scripts)
        if (one.kind, one.text) != (other.kind, other.text):
            raise ValueError
        parts = tuple(common(*pair) for pair in zip(one.parts, other.parts, strict=True))
        return MathAtom(other.kind, other.text, other.position, parts, *scripts)

    try:
        row = common(first, last)
    except ValueError:  # They differ in something else.
        return None
    return (row, *next(iter(ends.values()))) if len(ends) == 1 else None


def as_written(term: Term) -> Term:
    """Without the x⁰, x¹, x/1 and 1·x that nobody writes in the first terms of a sum."""
    if (value := rational_value(term)) is not None:
        return number(Fraction(int(value.p), int(value.q)))
    args = [as_written(argument) for argument in term.args]
    if term.op == "pow" and args[1] == ZERO:
        return ONE
    if term.op in ("pow", "div") and args[1] == ONE:
        return args[0]
    if term.op == "mul":
        return join("mul", [each for each in args if each != ONE] or [ONE])
    return Term(term.op, tuple(args), term.value)


def coefficients(term: Term, name: str) -> dict[Degree, Term] | None:
    """For a sum of rational powers of this name, the coefficient of each.

    >>> from vscheck.expressions.terms import variable
    >>> coefficients(variable("t") * variable("c") + 2, "t")
    {1: c, 0: 2}
    """
    if name not in term.names or term.op == "var":
        return {1: ONE} if name in term.names else {0: term}
    op, args = term.op, term.args
    if op == "pow" and args[0].op == "var" and (power := rational_value(args[1])) is not None and power:
        return {Fraction(int(power.p), int(power.q)): ONE}
    if op == "pow" and args[1].op == "num" and args[1].value in range(1, HIGHEST_DEGREE):
        op, args = "mul", args[:1] * int(args[1].value)
    elif op == "neg":
        op, args = "mul", (number(-1), *args)
    elif op == "div" and name not in args[1].names:
        op, args = "mul", (args[0], ONE / args[1])
    parts = [coefficients(argument, name) for argument in args] if op in ("add", "mul", "div") else [None]
    if op == "div":
        below = parts[1] if parts[1] and len(parts[1]) == 1 else {}
        op, parts = "mul", [parts[0], {-degree: as_written(ONE / c) for degree, c in below.items()} or None]
    total: dict[Degree, Term] = {0: ONE} if op == "mul" else {}
    for part in parts:
        if part is None:
            return None
        pairs = [*total.items(), *part.items()]
        if op == "mul":
            pairs = [(j + k, as_written(a * b)) for j, a in total.items() for k, b in part.items()]
        gathered = defaultdict(list)
        for degree, coefficient in pairs:
            gathered[degree].append(coefficient)
        total = {degree: join("add", each) for degree, each in gathered.items()}
        if max(total) > HIGHEST_DEGREE or sum(len(list(each.walk())) for each in total.values()) > 1000:
            return None
    return total


def integral(powers: dict[Degree, Term], low: Term, high: Term) -> Term:
    """It has a value only if both ends are clear of a pole at 0, and on its right."""

    def primitive(x: Term, power: Degree) -> Term:
        if power < 0:  # As 1/x, it would have a value on both sides of the pole.
            return ONE / (x ** number(Fraction(1, 2))) ** number(-2 * power)
        return x ** number(power) if power else apply("log", x)

    terms = []
    for degree, coefficient in powers.items():
        top, bottom = primitive(high, degree + 1), primitive(low, degree + 1)
        rise = top if low == ZERO and degree > -1 else top - bottom
        terms.append(as_written(as_written(rise / number(degree + 1 or 1)) * coefficient))
    return join("add", terms)


def series(term: Term, index: str, first: Term) -> tuple[Term, Term] | None:
    """The value of a geometric or an exponential series, or of Σ 1/k², and where it converges.

    >>> from vscheck.expressions.terms import variable
    >>> series(variable("c") * variable("r") ** variable("k"), "k", ZERO)
    (c/(1 - r), abs(r) < 1)
    """
    k, size, ratio, others = variable(index), ONE, ONE, []
    for factor, is_below in _factors(term):
        degrees = coefficients(factor.args[-1], index) if factor.op in ("pow", "exp") else None
        if index not in factor.names:
            size = size / factor if is_below else size * factor
        elif degrees and set(degrees) <= {0, 1} and (factor.op == "exp" or index not in factor.args[0].names):
            start, step = (Term(factor.op, (*factor.args[:-1], degrees.get(n, ZERO))) for n in (0, 1))
            size, ratio = (size / start, ratio / step) if is_below else (size * start, ratio * step)
        else:
            others.append((factor, is_below))
    size, ratio, count = as_written(size), as_written(ratio), rational_value(first)
    if not others and ratio != ONE:
        return as_written(size * ratio**first) / (ONE - ratio), apply("lt", apply("abs", ratio), 1)
    if others == [(apply("factorial", k), True)] and count is not None and 0 <= count < HIGHEST_DEGREE:
        early = (-as_written(ratio**n / math.factorial(n)) for n in range(int(count)))
        return as_written(size * join("add", [apply("exp", ratio), *early])), TRUE
    return (
        (as_written(size * PI**2 / 6), TRUE) if (others, ratio, first) == ([(k**2, True)], ONE, ONE) else None
    )


def _factors(term: Term, is_below: bool = False) -> Iterator[tuple[Term, bool]]:
    """Each, with whether it is below the line."""
    if term.op not in ("mul", "div"):
        yield term, is_below
    for place, part in enumerate(term.args if term.op in ("mul", "div") else ()):
        yield from _factors(part, is_below != (term.op == "div" and place == 1))
