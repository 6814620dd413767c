"""Interval branch and bound, for problems in few variables.

What is left over, which is usually a tail or the neighbourhood of a point of equality, goes back to the
other methods as a smaller problem.
"""

from collections import deque
from functools import reduce
from typing import Any

from flint import arb

from vscheck.checker.problem import Problem
from vscheck.expressions.evaluate import fraction, nearest_below, precision, rational
from vscheck.expressions.logic import compare, negation
from vscheck.expressions.terms import Term, number, variable
from vscheck.prover.derivatives import derivative, differentiable, is_smooth
from vscheck.prover.intervals import Interval
from vscheck.prover.proofs import Budget, Outcome, Proof, Prover
from vscheck.prover.ranges import Ranges
from vscheck.prover.results import Obligation
from vscheck.prover.search import Search
from vscheck.prover.smtlib import write_boxes

RULE = "Interval arithmetic rules out boxes, and the solvers check only that these cover the region."
MOST_VARIABLES = 4
MOST_LEFT_OVER = 5
_SLIVER, _FAR = arb(2) ** -40, arb(2) ** 64

Box = tuple[Interval, ...]


def by_subdivision(problem: Problem, search: Search, budget: Budget, prove: Prover) -> Outcome:
    names = problem.names if len(problem.names) <= 2 else problem.facts[-1].names
    if not 0 < len(names) <= MOST_VARIABLES:
        return None
    with precision(128):
        boxes = _Boxes(problem, names)
        cleared, queue, stuck = [], deque([boxes.whole]), []
        share = budget.share(0.5)
        for _ in range(400 if len(names) == 1 else 4000):
            if not queue or not share:
                break
            share.spend(boxes.cost)
            box = queue.popleft()
            if boxes.has_no_solution(box):
                cleared.append(box)
            elif boxes.centre_fails(box) and (solution := search.near([boxes.centre(box)])) is not None:
                return solution
            elif halves := boxes.halves(box):
                queue += halves
            else:
                stuck.append(box)
        left_over = _clusters([*stuck, *queue])
    if len(left_over) > MOST_LEFT_OVER or not cleared or boxes.whole in left_over:
        return None
    cover = write_boxes(_ends(boxes.whole), [_ends(box) for box in cleared + left_over])
    proof = Proof((Obligation("the boxes cover the region", cover),), frozenset([RULE]))
    for box in left_over:
        bounds = [
            compare(op, variable(name), number(fraction(end)))
            for name, ends in zip(names, _ends(box), strict=True)
            for op, end in zip(("ge", "le"), ends, strict=True)
            if end is not None
        ]
        step = prove(problem.hypotheses.plus(*bounds, problem.facts[-1]), budget.share(0.7))
        if not isinstance(step, Proof):
            return step
        proof += step.named("a box that is left over")
    return proof


