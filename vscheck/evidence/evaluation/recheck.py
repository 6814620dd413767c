"""Re-evaluates one place of one clause in ball arithmetic, from the observables' definitions where it can."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from sympy import Tuple

from vscheck.evidence.evaluation.arithmetic import BALLS, Arithmetic
from vscheck.evidence.evaluation.clauses import Clause
from vscheck.evidence.evaluation.history import History
from vscheck.evidence.evaluation.interpreter import Frame, compiled
from vscheck.evidence.evaluation.parameters import BITS, meanings_in
from vscheck.evidence.evaluation.sums import TooCostly
from vscheck.expressions.evaluate import TooCoarse, precision
from vscheck.expressions.language import Index, unfold


@dataclass(frozen=True)
class Recheck:
    holds: bool | None
    """None if the balls overlap, or the evaluation would be too long."""
    sides: tuple[str, ...] = ()
    from_data: bool = False
    """Whether nothing that was computed in floating point went in."""
    too_long: bool = False


def follows_from_data(clause: Clause, frame: Frame) -> bool:
    data = frame.instance.data.intersection(frame.instance.values)
    meanings = meanings_in(Tuple(clause.guard, clause.left, clause.right), data)
    return all(meaning.name in data or meaning.recurrence for meaning in meanings)


def recheck(
    clause: Clause, frame: Frame, at: Mapping[Index, int], allowance: float, balls: Arithmetic = BALLS
) -> Recheck:
    """Whether the clause holds at the given indices, for all values of those that are left out."""
    from_data = follows_from_data(clause, frame)
    free = [index for index in clause.indices if index not in at]
    steps = {index: np.arange(clause.last(index, frame) + 1) for index in free if index.counts_steps}
    frame = replace(frame, arithmetic=balls, allowance=allowance, _iterates={})
    if from_data:
        values = {name: value for name, value in frame.instance.values.items() if name in frame.instance.data}
        frame = replace(
            frame, instance=replace(frame.instance, values=values), history=History(), on_extremes=None
        )
    ranges = (steps[index] if index in steps else frame.range_of(index) for index in free)
    grids = np.meshgrid(*ranges, indexing="ij", sparse=True)
    axes = {index: np.array(value) for index, value in at.items()} | dict(zip(free, grids, strict=True))
    shape = np.broadcast_shapes(*(grid.shape for grid in grids))
    try:
        with precision(BITS):
            guard, left, right = (
                np.broadcast_to(compiled(unfold(part, frame.supplied))(frame, axes), shape).ravel()
                for part in (clause.guard, clause.left, clause.right)
            )
            left, right = left[guard], right[guard]
            holds = BALLS.compare(clause.relation, left, right)
    except (TooCoarse, TooCostly) as error:
        return Recheck(None, too_long=isinstance(error, TooCostly))
    if holds.all():
        return Recheck(True, from_data=from_data)
    worst = int(np.argmin(holds))
    return Recheck(False, (left[worst].str(12, radius=False), right[worst].str(12, radius=False)), from_data)


def without_examples(at: Mapping[Index, int]) -> dict[Index, int]:
    """A place found on class extremes names no real example, so its re-check covers them all."""
    return {index: value for index, value in at.items() if index.role != "example"}
