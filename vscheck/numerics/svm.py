"""The hard-margin separator through the origin, with a margin of its own for each example.

With targets bᵢ = 1/scaleᵢ, w = Σ αᵢzᵢ is the solution exactly when α ≥ 0, Gα ≥ b, and (Gα)ᵢ = bᵢ wherever
αᵢ > 0. These are the KKT conditions; whichever method finds α, they are checked before it is returned.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.loss import check_vector

Mask = NDArray[np.bool_]

TOLERANCE = 1e-9  # on scaleᵢ·zᵢ·w − 1
WORST_TOLERANCE = 1e-4  # the most that it is widened to, where rounding in Gα itself is larger
EPSILON = float(np.finfo(np.float64).eps)

# These steer the search, and cannot change the answer. A ridge is relative to the diagonal.
FIRST_RIDGE, RIDGE_DECAY, LAST_RIDGE = 0.1, 8.0, 1e-8
MAX_EXCHANGES = 30
ITERATIVE_SIZE = 300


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
    """Minimise ‖w‖ subject to scaleᵢ·zᵢ·w ≥ 1 for all i.

    >>> separator = max_margin(Gram.of(np.array([[2.0, 0.0], [3.0, 1.0]])), np.ones(2))
    >>> round(separator.norm, 9), separator.support.tolist()
    (0.5, [True, False])
    """
    check_vector("scale", scale, gram.size, positive=True)
    targets = 1 / np.asarray(scale, dtype=np.float64)
    if np.count_nonzero(gram.diagonal() <= 0):
        raise NotSeparable("the data cannot be separated: an example is zero")
    for method in (_exchange, _least_distance):
        coefficients = method(gram, targets)
        if coefficients is not None and (separator := _verified(gram, targets, coefficients)):
            return separator
    raise NotVerified("the data are too close to inseparable for the max-margin solution to be verified")


def leave_one_out(gram: Gram, scale: Array) -> Array:
    """Row k has the coefficients of `max_margin` on all examples but k, and so is 0 in place k.

    One inverse of G gives each row in which all the other examples are on the margin.

    >>> leave_one_out(Gram.of(np.array([[2.0, 0.0], [3.0, 1.0]])), np.ones(2)).round(9).tolist()
    [[0.0, 0.1], [0.25, 0.0]]
    """
    check_vector("scale", scale, gram.size, positive=True)
    targets, matrix, own = (
        1 / np.asarray(scale, dtype=np.float64),
        gram.dense(),
        np.eye(gram.size, dtype=bool),
    )
    _, inverse, _ = lapack.dposv(matrix, np.eye(gram.size))
    with np.errstate(all="ignore"):  # If G is singular, the rows fail the check below.
        whole = inverse @ targets
        rows = np.where(own, 0, whole - inverse * (whole / inverse.diagonal())[:, None])
        on_margin = (rows > 0) & (np.abs(rows @ matrix / targets - 1) <= TOLERANCE)
    for k in np.flatnonzero(~(on_margin | own).all(axis=1)):
        others = ~own[k]
        rest = Gram(gram.shift, gram.excess[np.ix_(others, others)])
        rows[k, others] = max_margin(rest, 1 / targets[others]).coefficients
    return rows


def _verified(gram: Gram, targets: Array, coefficients: Array) -> Separator | None:
    margins = gram @ coefficients
    slack = margins / targets - 1
    lengths = np.sqrt(gram.diagonal())
    rounding = 4 * EPSILON * lengths * (lengths @ coefficients) / targets
    tolerance = np.minimum(TOLERANCE + rounding, WORST_TOLERANCE)
    support = np.abs(slack) <= tolerance
    if np.count_nonzero(~np.where(coefficients == 0, slack >= -tolerance, support & (coefficients > 0))):
        return None
    return Separator(coefficients, margins, float(np.sqrt(coefficients @ margins)), support)


def _exchange(gram: Gram, targets: Array) -> Array | None:
    """Block principal pivoting: drop every negative coefficient, add every violated margin, and repeat.

    If many examples are off the margin, the first rounds add a shrinking ridge to G. That softens the
    margin, so that the active set can thin out before it has to be of full rank.
    """
    trial, converged = _conjugate_gradients(gram, targets, targets > 0, np.zeros(gram.size), 10)
    active = trial > 0
    share = np.count_nonzero(active) / gram.size
    if converged and share == 1:
        return trial
    ridge = FIRST_RIDGE if share < 0.9 else 0.0
    iterate = not ridge and gram.size >= ITERATIVE_SIZE
    for _ in range(MAX_EXCHANGES):
        if iterate:  # for as long as it beats a factorisation
            trial, iterate = _conjugate_gradients(gram, targets, active, trial * active, gram.size // 20)
        if not iterate:
            solved = _interpolate(gram, targets, active, ridge)
            if solved is None:
                return None
            trial = solved
        wrong = np.where(active, trial < 0, gram @ trial < targets * (1 - TOLERANCE))
        if not (exchanges := np.count_nonzero(wrong)) and not ridge:
            return trial
        active ^= wrong
        ridge = ridge / RIDGE_DECAY if exchanges and ridge > LAST_RIDGE else 0.0
    return None


def _conjugate_gradients(
    gram: Gram, targets: Array, active: Mask, guess: Array, steps: int
) -> tuple[Array, bool]:
    """Approach what `_interpolate` finds, and say whether it was reached. Quick when d is far above n."""
    preconditioner, allowed = active / gram.diagonal(), np.where(active, 1e-4 * TOLERANCE * targets, np.inf)
    coefficients, residual = guess.copy(), targets - gram @ guess
    direction, square, excess = np.zeros(len(guess)), 1.0, gram.excess.T
    # BLAS's daxpy(x, y, a=a) adds a·x to y in place, and costs less to call than one of NumPy's operations.
    for _ in range(steps):
        scaled = preconditioner * residual
        previous, square = square, blas.ddot(residual, scaled)
        direction = blas.daxpy(direction, scaled, a=square / previous)
        image = blas.dsymv(1.0, excess, direction, gram.shift, direction)
        curvature = blas.ddot(direction, image)
        if not curvature > EPSILON * square:
            break
        blas.daxpy(direction, coefficients, a=square / curvature)
        blas.daxpy(image, residual, a=-square / curvature)
        if np.count_nonzero(np.abs(residual) <= allowed) == len(residual):
            return coefficients, True
    return coefficients, False


def _interpolate(gram: Gram, targets: Array, active: Mask, ridge: float = 0.0) -> Array | None:
    """The α that meets the active targets exactly and is zero elsewhere; None if G is singular there."""
    (chosen,) = active.nonzero()
    if not len(chosen):
        return None
    matrix = np.empty((len(chosen), len(chosen)))
    for first in range(0, len(chosen), 128):  # in bands, to need no third matrix; one triangle is enough
        band = slice(first, first + 128)
        matrix[band, first:] = gram.excess.take(chosen[band], axis=0).take(chosen[first:], axis=1)
    matrix.flat[:: len(chosen) + 1] = gram.diagonal()[chosen] * (1 + ridge)
    _, solution, failed = lapack.dposv(matrix.T, targets[chosen], lower=True, overwrite_a=True)
    if failed:
        return None
    coefficients = np.zeros(gram.size)
    coefficients[chosen] = solution
    return coefficients


def _least_distance(gram: Gram, targets: Array) -> Array | None:
    """Lawson and Hanson's reduction to non-negative least squares: slower, but sure at any rank."""
    from scipy.optimize import nnls  # slow to import, and seldom needed

    lengths = np.sqrt(gram.diagonal())
    system = _coordinates(gram, lengths)
    system[-1] = targets / lengths / np.max(targets / lengths)
    last = np.zeros(len(system))
    last[-1] = 1
    try:
        weights, _ = nnls(system, last, maxiter=30 * gram.size)
    except RuntimeError:  # out of iterations
        return None
    # If a convex combination of the unit rows vanishes, no w has a positive margin on all of them.
    combination = weights / weights.sum() / lengths
    if combination @ (gram @ combination) <= 16 * EPSILON:
        raise NotSeparable("the data cannot be separated by a hyperplane through the origin")
    return _interpolate(gram, targets, weights > 0)


def _coordinates(gram: Gram, lengths: Array) -> Array:
    """Coordinates of each zᵢ/‖zᵢ‖ in a basis of their span, as columns, with a spare row below."""
    cosines = gram.dense()
    cosines /= lengths
    cosines /= lengths[:, None]
    factor, order, rank, _ = lapack.dpstrf(cosines.T, overwrite_a=True)
    columns = np.zeros((rank + 1, gram.size))
    for row in range(rank):
        columns[row, order[row:] - 1] = factor[row, row:]
    return columns