class _Boxes:
    def __init__(self, problem: Problem, names: tuple[Any, ...]) -> None:
        self.names, self.integers = names, problem.integers
        ranges = Ranges.under(problem.hypotheses, passes=3)
        self.whole: Box = tuple(_within_reach(ranges.of(variable(name))) for name in names)
        self.denials = [negation(fact) for fact in reversed(problem.facts) if set(fact.names) <= set(names)]
        goal = problem.facts[-1]
        self.gap, self.is_strict = None, goal.op == "le"
        if goal.op in ("lt", "le") and all(is_smooth(goal.args[0] - goal.args[1], name) for name in names):
            self.gap = goal.args[0] - goal.args[1]
            self.slopes = [derivative(self.gap, name) for name in names]
            self.smooth = [differentiable(self.gap, name) for name in names]
        self.cost = sum(1 for _ in goal.walk()) * (1 + len(names)) / 80

    def _ranges(self, box: Box) -> Ranges:
        return Ranges({variable(name): side for name, side in zip(self.names, box, strict=True)})

    def _tightened(self, box: Box) -> Box:
        return tuple(
            s.whole_numbers() if n in self.integers else s for n, s in zip(self.names, box, strict=True)
        )

    def has_no_solution(self, box: Box) -> bool:
        box = self._tightened(box)
        if any(side.empty for side in box) or any(map(self._ranges(box).shows, self.denials)):
            return True
        closed = tuple(Interval(side.low, side.high) for side in box)
        return self.gap is not None and self._stays_positive(self.gap, closed)

    def _stays_positive(self, gap: Term, box: Box) -> bool:
        """By the signs of its derivatives, and then by the mean value form."""
        ranges = self._ranges(box)
        if not all(map(ranges.shows, self.smooth)):
            return False
        slopes = [ranges.of(slope) for slope in self.slopes]
        face = tuple(map(_lowest_face, box, slopes))
        if face != box:
            return self._stays_positive(gap, face)
        bound = ranges.of(gap)
        if all(side.bounded for side in box):
            centre = tuple(Interval(middle, middle) for middle in map(_middle, box))
            steps = (
                slope.times(side.minus(middle))
                for slope, side, middle in zip(slopes, box, centre, strict=True)
            )
            bound = bound.meet(reduce(Interval.plus, steps, self._ranges(centre).of(gap)))
        return bound.positive or (bound.low >= 0 and not self.is_strict)

    def centre(self, box: Box) -> dict[Any, Any]:
        middles = zip(self.names, map(_middle, box), strict=True)
        return {name: rational(fraction(x.floor() if name in self.integers else x)) for name, x in middles}

    def centre_fails(self, box: Box) -> bool:
        ranges = self._ranges(tuple(Interval.around(x) for x in self.centre(box).values()))
        return all(ranges.shows(negation(denial)) for denial in self.denials)

    def halves(self, box: Box) -> list[Box]:
        widths = [_width(side) for side in self._tightened(box)]
        index = widths.index(max(widths))
        side = box[index]
        if not widths[index] > _SLIVER or side.low > _FAR or side.high < -_FAR:
            return []
        middle = _middle(side)
        parts = side._replace(high=middle, high_open=False), side._replace(low=middle, low_open=False)
        return [(*box[:index], part, *box[index + 1 :]) for part in parts]


def _lowest_face(side: Interval, slope: Interval) -> Interval:
    end = side.low if slope.low >= 0 else side.high if slope.high <= 0 else arb.nan()
    return Interval(end, end) if end.is_finite() else side


def _within_reach(side: Interval) -> Interval:
    """A wider interval whose ends are not too long to write down."""
    for _ in range(2):
        if side.low > 2**2000 or side.low < -(2**2000) or 0 < abs(side.low) < arb(2) ** -2000:
            low = (
                arb(2) ** 2000
                if side.low > 1
                else arb(0)
                if side.low > 0
                else arb(-1 if side.low > -1 else "-inf")
            )
            side = side._replace(low=low, low_open=True)
        side = side.negated()
    return side


def _width(side: Interval) -> float:
    """Far from 0 it is the ratio of the ends that matters, and an unbounded side narrows as it recedes."""
    if side.bounded:
        return float((side.high - side.low) / (1 + abs(side.low + side.high) / 2))
    return 3 / (1 + float(side.absolute().low.log1p()))


def _middle(side: Interval) -> arb:
    """A short number inside: 0 or 1 if that is, and otherwise the mean, on the scale that suits."""
    low, high = side.low, side.high
    if high <= 0 and low < 0:
        return _middle(side.negated()).neg(exact=True)
    for special in (arb(0), arb(1)):
        if low < special < high:
            return special
    if not high.is_finite():
        middle = (low * low + 1).floor().mid() if low < 2**20 else (low * 2**20).mid()
    elif high > 16 * low > 0:
        middle = arb(2) ** nearest_below((low * high).log() / arb(4).log())
    else:
        middle = ((low + high) / 2).mid()
    return middle if low <= middle <= high else low


def _clusters(boxes: list[Box]) -> list[Box]:
    """Hulls of the boxes that touch."""
    hulls: list[Box] = []
    for box in boxes:
        while touching := [
            h for h in hulls if all(a.low <= b.high and b.low <= a.high for a, b in zip(h, box, strict=True))
        ]:
            hulls.remove(touching[0])
            box = tuple(map(Interval.hull, box, touching[0]))
        hulls.append(box)
        if len(hulls) > 200:
            return [tuple(reduce(Interval.hull, sides) for sides in zip(*boxes, strict=True))]
    return hulls


def _ends(box: Box) -> list[tuple[Any, Any]]:
    def exact(end: arb) -> Any:
        return rational(fraction(end)) if end.is_finite() else None

    return [(exact(side.low), exact(side.high)) for side in box]
