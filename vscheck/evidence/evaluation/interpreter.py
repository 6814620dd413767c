"""Evaluates a claim's own SymPy expressions on arrays. Each bound index has an axis of its own."""

from __future__ import annotations

from functools import cache, partial, reduce
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.logic.boolalg import Boolean

from vscheck.claims.model import Instance, Observed, Point
from vscheck.evidence.evaluation import matrices, sums
from vscheck.evidence.evaluation.arithmetic import (
    BALLS,
    BOUNDED,
    FLOATS,
    RECIPROCAL,
    ROUNDING,
    TINY,
    has_nan,
    spread,
)
from vscheck.evidence.evaluation.frame import Axes, Compiled, Frame, clipped, place_of
from vscheck.evidence.evaluation.history import History
from vscheck.evidence.evaluation.parameters import Parameters, Unevaluable
from vscheck.evidence.evaluation.strands import Summation, discounted, plan_of
from vscheck.evidence.evaluation.vectors import (
    COORDINATE,
    by_coordinates,
    comparison,
    dimension,
    require_vector,
)
from vscheck.expressions.evaluate import TooCoarse
from vscheck.expressions.functions import Q
from vscheck.expressions.language import (
    RANGED,
    Index,
    Observable,
    OperatorNorm,
    Total,
    is_observable,
    summed,
    unfold,
)
from vscheck.expressions.operators import E, P, Var, dot, norm


@cache
def is_fixed(node: Basic) -> bool:
    """Whether the parameters alone determine it."""
    return not node.has(AppliedUndef, Index, E, Var, P, *RANGED)


@cache
def is_delicate(node: Basic) -> bool:
    """Whether floats can lose a small term that then matters, as they do in log(1 + exp(−x)) or 1 − Q(x)."""
    if is_fixed(node):
        return False
    if isinstance(node, sympy.exp | sympy.log | Q | TrigonometricFunction | HyperbolicFunction | sympy.atan):
        return True
    if isinstance(node, sympy.Pow) and _adds_a_number(node.base):
        return True
    if isinstance(node, sympy.Sum) and len(plan_of(node).strands) > 1:  # They may cancel.
        return True
    if _adds_a_number(node) and not all(map(is_fixed, node.atoms(sympy.Pow))):
        return True
    return any(map(is_delicate, node.args))


def _adds_a_number(node: Basic) -> bool:
    return bool(node.is_Add and node.has(AppliedUndef) and any(map(is_fixed, node.args)))


@cache
def compiled(node: Basic) -> Compiled:
    """The function that evaluates an expression, or a formula without binders."""
    if is_fixed(node):
        return _fixed(node)
    if isinstance(node, Index):
        position = compiled_index(node)
        return lambda frame, axes: frame.arithmetic.lift(position(frame, axes), 0)
    if is_observable(node):
        return _observable(node)
    if isinstance(node, Total):
        return sums.over_index(node.index, compiled(node.body))
    if isinstance(node, OperatorNorm):
        return matrices.operator_norm(node.index, node.body.index, compiled(node.body.body))
    if isinstance(node, RANGED):
        return _planned(plan_of(node))
    if isinstance(node, sympy.Mul) and (found := discounted(node)):
        return _combined(sympy.Mul, [_planned(found[0]), compiled(found[1])])
    if isinstance(node, E | Var | P):
        return _expectation(node)
    if isinstance(node, dot):
        return _inner_product(*node.args)
    if isinstance(node, norm) or (isinstance(node, sympy.Pow) and isinstance(node.base, norm)):
        length, power = node.as_base_exp()
        square, half = _inner_product(*length.args * 2), compiled(power / 2)
        if power == 2:
            return square
        return lambda frame, axes: frame.arithmetic.functions[sympy.Pow](
            square(frame, axes), half(frame, axes)
        )
    if isinstance(node, sympy.Piecewise):
        return _piecewise([(compiled(value), compiled(condition)) for value, condition in node.args])
    if isinstance(node, sympy.Pow) and node.exp == -1:
        base = compiled(node.base)
        return lambda frame, axes: frame.arithmetic.functions[RECIPROCAL](base(frame, axes))
    if isinstance(node, sympy.Add | sympy.Mul):
        fixed = [argument for argument in node.args if is_fixed(argument)]
        rest = [argument for argument in node.args if not is_fixed(argument)]
        return _folded(node.func, [node.func(*fixed), *rest] if fixed else rest)
    if isinstance(node, Boolean):
        return _condition(node)
    if isinstance(node, sympy.tan):
        return _folded(sympy.Mul, [sympy.sin(*node.args), 1 / sympy.cos(*node.args)])
    if node.func not in FLOATS.functions:
        raise Unevaluable(f"{node} cannot be evaluated on data; have the model return it as an observable")
    parts = [compiled(argument) for argument in node.args]

    def apply(frame: Frame, axes: Axes) -> Any:
        function, values = frame.arithmetic.functions[node.func], [part(frame, axes) for part in parts]
        return function(*values) if len(values) == 1 else reduce(function, values)

    return apply


