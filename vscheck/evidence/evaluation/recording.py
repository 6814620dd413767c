"""Turns a clause into a flat program, for the long blocks of a run.

The interpreter evaluates the clause once with a stand-in for the step. Whatever does not move with the step
comes out as numbers, and each operation on the rest is written down. So the program has no rules of its own.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from vscheck.evidence.evaluation.arithmetic import FLOATS, has_nan, noting_range, spread
from vscheck.evidence.evaluation.clauses import Clause
from vscheck.evidence.evaluation.frame import Axes, Frame
from vscheck.evidence.evaluation.history import History, Window
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.numerics import scan

_OPERATIONS = {
    np.add: scan.ADD,
    np.subtract: scan.SUBTRACT,
    np.multiply: scan.MULTIPLY,
    np.logical_and: scan.MULTIPLY,
    np.divide: scan.DIVIDE,
    np.power: scan.POWER,
    np.absolute: scan.ABSOLUTE,
    np.less: scan.LESS,
    np.less_equal: scan.AT_MOST,
}
_MIRRORED = {np.greater: np.less, np.greater_equal: np.less_equal}
_WITH_CONSTANT = {scan.ADD: scan.PLUS_CONSTANT, scan.MULTIPLY: scan.TIMES_CONSTANT}


class _Unrecordable(TypeError):
    pass


@dataclass(frozen=True)
class _ShiftedStep:
    """The step plus a whole number."""

    offset: int = 0

    def __add__(self, shift: int) -> _ShiftedStep:
        return _ShiftedStep(self.offset + shift)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise _Unrecordable


@dataclass(eq=False)
class _Moving(NDArrayOperatorsMixin):
    """A value that moves with the step. NumPy hands it each operation in which it takes part."""

    recorder: _Recorder
    operand: int
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        """More than that of any constant, since the interpreter takes the smallest values first."""
        return math.prod(self.shape) << 32

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise _Unrecordable

    def __bool__(self) -> NoReturn:
        raise _Unrecordable

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> _Moving:
        if ufunc in _MIRRORED:
            ufunc, inputs = _MIRRORED[ufunc], inputs[::-1]
        if ufunc is np.power and not isinstance(inputs[1], _Moving) and np.all(inputs[1] == 2):
            ufunc, inputs = np.multiply, (self, self)
        if method != "__call__" or options or ufunc not in _OPERATIONS:
            raise _Unrecordable
        return self.recorder.applied(_OPERATIONS[ufunc], inputs[0], inputs[-1])


class _Recorder(History):
    """Stands in for the history, and writes the program. A case is one value of each index but the step."""

    def __init__(self, history: History, cases: tuple[int, ...]) -> None:
        self.__dict__ = history.__dict__.copy()
        self.rows, self.cases = history.window().rows, cases
        self.lines: list[list[int]] = []
        self.constants: list[Any] = []
        self.reads: list[tuple[Any, int]] = []

    def at(self, name: str, places: list[Any]) -> Any:
        *others, step = places
        if not isinstance(step, _ShiftedStep):
            return super().at(name, places)
        return self._read(self.rows[name][tuple(others)], step)

    def lift(self, values: Any, error: Any) -> Any:
        if isinstance(values, _ShiftedStep):
            return self._read(Window.STEPS, values)
        return values if isinstance(values, _Moving) else FLOATS.lift(values, error)

    def applied(self, operation: int, x: Any, y: Any) -> _Moving:
        shape = np.broadcast_shapes(*(getattr(each, "shape", ()) for each in (x, y)))
        if operation in _WITH_CONSTANT and isinstance(x, _Moving) != isinstance(y, _Moving):
            x, y = (x, y) if isinstance(x, _Moving) else (y, x)
            return self._written(_WITH_CONSTANT[operation], x.operand, self._constant(y), shape)
        return self._written(operation, self.operand(x), self.operand(y), shape)

    def operand(self, value: Any) -> int:
        if isinstance(value, _Moving):
            return value.operand
        return self._written(scan.CONSTANT, len(self.lines), self._constant(value), ()).operand

    def _read(self, rows: Any, step: _ShiftedStep) -> _Moving:
        self.reads.append((spread(rows, self.cases).ravel(), step.offset))
        return _Moving(self, -len(self.reads), np.shape(rows))

    def _constant(self, value: Any) -> int:
        self.constants.append(spread(value, self.cases).ravel())
        return len(self.constants) - 1

    def _written(self, operation: int, x: int, y: int, shape: tuple[int, ...]) -> _Moving:
        self.lines.append([operation, len(self.lines), x, y])
        return _Moving(self, len(self.lines) - 1, shape)


def _compare(relation: str, left: Any, right: Any) -> Any:
    if any(not isinstance(side, _Moving) and has_nan(side) for side in (left, right)):
        raise _Unrecordable
    return FLOATS.compare(relation, left, right)


@dataclass(frozen=True)
class LeastSlack:
    slack: float
    spot: tuple[Any, ...]
    left: float
    right: float


@dataclass(frozen=True)
class Program:
    lines: Any
    results: Any
    constants: Any
    rows: Any
    offsets: Any
    """Each read has a row of the history's window for each case, and an offset from the step."""
    reach: tuple[int, int]
    cases: tuple[int, ...]

    def tightest(self, history: History, first: int, count: int) -> LeastSlack | None:
        """Over so many steps from the first. None if a float leaves its range, or a step is not at hand."""
        window, found = history.window(), np.zeros(5)
        start, width = first - window.first, window.table.shape[1]
        if start + self.reach[0] < 0 or start + count + self.reach[1] > width:
            return None
        starts, registers = (
            self.rows * width + (self.offsets + start),
            np.empty((len(self.lines), scan.STRIDE)),
        )
        with noting_range() as notes:
            scan.least_slack(
                self.lines,
                self.results,
                self.constants,
                starts,
                window.table.ravel(),
                count,
                registers,
                found,
            )
        slack, case, step, left, right = found.tolist()
        spot = (*np.unravel_index(int(case), self.cases)[:-1], int(step))
        return None if notes else LeastSlack(slack, spot, left, right)


def recorded(clause: Clause, frame: Frame, axes: Axes, cases: tuple[int, ...]) -> Program | None:
    """None if the clause needs more than a program can do. The step is the last axis, with 1 in `cases`."""
    assert clause.step is not None
    if clause.has_sums or any(each.name not in frame.history.values for each, _, _ in clause.times):
        return None
    recorder = _Recorder(frame.history, cases)
    arithmetic = replace(FLOATS, lift=recorder.lift, compare=_compare)
    with noting_range() as notes:
        frame = frame.but(history=recorder, arithmetic=arithmetic, leeway=0, iterates={}, out_of_range=notes)
        try:
            guard, left, right = (part(frame, {**axes, clause.step: _ShiftedStep()}) for part in clause.parts)
            results = list(map(recorder.operand, (guard, clause.gap(left, right), left, right)))
        except (TypeError, Unevaluable):
            return None
    if notes or not recorder.reads:
        return None
    rows, offsets = zip(*recorder.reads, strict=True)
    return Program(
        np.array(recorder.lines, dtype=np.int64),
        np.array(results, dtype=np.int64),
        np.array(recorder.constants, dtype=float).reshape(-1, math.prod(cases)).T.copy(),
        np.array(rows, dtype=np.int64).T.copy(),
        np.array(offsets, dtype=np.int64),
        (min(offsets), max(offsets)),
        cases,
    )
