"""The hard-margin separator through the origin, with a margin of its own for each example.

With targets bᵢ = 1/scaleᵢ, w = Σ αᵢzᵢ is the solution exactly when α ≥ 0, Gα ≥ b, and (Gα)ᵢ = bᵢ wherever
αᵢ > 0. These are the KKT conditions; whichever method finds α, they are checked before it is returned.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.loss import check_vector

Mask = NDArray[np.bool_]

TOLERANCE = 1e-9  # on scaleᵢ·zᵢ·w − 1
WORST_TOLERANCE = 1e-4  # the most that it is widened to, where rounding in Gα itself is larger
EPSILON = float(np.finfo(np.float64).eps)


class NotSeparable(ValueError):
    """No w has zᵢ·w > 0 for all i, as far as a Gram matrix in float64 can show."""


class NotVerified(ArithmeticError):
    """The problem is too ill-conditioned for the KKT conditions to be confirmed in float64."""


@dataclass(frozen=True, eq=False)
class Separator:
    """w = Σ αᵢzᵢ."""

    coefficients: Array  # α
    margins: Array  # zᵢ·w
    norm: float
    support: Mask  # the examples on the margin


def max_margin(gram: Gram, scale: Array) -> Separator:
    """Minimise ‖w‖ subject to scaleᵢ·zᵢ·w ≥ 1 for all i."""
    check_vector("scale", scale, gram.size, positive=True)
    targets = 1 / np.asarray(scale, dtype=np.float64)
    if not np.isfinite(gram.diagonal()).all():
        raise ValueError("the Gram matrix must be finite")
    if gram.diagonal().min() <= 0:
        raise NotSeparable("the data cannot be separated: an example is zero")
    for method in (_exchange, _least_distance):
        coefficients = method(gram, targets)
        if coefficients is not None and (separator := _verified(gram, targets, coefficients)):
            return separator
    raise NotVerified("the data are too close to inseparable for the max-margin solution to be verified")


def _verified(gram: Gram, targets: Array, coefficients: Array) -> Separator | None:
    margins = gram @ coefficients
    slack = margins / targets - 1
    lengths = np.sqrt(gram.diagonal())
    rounding = 4 * EPSILON * lengths * (lengths @ coefficients) / targets
    tolerance = np.minimum(TOLERANCE + rounding, WORST_TOLERANCE)
    support = np.abs(slack) <= tolerance
    if not np.all(np.where(coefficients == 0, slack >= -tolerance, support & (coefficients > 0))):
        return None
    return Separator(coefficients, margins, float(np.sqrt(coefficients @ margins)), support)


def _interpolate(gram: Gram, targets: Array, active: Mask) -> Array | None:
    """The α that meets the active targets exactly and is zero elsewhere; None if G is singular there."""
    matrix = gram.excess[np.ix_(active, active)]
    np.fill_diagonal(matrix, gram.diagonal()[active])
    _, solution, failed = lapack.dposv(matrix.T, targets[active], lower=True, overwrite_a=True)
    if failed:
        return None
    coefficients = np.zeros(gram.size)
    coefficients[active] = solution
    return coefficients


def _exchange(gram: Gram, targets: Array) -> Array | None:
    """Block principal pivoting: drop every negative coefficient, add every violated margin, and repeat."""
    active = np.ones(gram.size, dtype=bool)
    for _ in range(30):
        coefficients = _interpolate(gram, targets, active)
        if coefficients is None:
            return None
        wrong = np.where(active, coefficients < 0, gram @ coefficients < targets * (1 - TOLERANCE))
        if not wrong.any():
            return coefficients
        active ^= wrong
    return None


def _least_distance(gram: Gram, targets: Array) -> Array | None:
    """Lawson and Hanson's reduction to non-negative least squares, which allows any rank."""
    from scipy.optimize import nnls

    lengths = np.sqrt(gram.diagonal())
    cosines = gram.dense() / np.outer(lengths, lengths)
    factor, order, rank, _ = lapack.dpstrf(cosines)
    system = np.empty((rank + 1, gram.size))
    system[:rank, order - 1] = np.triu(factor[:rank])
    system[rank] = targets / lengths / np.max(targets / lengths)
    last = np.zeros(rank + 1)
    last[rank] = 1
    weights, _ = nnls(system, last, maxiter=30 * gram.size)
    if weights @ cosines @ weights <= 16 * EPSILON * weights.sum() ** 2:
        raise NotSeparable("the data cannot be separated by a hyperplane through the origin")
    return _interpolate(gram, targets, weights > 0)
