"""The best value of a constant that the data would allow. It measures tightness."""

import copy
import math
from typing import Any

import numpy as np
from sympy import Rational

from vscheck.evidence.interpreter import names_in
from vscheck.evidence.measure import Measure, Outcome, State

SPAN = math.log(1e9)  # Values further than this factor from the stated one are cut off there.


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
            outcome = self._with(measure, self.value or stated).over(steps)
            if outcome is None or (self.value is not None and outcome.state is not State.VIOLATED):
                return
            value = self._solve(measure, outcome, stated)
            if value is None or value == self.value:
                return
            self.value = value

    def _with(self, measure: Measure, value: float) -> Measure:
        changed = copy.copy(measure)
        changed.frame = measure.frame.with_parameter(self.name, Rational(value))
        return changed

    def _solve(self, measure: Measure, outcome: Outcome, stated: float) -> float | None:
        from scipy.optimize import brentq

        place = {index: np.array([outcome.at[index]]) for index in measure.clause.indices}

        def slack(shift: float) -> float:
            return float(self._with(measure, stated * math.exp(shift)).sides(place)[-1].item())

        low, high = slack(-SPAN), slack(SPAN)
        if not (math.isfinite(low) and math.isfinite(high)) or low == high:
            return None
        self.larger_is_weaker = high > low
        if low * high < 0:
            return stated * math.exp(brentq(slack, -SPAN, SPAN, xtol=1e-10))
        # Every value does, or none.
        return stated * math.exp(SPAN if self.larger_is_weaker == (high < 0) else -SPAN)
