"""Judges each place of a clause with the error of its two sides in hand.

The error has two sources. The model's floats are rounded, and nothing can win those digits back, so a gap
within that error is a tie. Our own evaluation may overflow, underflow or cancel, and there balls decide.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from flint import arb, ctx

from vscheck.evidence.evaluation.arithmetic import BALLS, BOUNDED, ROUNDING, TINY, spread
from vscheck.evidence.evaluation.clauses import Clause
from vscheck.evidence.evaluation.frame import Axes, Frame
from vscheck.evidence.evaluation.interpreter import compiled
from vscheck.evidence.evaluation.parameters import BITS, PRECISIONS, Unevaluable
from vscheck.evidence.evaluation.sums import TooCostly
from vscheck.expressions.evaluate import TooCoarse, precision

OVERFLOWS_SQUARED = 1e150  # A model's infinity may be a number this small, such as a norm.
ALLOWANCE = 2e6  # Terms that balls may sum at the first precision.
ACCURATE = 1e3 * ROUNDING  # Sides that are known this well are equal to within rounding, if they overlap.


class State(IntEnum):
    HOLDS = 0
    TIE = 1
    """The two sides are equal to within rounding, which the relation allows."""
    UNSURE = 2
    """It failed, in a way that shows nothing: a tie in a strict relation, or an "eventually" not yet seen."""
    VIOLATED = 3


@dataclass
class Places:
    """Arrays with an entry for each place. The slack is infinite where the guard is false, and 0 at a tie."""

    left: Any
    right: Any
    slack: Any
    states: Any
    least_slack: float = np.inf
    """Among the places that hold by more than rounding, as is `least_gap`."""
    least_gap: float = np.inf


def judged(
    clause: Clause, frame: Frame, axes: Axes, shape: tuple[int, ...], tolerance: float, floor: float
) -> Places:
    """`floor` is an error that any place may have, beyond its own."""
    try:
        places, lost = _in_floats(clause, frame.but(arithmetic=BOUNDED), axes, shape, tolerance, floor)
    except TooCoarse:  # Floats cannot decide one of its conditions.
        places = Places(np.zeros(shape), np.zeros(shape), np.zeros(shape), np.full(shape, State.UNSURE))
        lost = np.ones(shape, dtype=bool)
    for bits in PRECISIONS:
        if not np.count_nonzero(lost):
            break
        in_balls = frame.but(arithmetic=BALLS, iterates={}, allowance=ALLOWANCE * (BITS / bits) ** 2)
        try:
            with precision(bits):
                lost[lost] = _in_balls(clause, in_balls, axes, lost, places, tolerance)
        except TooCoarse:
            continue
        except TooCostly:
            raise Unevaluable(
                "floats overflow or cancel in a side, which is too long to compute more precisely; "
                "have the model return it as an observable"
            ) from None
    return places


def _in_floats(
    clause: Clause, frame: Frame, axes: Axes, shape: tuple[int, ...], tolerance: float, floor: float
) -> tuple[Places, Any]:
    """The places, and those among them at which our own evaluation has lost the answer."""
    guard, left, right = (spread(part(frame, axes), shape) for part in clause.parts)
    size = np.maximum(abs(left.real), abs(right.real))
    gap, error = clause.gap(left.real, right.real) + tolerance * size, left.imag + right.imag + floor
    holds, fails = guard & (gap > error), guard & (gap < -error)
    lost = close = guard & ~(holds | fails)
    states, slack = np.array(fails * int(State.VIOLATED)), np.where(guard, gap / size, np.inf)
    if np.count_nonzero(close):
        lost = close & ~np.isfinite(gap)
        if (frame.out_of_range or clause.is_delicate) and (
            vague := close & ~(error <= ACCURATE * size)
        ).any():
            exact = frame.but(leeway=0)
            own = sum(compiled(side)(exact, axes).imag for side in (clause.left, clause.right))
            lost = lost | (vague & ~(100 * own < error))
        doubtful = close if clause.is_strict else close & (gap < 0)
        if frame.out_of_range:
            doubtful = doubtful | close & (size < TINY) & (error > 0)
        slack[doubtful | close & (gap == 0)] = 0
        states[doubtful], states[lost] = int(_tie(clause)), int(State.UNSURE)
    least = (float(each.min(where=holds, initial=np.inf)) for each in (slack, gap))
    return Places(np.array(left.real), np.array(right.real), slack, states, *least), np.array(lost)


def _tie(clause: Clause) -> State:
    return State.UNSURE if clause.is_strict else State.TIE


def _in_balls(clause: Clause, frame: Frame, axes: Axes, lost: Any, places: Places, tolerance: float) -> Any:
    """Fill in the lost places. Returns which of them more precision may yet decide."""
    axes = {index: spread(values, lost.shape)[lost] for index, values in axes.items()}
    count = (int(np.count_nonzero(lost)),)
    guard, left, right, exact_left, exact_right = (
        spread(compiled(part)(each, axes), count)
        for each, parts in (
            (frame, (clause.guard, clause.left, clause.right)),
            (frame.but(leeway=0), (clause.left, clause.right)),
        )
        for part in parts
    )
    found = [
        _place(clause, one, other, exact, tolerance) if counts else (State.HOLDS, np.inf, False)
        for counts, one, other, exact in zip(guard, left, right, exact_left - exact_right, strict=True)
    ]
    places.states[lost], places.slack[lost], is_open = zip(*found, strict=True)
    places.left[lost], places.right[lost] = ([float(each) for each in side] for side in (left, right))
    return is_open


def _place(
    clause: Clause, left: arb, right: arb, exact_gap: arb, tolerance: float
) -> tuple[State, float, bool]:
    """The state and slack, and whether the precision is what leaves it open."""
    size, gap = abs(left).max(abs(right)), clause.gap(left, right)
    if not gap.is_finite():
        if (gap > 0 or gap < 0) and any(abs(side) < OVERFLOWS_SQUARED for side in (left, right)):
            return (State.HOLDS, 1.0, False) if gap > 0 else (State.VIOLATED, -1.0, False)
        return (
            (State.UNSURE, 0.0, False) if exact_gap.is_finite() else (State.UNSURE, np.nan, ctx.prec == BITS)
        )
    if tolerance:
        gap += tolerance * size
    if gap > 0 or gap < 0:
        return State.HOLDS if gap > 0 else State.VIOLATED, float(gap.mid() / size.upper()), False
    if gap.is_zero():
        return State.VIOLATED if clause.is_strict else State.HOLDS, 0.0, False
    if gap.rad() <= ACCURATE * size.lower() or 100 * exact_gap.rad() < gap.rad():
        return _tie(clause), 0.0, False
    # Two sides that stay around zero at every precision are taken to be zero.
    return _tie(clause) if left.contains(0) and right.contains(0) else State.UNSURE, 0.0, True
