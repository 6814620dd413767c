"""Many draws at one setting, stacked along an axis so that a formula is evaluated on all of them at once.

This is a fast search in floats. Whatever it finds against a claim is confirmed by an ordinary study.
"""

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Expr, Symbol

from vscheck.claims.model import Extremes, Instance, Model, Point
from vscheck.evidence.evaluation.arithmetic import ROUNDING, spread
from vscheck.evidence.evaluation.frame import Axes, Frame
from vscheck.evidence.evaluation.history import History, milestones
from vscheck.evidence.evaluation.interpreter import compiled, observe
from vscheck.evidence.evaluation.parameters import Parameters, Unevaluable
from vscheck.evidence.randomness.drawing import instances_of
from vscheck.expressions.language import (
    Binder,
    Exists,
    ForAll,
    Index,
    Observable,
    is_observable,
    observables_in,
    unfold,
)
from vscheck.expressions.notation import observable

Array = Any
Draw = dict[Observable, Array]
DRAW = Index("a draw", "example", Symbol("draws in the stack", integer=True))
RUNG = Index("a rung", "example", Symbol("rungs of the level", integer=True))
LEVEL = observable("the swept level", RUNG)
NUMBERS_AT_ONCE = 2**21


@dataclass(eq=False)
class Population:
    """A model at one setting, from which the observables of some expressions are drawn as whole arrays.

    Every setting gets the same random numbers, which are not those of any study.
    """

    model: Model
    point: Point
    parameters: Parameters
    horizon: int
    nodes: tuple[Basic, ...]
    seed: int
    supplied: frozenset[str] = frozenset()
    error: BaseException | None = None
    """Why an observable had no value, which is no fault if that draw was outside the hypotheses."""

    _wanted: Sequence[Observable] = field(default=(), init=False)
    _grids: dict[tuple[Observable, int], Any] = field(default_factory=dict, init=False)
    """The values of each observable's indices and its shape, by the last step of the run."""

    @cached_property
    def first(self) -> tuple[Draw, np.random.Generator]:
        """The first draw, on which the work is counted, and the generator after it. Philox counts."""
        rng = np.random.Generator(np.random.Philox(self.seed))
        return self.draw(rng), rng

    def draw(self, rng: np.random.Generator) -> Draw:
        (instance,) = instances_of(self.model, rng, [(self.point, self.horizon)])
        history = History()
        history.keeps_all = True
        for block in instance.blocks if self.horizon else ():
            # An observable of which the run keeps only the extremes comes from its definition instead.
            history.extend({name: each for name, each in block.items() if not isinstance(each, Extremes)})
        frame = Frame(self.parameters, instance, history)
        if not self._wanted:
            self.supplied = frame.supplied
            self._wanted = _observables(self.nodes, self.supplied)
        return {each: self._whole(each, frame) for each in self._wanted}

    def _whole(self, observable: Observable, frame: Frame) -> Array:
        given = frame.instance.values.get(observable.name)
        if not (given is None or callable(given) or observable.name in frame.history.values):
            return np.array(given, dtype=float)
        last = frame.history.last if frame.history.values else self.horizon
        if (observable, last) not in self._grids:
            ranges = [
                np.arange(last + 1) if i.counts_steps else frame.range_of(i) for i in observable.indices
            ]
            self._grids[observable, last] = np.ix_(*ranges), tuple(map(len, ranges))
        grid, shape = self._grids[observable, last]
        try:
            values = observe(frame, observable, [axis.copy() for axis in grid])
        except Unevaluable:
            raise
        except Exception as error:  # The model's own function.
            self.error, values = error, np.nan
        return spread(values, shape)

    def size(self) -> int:
        """About how many numbers one draw makes as the expressions are evaluated."""

        def length(index: Index) -> int:
            if index.counts_steps:
                return self.horizon + 1 if index.role == "step" else len(milestones(self.horizon))
            return len(index.choices) or self.parameters.whole(index.size)

        return sum(math.prod(map(length, axes)) for axes in _arrays(self.nodes, self.supplied))

    def stacks(self, count: int, copies: int = 1) -> Iterator["Stack"]:
        """So many draws, in stacks that fit in memory when each is evaluated in so many `copies`."""
        first, rng = self.first
        draws = itertools.chain([first], map(self.draw, itertools.repeat(copy.deepcopy(rng), count - 1)))
        length = max(NUMBERS_AT_ONCE // max(self.size() * copies, 1), 1)
        while stack := list(itertools.islice(draws, length)):
            yield Stack(stack, self)


class Stack:
    def __init__(self, draws: Sequence[Draw], source: Population) -> None:
        self.count, self.source = len(draws), source
        self.values = {each.name: _padded(each, [draw[each] for draw in draws]) for each in draws[0]}
        self.steps = max(
            (
                length
                for observable in draws[0]
                for index, length in zip(
                    observable.indices, self.values[observable.name].shape[1:], strict=False
                )
                if index.counts_steps
            ),
            default=source.horizon + 1,
        )

    def _frame(self, levels: Array = (0.0,)) -> Frame:
        counts = {DRAW.size.name: sympy.Integer(self.count), RUNG.size.name: sympy.Integer(len(levels))}
        values = self.values | {LEVEL.observable.name: np.asarray(levels, dtype=float)}
        return Frame(Parameters({**self.source.parameters.point, **counts}), Instance(values))

    def terms(self, terms: Mapping[str, Expr], places: Axes, over: Sequence[Index]) -> dict[str, Array]:
        """Each term, with axes for the places of the free indices, the draws, and each index in `over`."""
        frame = self._frame()
        ranges = [np.arange(_how_many(places)), np.arange(self.count), *map(frame.range_of, over)]
        place, *others = np.meshgrid(*ranges, indexing="ij", sparse=True)
        axes = {index: each[place] for index, each in places.items()}
        axes |= dict(zip((DRAW, *over), others, strict=True)) | {RUNG: np.zeros_like(place[:1])}
        return {
            name: np.broadcast_to(
                compiled(_stacked(term, self.source.supplied, None))(frame, axes), tuple(map(len, ranges))
            )
            for name, term in terms.items()
        }

    def slack(
        self, formula: Basic, places: Axes, level: Symbol | None = None, values: Array = (0.0,)
    ) -> Array:
        """How far the formula is from failing, relative to its terms, by level, place and draw.

        It is negative where the formula fails, and NaN where nothing can be said.
        """
        shape = len(values), _how_many(places), self.count
        rung, place, draw = np.meshgrid(*map(np.arange, shape), indexing="ij", sparse=True)
        axes = {index: each[place] for index, each in places.items()} | {RUNG: rung, DRAW: draw}
        node = _stacked(formula, self.source.supplied, level)
        slack = np.broadcast_to(self._slack(node, self._frame(values), axes), shape)
        if self.source.error is not None and np.isnan(slack).any():
            raise self.source.error
        return slack

    def _slack(self, node: Basic, frame: Frame, axes: Axes) -> Array:
        if isinstance(node, ForAll | Exists):
            return self._bound(node, frame, axes)
        if isinstance(node, sympy.Rel):
            return _relative_gap(node, frame, axes)
        if node in (sympy.true, sympy.false):
            return np.inf if node else -np.inf
        if not isinstance(node, sympy.And | sympy.Or | sympy.Implies | sympy.Not):
            return self._slack(sympy.to_nnf(node, simplify=False), frame, axes)
        parts = [self._slack(each, frame, axes) for each in node.args]
        if isinstance(node, sympy.Implies):
            return np.where(parts[0] >= -ROUNDING, parts[1], np.where(np.isnan(parts[0]), np.nan, np.inf))
        if isinstance(node, sympy.Not):
            return np.where(parts[0] >= -ROUNDING, -1, -parts[0])
        return reduce(np.fmin if isinstance(node, sympy.And) else np.maximum, parts)

    def _bound(self, node: Binder, frame: Frame, axes: Axes) -> Array:
        index, exists = node.index, isinstance(node, Exists)
        if not index.counts_steps:
            values = frame.range_of(index)
        elif exists:  # No run shows that something never happens.
            return np.nan
        else:
            values = np.arange(self.steps) if index.role == "step" else np.array(milestones(self.steps - 1))
        values = values.reshape((-1,) + (1,) * max(map(np.ndim, axes.values())))
        slack = self._slack(node.body, frame, {**axes, index: values})
        slack = np.broadcast_to(slack, np.broadcast_shapes(np.shape(slack), values.shape))
        return (np.maximum if exists else np.fmin).reduce(slack, axis=0)


def at_levels(term: Expr, parameters: Parameters, level: Symbol, values: Array) -> Array:
    """A term in the parameters alone, at many values of one of them."""
    point = {**parameters.point, RUNG.size.name: sympy.Integer(len(values))}
    frame = Frame(Parameters(point), Instance({LEVEL.observable.name: values}))
    found = compiled(_stacked(term, frozenset(), level))(frame, {RUNG: np.arange(len(values))})
    return np.broadcast_to(found, len(values))


def _relative_gap(node: sympy.Rel, frame: Frame, axes: Axes) -> Array:
    sides = [[compiled(term)(frame, axes) for term in sympy.Add.make_args(side)] for side in node.args]
    gap = sum(sides[1]) - sum(sides[0])
    gap = {"<": gap, "<=": gap, ">": -gap, ">=": -gap, "==": -abs(gap), "!=": abs(gap)}[node.rel_op]
    scale = reduce(np.maximum, map(np.abs, sides[0] + sides[1]))
    return np.where(gap == 0, -1.0 if node.rel_op in ("<", ">", "!=") else 0.0, gap / scale)


def _how_many(places: Axes) -> int:
    return max(map(len, places.values()), default=1)


def _padded(observable: Observable, arrays: Sequence[Array]) -> Array:
    """Runs may end at different steps. One has no values after its end."""
    shapes = {each.shape for each in arrays}
    if len(shapes) == 1:
        return np.array(arrays)
    if not any(index.counts_steps for index in observable.indices):
        raise Unevaluable(f"the shape of '{observable.name}' changes from draw to draw")
    stacked = np.full((len(arrays), *np.max(list(shapes), axis=0)), np.nan)
    for row, each in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, each.shape))] = each
    return stacked


