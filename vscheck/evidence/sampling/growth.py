"""Whether the value that a constant needs keeps worsening along a family of settings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vscheck.claims.experiments import Growth
from vscheck.claims.results import Chart, GrowthRecord, Series
from vscheck.claims.typeset import typeset
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import parameters_of
from vscheck.evidence.sampling.cells import Cell
from vscheck.evidence.sampling.statistics import slope

LARGEST_BATCH = 5


@dataclass(frozen=True)
class Family:
    record: GrowthRecord
    chart: Chart
    last: Cell

    @property
    def rejects(self) -> bool:
        return self.record.lower_bound > self.record.effect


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
    return Family(record, chart, decade[-1][1])


def _enough(cell: Cell, sign: int) -> float:
    """The logarithm of the value that covers all but a share δ of the draws."""
    return float(np.quantile(sign * np.log(cell.tally.needed), max(1 - (cell.allowed or 0), 0)))


def _worst(cell: Cell, sign: int) -> list[float]:
    """The worst of each few draws: the constant must cover all but a share δ of them, not the typical one."""
    logs = sign * np.log(cell.tally.needed)
    wanted = LARGEST_BATCH if not cell.allowed else round(1 / cell.allowed)
    size = max(min(wanted, LARGEST_BATCH, len(logs) // 4), 1)
    return [float(logs[start : start + size].max()) for start in range(0, len(logs) - size + 1, size)]
