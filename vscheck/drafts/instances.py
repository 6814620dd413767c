"""Random values in floats for the names of a link, moulded to meet its hypotheses.

Each value has three axes: the instances, the outcomes of a random name, and the coordinates of a vector.
"""

import math
import operator
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vscheck.checker.sequences.indices import distance
from vscheck.expressions.terms import CLASSES, PREDICATES, Term

if TYPE_CHECKING:
    from vscheck.drafts.screening import FloatScreen

INSTANCES, OUTCOMES = 160, 3
LONGEST_SUM = 40
FLIPPED = {"eq": "eq", "le": "ge", "lt": "gt", "ge": "le", "gt": "lt"}
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{op: getattr(np, op) for op in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "abs")},
    "atan": np.arctan,
    "floor": np.floor,
    "ceiling": np.ceil,
    "neg": np.negative,
    "div": np.divide,
    "pow": np.power,
    "if": np.where,
    "not": np.logical_not,
    "iff": np.equal,
    "implies": np.less_equal,
    "pi": lambda: math.pi,
    "true": lambda: True,
    "false": lambda: False,
    "Q": np.vectorize(lambda x: math.erfc(x / math.sqrt(2)) / 2),
    "factorial": lambda n: float(math.factorial(_whole(n, 0))),
    "binomial": lambda n, k: float(math.comb(_whole(n, 0), _whole(k, 0))),
    "dot": lambda u, v: (u * v).sum(axis=2, keepdims=True),
    "norm": lambda v: np.sqrt((v * v).sum(axis=2, keepdims=True)),
    "E": lambda x: spread(x).mean(axis=1, keepdims=True),
    "P": lambda x: spread(x).mean(axis=1, keepdims=True),
    "Var": lambda x: spread(x).var(axis=1, keepdims=True),
}
_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "mul": operator.mul,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.logical_and,
    "or": np.logical_or,
}
Indices = Mapping[Any, float]


class OutOfReach(Exception):
    """A term that these instances cannot give a value."""


class Mould(NamedTuple):
    """A hypothesis that an instance is made to meet: `relation` holds between `side` and `bound`."""

    leaf: Term  # A name, or a term of a sequence.
    side: Term  # The leaf, its norm, its square, its mean, or an inner product with it or the mean of one.
    relation: str
    bound: Term
    step: Term | None  # The index of the `for_all` around it.
    guard: Term