@cache
def _observables(nodes: tuple[Basic, ...], supplied: frozenset[str]) -> list[Observable]:
    return list({term.observable: None for node in nodes for term in observables_in(unfold(node, supplied))})


@cache
def _arrays(nodes: tuple[Basic, ...], supplied: frozenset[str]) -> list[frozenset[Index]]:
    """The axes of the arrays that evaluation makes: the observables, and the body of each binder."""
    bodies = [each.body for node in nodes for each in unfold(node, supplied).atoms(Binder)]
    bound = {each.index for node in nodes for each in unfold(node, supplied).atoms(Binder)}
    return [frozenset(each.free_symbols & bound) for each in bodies] + [
        frozenset(each.indices) for each in _observables(nodes, supplied)
    ]


@cache
def _with_draws(original: Observable) -> Any:
    return observable(original.name, DRAW, *original.indices, vector=original.is_vector)


@cache
def _stacked(node: Basic, supplied: frozenset[str], level: Symbol | None) -> Basic:
    """The expression with the draw as one more index of each observable, and the level as an observable."""

    def read(part: Basic) -> Basic:
        if part == level:
            return LEVEL(RUNG)
        arguments = list(map(read, part.args))
        if is_observable(part):
            return _with_draws(part.observable)(DRAW, *arguments)
        return part.func(*arguments) if arguments != list(part.args) else part

    return read(unfold(node, supplied))
