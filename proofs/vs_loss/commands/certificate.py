"""One data set, every step: checks the hypotheses of `sharp.invariant` on the data's own Gram matrix."""

from dataclasses import dataclass

import numpy as np
import sympy
from sympy import Rational
from sympy.logic.boolalg import Boolean

from vscheck import Point, at
from vscheck.evidence.evaluation.parameters import restricted, truth_at
from vscheck.evidence.evaluation.regime import on_parameters
from vscheck.numerics.gram import BAND

from ..model.data import GROUPS, Dataset
from ..model.notation import first_scaled_gradient
from ..model.settings import Setting
from ..results.sharp_ratio import long_enough, sharp_invariant, short_enough, weak_interference

ROUNDING = 2.0**-52
"""Twice the relative error of one operation in float64."""
ROOM = 1 + Rational(1, 10**9)
"""Keeps each comparison with an irrational number clear of equality."""

WHY = {
    "exponential loss": "the invariant is proved for the exponential loss only",
    "zero start": "the invariant is proved for a start at zero only",
    "no overshoot": "the step size is too large",
}
TOO_CROWDED = "the examples are too far from orthogonal"


@dataclass(frozen=True)
class RatioBound:
    certified: bool
    ratio: float | None
    """If certified, Δᵢℓ′ᵢ/(Δⱼℓ′ⱼ) is at most this for all i, j and t."""
    reason: str


def certify(data: Dataset, point: Point) -> RatioBound:
    """Whether the ratio of scaled gradients is bounded at every step, and not only up to a horizon."""
    bounds = gram_bounds(data, point)
    if bounds is None or bounds["low"] <= 2 * bounds["spread"]:
        return _observed_only(TOO_CROWDED)
    starts = [_rounded_up(at(first_scaled_gradient(each), point)) for each in GROUPS]
    ratio = ROOM**2 * max(bounds["high"] / (bounds["low"] - 2 * bounds["spread"]), max(starts) / min(starts))
    values = {**point, **bounds, "cap": max(starts), "K": ratio}
    for hypothesis in sharp_invariant.given:
        measured = hypothesis in (long_enough, short_enough, weak_interference)
        if not measured and not _holds(hypothesis.formula, values):
            return _observed_only(WHY.get(hypothesis.name, f"the hypothesis '{hypothesis.name}' is not met"))
    bound = float(ratio * ROOM)
    return RatioBound(True, bound, f"certified for every t: the ratio is at most {bound * 1.00001:.6g}")


def gram_bounds(data: Dataset, point: Point) -> Setting | None:
    """Exact numbers `low`, `high` and `spread` that meet the claim's three hypotheses about the data."""
    gram, minority = data.gram, data.group == -1
    imbalance = float(point["Delta_plus"] / point["Delta_minus"])
    if not 1e-100 < imbalance < 1e100:
        return None
    weights = np.where(minority, imbalance, 1.0), np.where(minority, 1.0, 1 / imbalance)  # Δᵢ/Δₖ
    diagonal, sums = gram.diagonal(), np.empty(gram.size)
    for first in range(0, gram.size, BAND):
        rows = slice(first, first + BAND)
        sizes = np.abs(gram.excess[rows])
        np.fill_diagonal(sizes[:, first:], 0)
        sums[rows] = np.where(minority[rows], sizes @ weights[1], sizes @ weights[0])
    # A drawn Gram matrix is the data itself. One made from explicit rows is off by the rounding of d terms.
    terms = 1 if gram.shift else 2 * int(point["d"])
    entry_error = terms * (ROUNDING * diagonal.max() + 1e-300)
    spread = sums.max() + (0 if gram.shift else entry_error * max(each.sum() for each in weights))
    bounds = {
        "low": diagonal.min() - 2 * entry_error,
        "high": diagonal.max() + 2 * entry_error,
        "spread": spread * (1 + (gram.size + 8) * ROUNDING) + 1e-300,
    }
    if not np.isfinite(list(bounds.values())).all():
        return None
    return {name: Rational(float(value)) for name, value in bounds.items()}


def _rounded_up(value: sympy.Expr) -> sympy.Expr:
    return Rational(value.evalf(30)) * ROOM


def _holds(formula: Boolean, values: Point) -> bool:
    """Whether a formula in the parameters, perhaps for all groups, comes out true."""
    plain = on_parameters(formula)
    return plain is not None and truth_at(plain, restricted(values, plain)) is True


def _observed_only(why: str) -> RatioBound:
    return RatioBound(False, None, f"observed only up to the horizon: {why}")
