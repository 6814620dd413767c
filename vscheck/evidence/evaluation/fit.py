"""The best value of a constant that the data would allow. It measures tightness."""

import copy
import math
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sympy import Rational

from vscheck.evidence.evaluation.clauses import Clause
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.measure import Measure
from vscheck.evidence.evaluation.outcomes import Closest, Outcome
from vscheck.evidence.evaluation.parameters import Parameters, names_in
from vscheck.expressions.notation import one_of

SPAN = math.log(1e9)  # Values further than this factor from the stated one are cut off there.
GRID, REFINEMENTS = np.linspace(0, 1, 513), 4
FACTORS = np.exp(SPAN * (2 * GRID - 1))
AXIS = one_of("the fitted constant")


class Fit:
    """Follows the constant's most demanding value over any number of clauses, blocks and instances."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.value: float | None = None
        self.larger_is_weaker = True

    def include(self, measure: Measure, steps: Any) -> None:
        clause = measure.clause
        if self.name not in names_in(clause.left) | names_in(clause.right):
            return
        stated = float(measure.frame.parameters.point[self.name])
        if stated <= 0:
            return
        # Solve at the worst place alone, then look for a place that is worse still.
        for _ in range(20):
            outcome = (measure if self.value is None else self._with(measure, self.value)).over(steps)
            if outcome is None or (self.value is not None and outcome.state is not State.VIOLATED):
                return
            value = self._solve(measure, outcome, stated)
            if value is None or value == self.value:
                return
            self.value = value
            if not clause.indices:
                return

    def _with(self, measure: Measure, value: float) -> Measure:
        changed = copy.copy(measure)
        parameters = _changed(measure.frame.parameters, self.name, value)
        changed.frame, changed.closest = measure.frame.but(parameters=parameters, iterates={}), Closest()
        return changed

    def _solve(self, measure: Measure, outcome: Outcome, stated: float) -> float | None:
        """Where the slack at one place changes sign, by refining a grid of values."""
        varied = copy.copy(measure)
        varied.clause = _with_axis(measure.clause, self.name)
        place = {index: np.array([outcome.at[index]]) for index in measure.clause.indices}
        values = stated * FACTORS
        for refinement in range(REFINEMENTS):
            slack = varied.sides(place | {AXIS: values})[-1].ravel()
            if np.count_nonzero(np.isfinite(slack)) < len(slack) or not np.count_nonzero(slack != slack[0]):
                return None
            holds = slack >= 0
            if refinement == 0:
                self.larger_is_weaker = bool(slack[-1] > slack[0])
            if holds[0] == holds[-1]:  # Every value does, or none.
                return float(values[-1 if self.larger_is_weaker != holds[0] else 0])
            change = int((holds != holds[0]).argmax())
            low, high = values[change - 1 : change + 1]
            values = GRID * (high - low) + low
            values[-1] = high
        return float(values[-1 if self.larger_is_weaker else 0])


@lru_cache(maxsize=64)
def _changed(parameters: Parameters, name: str, value: float) -> Parameters:
    """The same value is tried on draw after draw, and keeps what was worked out from it."""
    return parameters.changed(name, Rational(value))


@cache
def _with_axis(clause: Clause, name: str) -> Clause:
    symbols = {
        symbol: AXIS for symbol in clause.left.free_symbols | clause.right.free_symbols if symbol.name == name
    }
    return replace(clause, left=clause.left.xreplace(symbols), right=clause.right.xreplace(symbols))