@cache
def compiled_index(node: Expr) -> Compiled:
    """The function that evaluates an expression in an index's place, to integers."""
    if isinstance(node, Index):
        return lambda frame, axes: frame.parameters.whole(node) if (at := axes.get(node)) is None else at
    offset, rest = node.as_coeff_Add()
    if offset.is_Integer and (rest == 0 or isinstance(rest, Index)):
        shift, start = int(offset), compiled_index(rest) if rest != 0 else None
        return lambda frame, axes: start(frame, axes) + shift if start else shift
    factor, rest = node.as_coeff_Mul()
    if factor.is_Integer and isinstance(rest, Index):
        scale, plain = int(factor), compiled_index(rest)
        return lambda frame, axes: plain(frame, axes) * scale
    value = compiled(node)

    def evaluate(frame: Frame, axes: Axes) -> Any:
        floats = frame if frame.arithmetic is FLOATS else frame.but(arithmetic=FLOATS)
        whole = np.rint(found := value(floats, axes))
        if np.count_nonzero(abs(found - whole) < 1e-6) < whole.size:
            raise Unevaluable(f"{node} stands for an index or a step, and is not a whole number")
        return whole.astype(np.int64)

    return evaluate


def _expectation(node: Expr) -> Compiled:
    def evaluate(frame: Frame, axes: Axes) -> Any:
        if frame.estimate is None:
            raise Unevaluable(f"{node} has no value on one data set")
        return frame.estimate(node, axes)

    return evaluate


@cache
def _planned(plan: Summation) -> Compiled:
    first, last, parts = compiled_index(plan.first), compiled_index(plan.last), []
    for strand in plan.strands:
        # With a ratio, even of 1, terms are added in pairs. That keeps the digits of strands that cancel.
        is_plain = strand.ratio == 1 and len(plan.strands) == 1
        part: Compiled = sums.Between(
            plan.index,
            compiled(strand.term),
            first,
            last,
            plan.operation,
            ratio=None if is_plain else compiled(strand.ratio),
            outer=None if strand.outer == 1 else compiled(strand.outer),
            inside=plan.inside(strand) if plan.is_running else None,
            own=tuple(plan.own_indices(strand)),
        )
        for index, node in strand.over:
            if isinstance(node, sympy.Sum):
                low, high = map(compiled_index, summed(node)[2:])
                part = sums.Between(index, part, low, high)
            else:
                part = (
                    _over_coordinates(part, *node.args)
                    if isinstance(node, dot)
                    else sums.over_index(index, part)
                )
        parts.append(part)
    return _combined(sympy.Add, parts)


def _over_coordinates(body: Compiled, *vectors: Expr) -> Compiled:
    for each in vectors:
        require_vector(each)
    every = sympy.Tuple(*vectors)
    return sums.over_index(COORDINATE, body, lambda frame: np.arange(dimension(every, frame)))


