"""The exact values of a setting, and what an expression needs in order to have a value."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

from sympy import Basic, Expr, Symbol

from vscheck.claims.model import Point
from vscheck.errors import InputError
from vscheck.evidence.evaluation.arithmetic import FLOATS, TINY, Arithmetic
from vscheck.expressions.evaluate import precision
from vscheck.expressions.language import (
    Index,
    Observable,
    observables_behind,
    unfold,
)
from vscheck.prover.balls import ball, truth

BITS = 256
PRECISIONS = (BITS, 4096, 65536)
"""Each is tried where the one before it loses too much, as in log(1 + exp(−1000))."""


class Unevaluable(Exception):
    """The claim cannot be evaluated on what the model supplies."""


class Missing(Unevaluable):
    """The model does not supply an observable, or the setting a parameter."""


class Misshapen(Unevaluable):
    """The model's value for an observable has the wrong shape or type."""


def require_values(symbols: Iterable[Symbol], point: Point) -> None:
    if missing := sorted((symbol for symbol in symbols if symbol.name not in point), key=str):
        unbound = isinstance(missing[0], Index)
        advice = (
            "bind it with for_all or at_every_step"
            if unbound
            else "add it to the grid, or make it an observable"
        )
        raise Missing(f"no setting gives a value to {missing[0]}: {advice}")


class Parameters:
    """Exact values of the parameters and constants, and of every expression in them alone."""

    def __init__(self, point: Point) -> None:
        self.point = point
        self._known: dict[tuple[Basic, Arithmetic], Any] = {}
        self.out_of_range: set[Basic] = set()
        """The expressions met so far that are too large or too small for a float."""
        self.fitting: set[Any] = set()
        """The kinds of array that were found to suit an observable."""
        self._shapes: dict[Observable, tuple[int | None, ...]] = {}
        self._wholes: dict[Expr, int] = {}
        self._read: dict[Basic, frozenset[tuple[str, Expr | None]]] = {}

    def value(self, node: Basic, arithmetic: Arithmetic = FLOATS) -> Any:
        known = self._known.get((node, arithmetic))
        if known is None:
            point = restricted(self.point, node)
            if isinstance(node, Expr):
                value = _accurate_ball(node, point)
                known = arithmetic.from_ball(value)
                if not (value.contains(0) or TINY < abs(float(value)) < math.inf):
                    self.out_of_range.add(node)
            elif (known := truth_at(node, point)) is None:
                raise Unevaluable(f"cannot decide {node}")
            self._known[node, arithmetic] = known
        return known

    def whole(self, node: Expr) -> int:
        """A count, an index or a step."""
        if (known := self._wholes.get(node)) is None:
            if not (value := float(self.value(node))).is_integer():
                raise Unevaluable(f"{node} is {value:g}, which is not a whole number")
            known = self._wholes[node] = int(value)
        return known

    def read_by(self, node: Basic) -> frozenset[tuple[str, Expr | None]]:
        """The values on which an expression may depend, as a key. A set is hashed only once."""
        if (known := self._read.get(node)) is None:
            known = self._read[node] = frozenset((name, self.point.get(name)) for name in parameters_in(node))
        return known

    def shape(self, observable: Observable) -> tuple[int | None, ...]:
        """How many values each of an observable's indices has. None for a step."""
        if observable not in self._shapes:
            self._shapes[observable] = tuple(
                None if index.counts_steps else len(index.choices) or self.whole(index.size)
                for index in observable.indices
            )
        return self._shapes[observable]

    def changed(self, name: str, value: Expr) -> Parameters:
        other = Parameters({**self.point, name: value})
        other._known = {key: known for key, known in self._known.items() if name not in names_in(key[0])}
        other.out_of_range = set(self.out_of_range)
        return other


Restricted = tuple[tuple[Symbol, Expr], ...]


def restricted(point: Point, node: Basic) -> Restricted:
    """The values that an expression reads. Settings that agree on them share what is found about it."""
    symbols = symbols_in(node)
    try:
        return tuple([(symbol, point[symbol.name]) for symbol in symbols])
    except KeyError:
        require_values(symbols, point)
        raise


@lru_cache(maxsize=2**14)
def truth_at(formula: Basic, point: Restricted) -> bool | None:
    return truth(formula, dict(point))


@lru_cache(maxsize=2**14)
def _accurate_ball(node: Expr, point: Restricted) -> Any:
    for bits in PRECISIONS:
        with precision(bits):
            value = _ball(node, dict(point))
        # At 4,096 bits, a ball that is still around 0 is too narrow for any float to tell from it.
        if value.rel_accuracy_bits() >= 128 or (bits > BITS and value.rad() < TINY):
            break
    return value


def _ball(node: Expr, point: Mapping[Symbol, Expr]) -> Any:
    with contextlib.suppress(InputError):
        return ball(node, point)
    with contextlib.suppress(InputError):  # SymPy knows binomials and the like.
        return ball(node.xreplace(point), {})
    raise Unevaluable(f"{node} cannot be evaluated; have the model return it as an observable")


@cache
def symbols_in(node: Basic) -> frozenset[Symbol]:
    return frozenset(node.free_symbols)


@cache
def names_in(node: Basic) -> frozenset[str]:
    return frozenset(symbol.name for symbol in symbols_in(node))


@cache
def inputs_of(node: Basic, supplied: frozenset[str] = frozenset()) -> frozenset[Observable]:
    """The observables that an expression comes down to: those supplied, the data, and recurrences."""
    found = observables_behind(
        node, opens=lambda each: each.name not in supplied and (each.is_computed or each.recurrence)
    )
    return frozenset(each for each in found if each.name in supplied or not each.is_computed)


@cache
def parameters_in(node: Basic) -> list[str]:
    """The names of all that an expression's value may depend on, the ranges of its indices included."""
    recurrences = (each for observable in inputs_of(node) for each in observable.recurrence or ())
    parts = [node, *map(unfold, (node, *recurrences))]
    parts += [index.size for part in parts for index in part.atoms(Index)]
    return sorted(frozenset().union(*map(names_in, parts)))