class Instances:
    """The instances at one setting of the whole numbers. A function is quadratic on each side of a centre."""

    def __init__(self, screen: "FloatScreen", wholes: Mapping[str, int]) -> None:
        self.screen, self.wholes = screen, wholes
        self.steps = range(max([1, *wholes.values()]) + 2)  # The indices at which a `for_all` is tried.
        self._values: dict[Any, Any] = {}

    @cached_property
    def met(self) -> Any:
        """Which instances meet the hypotheses."""
        facts = (fact for fact in self.screen.facts if fact.op not in PREDICATES or fact.op == "in")
        met = reduce(operator.and_, (surely(self.value(fact, {})) for fact in facts), surely(True))
        for name in {fact.value for fact in self.screen.facts if fact.op in CLASSES}:
            least, most, steepest = self._constants(name)
            met = met & surely((least <= most) & (most > 0) & (steepest > 0))
        return met

    def is_finite(self, formula: Term) -> Any:
        sides = formula.args if formula.op in (*FLIPPED, "ne") else ()
        return reduce(operator.and_, (surely(abs(self.value(side, {})) < 1e12) for side in sides), True)

    def value(self, term: Term, at: Indices) -> Any:
        key = (term, *map(at.get, term.names)) if at else term
        if (found := self._values.get(key)) is None:
            found = self._values[key] = self._computed(term, at)
        return found

    def _computed(self, term: Term, at: Indices) -> Any:
        op, name = term.op, term.value
        if op == "num":
            return np.float64(name if abs(name) < 1e300 else math.inf)
        if op == "var":
            whole = at.get(name, self.wholes.get(name))
            return self._leaf(name, None) if whole is None else np.float64(whole)
        if op in ("sum", "prod"):
            return self._total(term, at)
        if op == "for_all":
            k, extent, body = term.args
            places = ({**at, k.value: index} for index in self.steps)
            return reduce(
                np.logical_and, (self.value(body, p) for p in places if np.all(self.value(extent, p))), True
            )
        values = [self.value(argument, at) for argument in term.args]
        if op in _FOLDS:
            return reduce(_FOLDS[op], values)
        if op in _OPERATORS:
            return _OPERATORS[op](*values)
        if op in FLIPPED or op == "ne":
            return _compared(op, *values)
        if op == "call" and len(values) == 1 and not self.screen.declared.is_vector(term.args[0]):
            return self._leaf(name, _whole(values[0]))
        if op in ("call", "grad", "prox") and values:
            return self._function(op, name, *values[::-1])
        if op in ("proj", "in"):
            nearest = self._projection(name, values[0])
            return nearest if op == "proj" else _compared("eq", nearest, values[0])
        raise OutOfReach

    def _total(self, term: Term, at: Indices) -> Any:
        k, first, last, body = term.args
        indices = range(_whole(self.value(first, at)), _whole(self.value(last, at)) + 1)
        if len(indices) > LONGEST_SUM:
            raise OutOfReach
        nothing = (
            np.zeros((1, 1, 2)) if self.screen.declared.is_vector(body) else np.float64(term.op == "prod")
        )
        terms = (self.value(body, {**at, k.value: index}) for index in indices)
        return reduce(operator.add if term.op == "sum" else operator.mul, terms, nothing)

    def _drawn(self, name: Any, detail: Any, is_vector: bool = False) -> Any:
        return _drawn(name, detail, OUTCOMES if name in self.screen.declared.random else 1, 1 + is_vector)

    def _leaf(self, name: Any, index: int | None) -> Any:
        if (name, index) in self._values:
            if self._values[name, index] is None:  # It is defined by itself.
                raise OutOfReach
            return self._values[name, index]
        self._values[name, index] = None
        value, low = self._drawn(name, index, name in self.screen.declared.vectors), None
        laws = [(law, at) for law in self.screen.laws.get(name, ()) for at in self._places(law, index)]
        share = np.minimum(1, 1.3 * _share(name, index))  # A bound is often attained.
        for law, at in sorted(laws, key=lambda each: _turn(each[0])):
            if law.relation == "in":
                value = self._projection(law.bound.value, value)
                continue
            bound, part = self.value(law.bound, at), share * (1 - 1e-3 * law.relation.endswith("t"))
            if product := inner_product(law.side):
                normal = self.value(product.args[product.args[0] == law.leaf], at)
                mean = _OPERATORS["E"] if law.side.op == "E" else np.asarray
                gap = (bound - mean(_OPERATORS["dot"](normal, value))) / mean(
                    _OPERATORS["dot"](normal, normal)
                )
                limit = {"l": np.minimum, "g": np.maximum}.get(law.relation[0])
                value = value + normal * np.nan_to_num(limit(0, gap) * (2 - share) if limit else gap)
            elif law.relation == "eq" and law.side.op in ("norm", "pow"):
                value = (
                    value / _OPERATORS["norm"](value) * (bound if law.side.op == "norm" else np.sqrt(bound))
                )
            elif law.relation == "eq":
                value = bound + (value - _OPERATORS["E"](value) if law.side.op == "E" else 0)
            elif law.side.op == "norm":
                value = value * np.minimum(1, part * bound / _OPERATORS["norm"](value))
            elif law.relation[0] == "g":
                low = bound if low is None else np.maximum(low, bound)
                value = np.where(value > low, value, low + (1 - part) * abs(value))
            else:
                base = np.minimum(0, bound - 1) if low is None else low
                value = np.where(value < bound, value, base + part * (bound - base))
        self._values[name, index] = value
        return value

    def _places(self, law: Mould, index: int | None) -> Iterator[Indices]:
        """The values of the law's index at which it speaks of this term."""
        if (law.leaf.op == "call") != (index is not None):
            return
        places: list[Indices] = [{}]
        if law.step is not None:
            offset = distance(law.step, law.leaf.args[0]) if index is not None else None
            steps = self.steps if offset is None or index is None else [index - offset]
            places = [{law.step.value: step} for step in steps]
        for at in places:
            is_here = index is None or self.value(law.leaf.args[0], at) == index
            if is_here and np.all(self.value(law.guard, at)):
                yield at

    def _constants(self, name: Any) -> tuple[Any, Any, Any]:
        """The least and the greatest curvature of a function, and its greatest slope."""
        own = {f.op: f.args for f in self.screen.facts if f.op in (*CLASSES, "minimum") and f.value == name}
        stated = {op: self.value(args[0], {}) for op, args in own.items() if op in CLASSES and args}
        if {"lipschitz", "strongly_convex"} <= set(own):
            raise OutOfReach
        most = stated.get("smooth", stated.get("strongly_convex", 0) + 3 * abs(self._drawn(name, "most")))
        least = stated.get("strongly_convex", 0 if own.keys() & {"convex", "minimum"} else -most)
        is_positive = stated.get("strongly_convex", 1) > 0
        return least, np.where(is_positive, most, -1), stated.get("lipschitz", math.inf)

    def _function(self, op: str, name: Any, x: Any, step: Any = None) -> Any:
        least, most, steepest = self._constants(name)
        minima = [fact.args[0] for fact in self.screen.facts if (fact.op, fact.value) == ("minimum", name)]
        offset = x - (self.value(minima[0], {}) if minima else self._drawn(name, "centre", True))
        shares = np.where(offset > 0, _share(name, "right", 2), _share(name, "left", 2))
        curvature = least + (most - least) * np.clip(2 * shares - 0.5, 0, 1)
        shrunk = offset if step is None else offset / (1 + step * curvature)
        slope = np.clip(curvature * shrunk, -steepest / math.sqrt(2), steepest / math.sqrt(2))
        if op != "call":
            return slope if op == "grad" else x - step * slope
        heights = slope * (offset - slope / (2 * np.where(curvature == 0, 1, curvature)))
        return self._drawn(name, "least") + heights.sum(axis=2, keepdims=True)

    def _projection(self, name: Any, x: Any) -> Any:
        """On a ball."""
        centre, radius = _drawn(name, "centre", 1, 2), abs(_drawn(name, "radius", 1, 1))
        return centre + (x - centre) * np.minimum(1, radius / _OPERATORS["norm"](x - centre))