def _inner_product(left: Expr, right: Expr) -> Compiled:
    one, other = compiled(left), compiled(right)

    def product(frame: Frame, axes: Axes) -> Any:
        first = one(frame, axes)
        return frame.arithmetic.functions[sympy.Mul](first, first if other is one else other(frame, axes))

    return _over_coordinates(product, left, right)


def _fixed(node: Basic) -> Compiled:
    def evaluate(frame: Frame, _: Axes) -> Any:
        value = frame.parameters.value(node, frame.arithmetic)
        if frame.parameters.out_of_range and node in frame.parameters.out_of_range:
            frame.out_of_range.add("a number")
        return value

    return evaluate


def _folded(operation: Any, nodes: list[Basic]) -> Compiled:
    return _combined(operation, [compiled(node) for node in nodes])


def _combined(operation: Any, parts: list[Compiled]) -> Compiled:
    if len(parts) == 1:
        return parts[0]
    logical = {sympy.And: np.logical_and, sympy.Or: np.logical_or}.get(operation)

    if len(parts) == 2:
        one, other = parts
        return lambda frame, axes: (logical or frame.arithmetic.functions[operation])(
            one(frame, axes), other(frame, axes)
        )

    def evaluate(frame: Frame, axes: Axes) -> Any:
        # Smallest first, so that few operations are on arrays of the full size.
        values = [part(frame, axes) for part in parts]
        values.sort(key=_size)
        return reduce(logical or frame.arithmetic.functions[operation], values)

    return evaluate


def _size(value: Any) -> int:
    return getattr(value, "size", 1)


def _observable(node: Expr) -> Compiled:
    """An observable is NaN where an index is out of range, which a guard may then rule out."""
    observable: Observable = node.observable
    indices = [compiled_index(argument) for argument in node.args]
    may_stray = {
        axis: index.size
        for axis, (index, argument) in enumerate(zip(observable.indices, node.args, strict=True))
        if index.role == "example" and not (isinstance(argument, Index) and argument.size == index.size)
    }

    if observable.is_vector:
        indices.append(partial(_coordinate, node))
    if not may_stray:
        return lambda frame, axes: observe(frame, observable, [each(frame, axes) for each in indices])

    def evaluate(frame: Frame, axes: Axes) -> Any:
        places = [each(frame, axes) for each in indices]
        if frame.on_extremes:
            raise Unevaluable(f"the run keeps only each class's extremes, which do not settle {node}")
        inside, places = clipped(places, {k: frame.parameters.whole(size) for k, size in may_stray.items()})
        values = observe(frame, observable, places)
        return values if np.all(inside) else np.where(inside, values, frame.arithmetic.lift(np.nan, 0))

    return evaluate


def _coordinate(vector: Expr, _: Frame, axes: Axes) -> Any:
    if COORDINATE not in axes:
        raise Unevaluable(f"the vector {vector} stands where a number is needed")
    return axes[COORDINATE]


def observe(frame: Frame, observable: Observable, indices: list[Any]) -> Any:
    """As the model supplies it, or else by its recurrence. A vector's last index is the coordinate."""
    if observable.recurrence is None or observable.name in frame.supplied:
        return frame.read(by_coordinates(observable, frame) if observable.is_vector else observable, indices)
    places = list(map(place_of, observable.indices, indices))
    return _iterate(frame, observable, [*indices[len(places) :], *places])


