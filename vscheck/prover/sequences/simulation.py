"""Evaluates sums and sequences in floats, which is fast enough to try many of them far out."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

from vscheck.checker.sequences.indices import SUMS
from vscheck.checker.sequences.tails import SequenceTail, is_bounded
from vscheck.expressions.terms import QUANTIFIERS, Term

TIE = 1e-10  # A relative gap below this may be rounding.
LONGEST = 1 << 19
FAILURES = (ArithmeticError, ValueError, LookupError, RecursionError)

_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{op: getattr(math, op) for op in ("exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")},
    "neg": operator.neg,
    "div": operator.truediv,
    "pow": math.pow,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "floor": lambda x: float(math.floor(x + 1e-11)),
    "ceiling": lambda x: float(math.ceil(x - 1e-11)),
    "Q": lambda x: math.erfc(x / math.sqrt(2)) / 2,
    "factorial": lambda n: math.gamma(n + 1),
    "binomial": lambda n, k: _binomial(n, k) if 0 <= k <= n else 0.0,
}
_SENSES: dict[str, Callable[[float], float]] = {  # From the relative gap, right minus left, to the margin.
    "lt": lambda gap: gap - TIE,
    "le": lambda gap: gap + TIE,
    "eq": lambda gap: TIE - abs(gap),
    "ne": lambda gap: abs(gap) - 1000 * TIE,
}


class Simulation:
    """Values for the variables, and sequences that have first terms and tails."""

    def __init__(
        self, values: dict[Any, float], tails: Mapping[Any, SequenceTail], first: Callable[[Any, int], float]
    ):
        self.values, self.tails, self.first = values, tails, first
        self.horizon = 12  # How far a quantifier with no upper end is followed.
        self.noise = 1e-280  # The size of a term that may be no more than the rounding of a larger one.
        self.work = 0  # Terms that have been computed.
        self._terms: dict[Any, list[float]] = {}
        self._partial: dict[tuple[Any, ...], list[float]] = {}

    @classmethod
    def of(cls, recipe: Mapping[Any, Term]) -> "Simulation":
        """With no sequences, and with variables that are given as terms in each other."""
        run = cls({}, {}, lambda *_: math.nan)
        for _ in recipe:
            for name, term in recipe.items():
                if name not in run.values and all(needed in run.values for needed in term.names):
                    run.values[name] = run.value(term)
        return run

    def value(self, term: Term) -> float:
        return _compiled(term)(self, self.values)

    def margin(self, fact: Term) -> float:
        """By how much the fact holds, relative to its sides: it does if this is positive."""
        try:
            margin = _compiled(fact)(self, self.values)
        except FAILURES:
            return -math.inf
        return -math.inf if math.isnan(margin) else margin

    def term(self, name: Any, index: int) -> float:
        tail = self.tails.get(name)
        if tail is None or index < tail.start:
            return self.first(name, index)
        known = self._terms.setdefault(name, [])
        if len(known) <= index - tail.start:
            law, values = _compiled(tail.value), dict(self.values)
            self._spend(index - tail.start + 1 - len(known))
            while (place := len(known)) <= index - tail.start:
                values[tail.k.value] = tail.start + place
                known[place : place + 1] = [law(self, values)]
        return known[index - tail.start]

    def total(self, total: Term, first: int, last: int, values: dict[Any, float]) -> float:
        k, body = total.args[0].value, total.args[3]
        key = total.op, body, first, *(values[name] for name in body.names if name != k)
        known = self._partial.setdefault(key, [float(total.op == "prod")])
        if len(known) <= last - first + 1:
            term, values = _compiled(body), dict(values)
            self._spend(last - first + 2 - len(known))
            while (place := len(known)) <= last - first + 1:
                values[k] = first + place - 1
                new = term(self, values)
                known[place : place + 1] = [
                    known[place - 1] + new if total.op == "sum" else known[place - 1] * new
                ]
        return known[max(0, last - first + 1)]

    def quantified(self, fact: Term, values: dict[Any, float]) -> float:
        k, extent, body = fact.args
        ends = [(p.args[::-1] if p.op == "ge" else p.args) for p in extent.parts("and") if k in p.args]
        first = max(round(_compiled(low)(self, values)) for low, high in ends if high == k)
        highs = [round(_compiled(high)(self, values)) for low, high in ends if low == k]
        last = min(highs) if is_bounded(fact) else self.horizon
        self._spend(max(0, last + 1 - first))
        margin = _compiled(body)
        each = (margin(self, values | {k.value: index}) for index in range(first, last + 1))
        if fact.op == "exists":
            return max(each, default=-1.0)
        return next((found for found in each if not found > 0), 1.0)

    def _spend(self, terms: int) -> None:
        if terms > LONGEST or self.work > 4 * LONGEST:
            raise OverflowError
        self.work += terms


Compiled = Callable[[Simulation, dict[Any, float]], float]


@lru_cache(maxsize=1 << 13)
def _compiled(term: Term) -> Compiled:
    """The value of a term, or the margin of a formula."""
    op, name = term.op, term.value
    if op in ("num", "pi", "true", "false"):
        constant = float(name) if op == "num" else {"pi": math.pi, "true": 1.0, "false": -1.0}[op]
        return lambda run, values: constant
    if op == "var":
        return lambda run, values: values[name]
    if op in QUANTIFIERS:
        return lambda run, values: run.quantified(term, values)
    parts = [_compiled(argument) for argument in (term.args[1:3] if op in SUMS else term.args)]
    if term.is_formula:
        return _formula(term, parts)
    x, y = parts[0], parts[-1]
    if op in SUMS:
        return lambda run, values: run.total(term, round(x(run, values)), round(y(run, values)), values)
    if op == "call":
        return lambda run, values: run.term(name, round(x(run, values)))
    if op == "if":
        return lambda run, values: parts[1 if x(run, values) > 0 else 2](run, values)
    if op in ("add", "mul"):
        return reduce(_added if op == "add" else _multiplied, parts)
    function = _FUNCTIONS[op]
    if len(parts) == 1:
        return lambda run, values: function(x(run, values))
    if len(parts) == 2:
        return lambda run, values: function(x(run, values), y(run, values))
    return lambda run, values: function(*(part(run, values) for part in parts))


def _added(x: Compiled, y: Compiled) -> Compiled:
    return lambda run, values: x(run, values) + y(run, values)


def _multiplied(x: Compiled, y: Compiled) -> Compiled:
    return lambda run, values: x(run, values) * y(run, values)


def _formula(formula: Term, parts: list[Compiled]) -> Compiled:
    op = formula.op
    if op in ("gt", "ge"):
        return _compiled(Term({"gt": "lt", "ge": "le"}[op], formula.args[::-1]))
    if op == "not":
        return lambda run, values: -parts[0](run, values)
    if op == "implies":
        return _compiled(Term("or", (Term("not", formula.args[:1]), formula.args[1])))

    def joined(run: Simulation, values: dict[Any, float]) -> float:
        """It stops at the part that decides, since a later one may have no value."""
        margins = []
        for part in parts:
            try:
                margins.append(part(run, values))
            except FAILURES:
                margins.append(-math.inf)
            if (margins[-1] > 0) == (op == "or"):
                break
        return min(margins) if op == "and" else max(margins)

    if op in ("and", "or"):
        return joined
    left, right = ([_compiled(part) for part in side.parts("add")] for side in formula.args)
    sense, is_weak = _SENSES[op], op in ("le", "eq")

    def compared(run: Simulation, values: dict[Any, float]) -> float:
        summands = [part(run, values) for part in right] + [-part(run, values) for part in left]
        return sense(sum(summands) / (sum(map(abs, summands)) + (run.noise if is_weak else 1e-280)))

    return compared


def _binomial(n: float, k: float) -> float:
    if n < 1000:
        return float(math.comb(round(n), round(k)))
    return math.exp(math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1))
