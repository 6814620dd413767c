"""Whether the value that a constant needs keeps worsening along a family of settings."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from sympy import Basic, Expr, Integer, Symbol

from vscheck.claims.context import Context
from vscheck.claims.experiments import Growth
from vscheck.claims.results import Chart, GrowthRecord, Series
from vscheck.claims.typeset import typeset
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import on_data, parameters_of
from vscheck.evidence.sampling.cells import Cell
from vscheck.evidence.sampling.statistics import slope
from vscheck.expressions.language import RANGED, Binder, ForAll, is_observable, substitute, unfold
from vscheck.prover import entails

LARGEST_BATCH = 5
FAR = Integer(10**30)


@dataclass(frozen=True)
class Family:
    record: GrowthRecord
    chart: Chart
    last: Cell

    @property
    def rejects(self) -> bool:
        return self.record.lower_bound > self.record.effect and not self.record.exempt


def family(growth: Growth, cells: Sequence[Cell], families: int) -> Family:
    """The slope over the family's last decade, so that a constant which levels off is not held against it."""
    name, along = growth.constant.name, typeset(growth.along).text
    sized = [
        (float(parameters_of(c.claim, c.point).value(growth.along)), c)
        for c in cells
        if len(c.tally.needed) > 1
    ]
    sized.sort(key=lambda pair: pair[0])
    starts = [size for size, _ in sized if 0 < size <= sized[-1][0] / 10 * (1 + 1e-12)]
    if not starts:
        raise Unevaluable(
            f"the family must take {along} over a decade inside the hypotheses, with {name} in play"
        )
    decade = [(size, cell) for size, cell in sized if size >= starts[-1]]
    sign = 1 if decade[-1][1].tally.larger_is_weaker else -1
    estimate, lower = slope(
        [math.log(size) for size, _ in decade], [_worst(c, sign) for _, c in decade], families
    )
    (small, first), (large, last) = decade[0], decade[-1]
    if first.allowed and last.allowed:  # Draws that are allowed to fail may need any value.
        lower = min(lower, (_enough(last, sign) - _enough(first, sign)) / math.log(large / small))
    low, middle, high = np.transpose(
        [np.quantile(cell.tally.needed, [0.05, 0.5, 0.95]) for _, cell in sized]
    ).tolist()
    chart = Chart(
        title=f"The {name} that the draws need, as {along} grows",
        caption=f"Median, with 5% and 95% quantiles. Over the last decade it worsens like {along} to the "
        f"power {estimate:.2f} (99.9% lower bound {lower:.2f}); a power above {growth.effect:g} rejects the "
        "claim. Logarithmic growth cannot be resolved this way.",
        x_label=along,
        y_label=f"{'least' if sign > 0 else 'greatest'} {name} that holds",
        log_x=True,
        log_y=True,
        series=[Series(label=name, x=[size for size, _ in sized], y=middle, low=low, high=high)],
    )
    record = GrowthRecord(constant=name, along=along, slope=estimate, lower_bound=lower, effect=growth.effect)
    if lower > growth.effect and _levels_off(
        [(math.log(size), _worst(cell, sign)) for size, cell in sized if size > 0], growth.effect
    ):
        record.exempt = "it levels off at the end of the family"
    return Family(record, chart, decade[-1][1])


def _levels_off(points: Sequence[tuple[float, list[float]]], effect: float) -> bool:
    """Whether the last stretch is shown to be flatter than the effect size, or than half of one before it."""
    distinct = list(dict(points).items())
    if len(distinct) < 3:
        return False
    (*earlier, (last, least)) = [slope([x, y], [at_x, at_y]) for (x, at_x), (y, at_y) in pairwise(distinct)]
    most = 2 * last - least
    return most < max(effect, *(lower / 2 for _, lower in earlier))


@dataclass(frozen=True)
class Bounded:
    """A request to prove that the hypotheses alone keep a growing constant, or its family, bounded."""

    claim: str
    experiment: int
    seconds: ClassVar[float] = 0.2

    def run(self, context: Context) -> bool:
        claim = context.claims[self.claim]
        growth = claim.evidence[self.experiment]
        assert isinstance(growth, Growth)
        unknowns: dict[Basic, Symbol] = {}

        def scalar(node: Basic) -> Basic:
            """At one value of each index, with each observable and sum as an unknown."""
            if isinstance(node, ForAll):
                return scalar(node.body)
            if is_observable(node) or isinstance(node, (Binder, *RANGED)):
                unknown = unknowns.setdefault(node, Symbol(f"unknown {len(unknowns)}", real=True))
                return unknown if isinstance(node, Expr) else unknown > 0
            return node.func(*map(scalar, node.args)) if node.args else node

        given = [scalar(substitute(unfold(each.formula), claim.values)) for each in claim.given]
        goals = [
            substitute(unfold(claim.conclusion), claim.values | {growth.constant: value})
            for value in (claim.values[growth.constant], FAR, 1 / FAR)
        ]
        for goal in (*(goals if on_data(claim) else ()), growth.along <= FAR):
            with contextlib.suppress(InputError):  # The prover does not take all that can be evaluated.
                if entails(given, scalar(goal), effort=0.1, assume_defined=True).verdict is Verdict.PROVED:
                    return True
        return False


def _enough(cell: Cell, sign: int) -> float:
    """The logarithm of the value that covers all but a share δ of the draws."""
    return float(np.quantile(sign * np.log(cell.tally.needed), max(1 - (cell.allowed or 0), 0)))


def _worst(cell: Cell, sign: int) -> list[float]:
    """The worst of each few draws: the constant must cover all but a share δ of them, not the typical one."""
    logs = sign * np.log(cell.tally.needed)
    wanted = LARGEST_BATCH if not cell.allowed else round(1 / cell.allowed)
    size = max(min(wanted, LARGEST_BATCH, len(logs) // 4), 1)
    return [float(logs[start : start + size].max()) for start in range(0, len(logs) - size + 1, size)]