def _iterate(frame: Frame, observable: Observable, places: list[Any]) -> Any:
    """An observable's recurrence, followed step by step."""
    assert observable.recurrence is not None
    if frame.history.values:  # It keeps too few steps and examples to build on.
        return _iterate(frame.but(history=History(), on_extremes=None), observable, places)
    *others, step = observable.indices
    ranges = list(map(frame.range_of, others))
    if observable.is_vector:
        others.insert(0, COORDINATE)
        ranges.insert(0, np.arange(dimension(sympy.Tuple(*observable.recurrence), frame)))
    grids = np.meshgrid(*ranges, indexing="ij", sparse=True)
    axes = dict(zip(others, grids, strict=True))
    shape = np.broadcast_shapes(*(grid.shape for grid in grids))
    first, following = (compiled(unfold(each, frame.supplied)) for each in observable.recurrence)
    table = frame.iterates.setdefault((observable, frame.arithmetic, frame.leeway), [])
    steps = np.asarray(places[-1])
    first_step, last_step = int(steps.min()), int(steps.max())
    while len(table) <= last_step:
        value = following(frame, axes | {step: np.array(len(table) - 1)}) if table else first(frame, axes)
        if frame.arithmetic is BOUNDED:  # Carried from step to step, a bound would soon say nothing.
            error = np.minimum(value.imag, TINY + ROUNDING * frame.leeway * np.abs(value.real))
            is_lost = value.imag > np.abs(value.real) if not frame.leeway else np.isinf(value.imag)
            value = BOUNDED.lift(value.real, np.where(is_lost, value.imag, error))
        table.append(spread(value, shape))
    if first_step < 0:
        raise Unevaluable(f"'{observable.name}' has no value before step 0")
    if np.size(steps) == 1:
        return table[first_step][tuple(places[:-1])]
    return np.stack(table[first_step : last_step + 1], axis=-1)[(*places[:-1], steps - first_step)]


def _piecewise(branches: list[tuple[Compiled, Compiled]]) -> Compiled:
    def evaluate(frame: Frame, axes: Axes, first: int = 0) -> Any:
        if first == len(branches):
            return frame.arithmetic.lift(np.nan, 0)
        value, condition = branches[first]
        chosen = condition(frame, axes)
        if (count := np.count_nonzero(chosen)) == _size(chosen):
            return value(frame, axes)
        otherwise = evaluate(frame, axes, first + 1)
        return np.where(chosen, value(frame, axes), otherwise) if count else otherwise

    return evaluate


def _condition(node: Boolean) -> Compiled:
    if isinstance(node, sympy.Rel):
        one, relation, other = comparison(node)
        left, right = compiled(one), compiled(other)

        def compare(frame: Frame, axes: Axes) -> Any:
            frame = frame.but(in_condition=True) if frame.arithmetic is BALLS else frame
            sides = left(frame, axes), right(frame, axes)
            if frame.arithmetic is FLOATS and any(map(has_nan, sides)):
                raise Unevaluable(f"the condition {node} meets a NaN")
            if frame.arithmetic is BOUNDED and (frame.out_of_range or is_delicate(node)):
                exact = frame.but(leeway=0)
                _require_clear(left(exact, axes), right(exact, axes))
            return frame.arithmetic.compare(relation, *sides)

        return compare
    if isinstance(node, sympy.And | sympy.Or):
        return _folded(node.func, list(node.args))
    plain = sympy.to_nnf(node, simplify=False)
    if plain == node:
        raise Unevaluable(f"a condition with a binder inside cannot be evaluated: {node}")
    return compiled(plain)


def _require_clear(left: Any, right: Any) -> None:
    """A condition is for balls to decide if our own evaluation has lost the digits that it turns on."""
    error = left.imag + right.imag
    is_accurate = error <= ROUNDING * np.minimum(np.abs(left.real), np.abs(right.real))
    if not np.all(np.isfinite(error) & (is_accurate | (np.abs(left.real - right.real) > error))):
        raise TooCoarse


def evaluate(expression: Expr, observed: Observed, point: Point | None = None) -> float:
    """The value of an expression, given observables that do not depend on the step, and the parameters.

    >>> from vscheck import examples, observable, total
    >>> (i,) = examples("i", 3)
    >>> evaluate(total(i, observable("x", i)(i) ** 2), {"x": [1, 2, 2]})
    9.0
    """
    frame = Frame(Parameters(point or {}), Instance(observed))
    return float(compiled(unfold(expression, frame.supplied))(frame, {}))
