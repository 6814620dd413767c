"""The statistical rules: exact binomial bounds on a failure rate, and a lower bound on a log-log slope."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

SUPPORT_RISK = 0.01
REJECTION_RISK = 0.001
LOOKS = 2
"""A setting that the first draws leave open is drawn again, so each look spends half of the risk."""
SECOND_LOOK = 8
"""How many times as many draws the second look has."""
MOST_DRAWS = 20_000


@dataclass(frozen=True)
class Rule:
    """Clopper–Pearson bounds that hold for all of a claim's settings at once (Bonferroni)."""

    settings: int

    def upper(self, failures: int, draws: int) -> float:
        risk = SUPPORT_RISK / (LOOKS * self.settings)
        return 1.0 if failures >= draws else float(betaincinv(failures + 1, draws - failures, 1 - risk))

    def lower(self, failures: int, draws: int) -> float:
        risk = REJECTION_RISK / (LOOKS * self.settings)
        return 0.0 if failures == 0 else float(betaincinv(failures, draws - failures + 1, risk))

    def enough(self, allowed: float) -> int:
        """Twice the draws with which no failure at all would just give support."""
        if not 0 < allowed < 1:
            return 1
        needed = math.log(SUPPORT_RISK / (LOOKS * self.settings)) / math.log1p(-allowed)
        return math.ceil(min(2 * needed, MOST_DRAWS))


def slope(x: Sequence[float], samples: Sequence[Sequence[float]], families: int = 1) -> tuple[float, float]:
    """The least-squares slope of the samples' means against x, and its 99.9% lower bound.

    Each point keeps its own variance, with the degrees of freedom of the smallest sample.
    """
    centred = np.array(x) - np.mean(x)
    weights = centred / (centred @ centred)
    estimate = float(weights @ [np.mean(sample) for sample in samples])
    freedom = min(map(len, samples)) - 1
    if freedom < 1:
        return estimate, -math.inf
    error = math.sqrt(weights**2 @ [np.var(sample, ddof=1) / len(sample) for sample in samples])
    return estimate, estimate - float(stdtrit(freedom, 1 - REJECTION_RISK / families)) * error


def share_interval(hits: int, draws: int) -> tuple[float, float, float]:
    """A share, and its exact 95% interval.

    >>> [round(each, 3) for each in share_interval(30, 100)]
    [0.3, 0.212, 0.4]
    """
    low = float(betaincinv(hits, draws - hits + 1, 0.025)) if hits else 0.0
    return hits / draws, low, float(betaincinv(hits + 1, draws - hits, 0.975)) if hits < draws else 1.0


def mean_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean of values in [0, 1], and Student's 95% interval. NaN if there are none.

    >>> [round(each, 3) for each in mean_interval([0.4, 0.5, 0.6])]
    [0.5, 0.252, 0.748]
    """
    if len(values) < 2:
        return (values[0], 0.0, 1.0) if len(values) else (math.nan,) * 3
    mean = float(np.mean(values))
    reach = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, max(mean - reach, 0.0), min(mean + reach, 1.0)