def inner_product(side: Term) -> Term | None:
    inner = side.args[0] if side.op == "E" else side
    return inner if inner.op == "dot" else None


def _turn(law: Mould) -> tuple[bool, bool]:
    """Lower bounds are met first, and equations last."""
    return law.relation[0] != "g" and not inner_product(law.side), law.relation == "eq"


def _generator(*key: Any) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


@lru_cache(maxsize=1 << 12)
def _drawn(name: Any, detail: Any, outcomes: int, dimension: int) -> Any:
    """A name has one scale on each instance, so that a bound on all its terms is often met."""
    scale = np.exp(_generator(name).normal(0, 1.2, (INSTANCES, 1, 1)))
    values = _generator(name, detail).normal(0.5 * (dimension == 1), 1, (INSTANCES, outcomes, dimension))
    values[: INSTANCES // 3, :, 1:] = 0  # Many inequalities are tight on a line.
    return scale * values


@lru_cache(maxsize=1 << 12)
def _share(name: Any, detail: Any, dimension: int = 1) -> Any:
    return _generator("share", name, detail).random((INSTANCES, 1, dimension))


def spread(value: Any) -> Any:
    return value + np.zeros((INSTANCES, 1, 1))


def surely(truth: Any) -> Any:
    return spread(truth).all(axis=(1, 2))


def _compared(op: str, left: Any, right: Any) -> Any:
    """A tie goes to the formula."""
    gap, slack = right - left, 1e-9 * (1 + abs(left) + abs(right))
    if op not in ("eq", "ne"):
        return gap >= -slack if op[0] == "l" else gap <= slack
    if np.ndim(gap) == 0:
        return (abs(gap) <= slack) == (op == "eq")
    return (abs(gap) <= slack).all(axis=2, keepdims=True) == (op == "eq")


def _whole(value: Any, least: int = -99) -> int:
    if np.ndim(value) or not least <= value < 100 or value != int(value):
        raise OutOfReach
    return int(value)
