"""Gram matrices, and an exact sampler for those of Gaussian rows whose cost is free of the dimension."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack

Array = NDArray[np.float64]

# Beyond this, the spacing of floats near d shows in a chi-square's deviation from d.
MAX_DIMENSION = 10**24
BAND = 64  # Rows at a time, so that no second matrix is needed.
_ABOVE = np.tri(BAND, k=-1, dtype=bool).T.copy()


@dataclass(frozen=True, eq=False)
class Gram:
    """G = shift·I + excess, kept apart so that a large dimension does not round the noise away."""

    shift: float
    excess: Array

    def __post_init__(self) -> None:
        excess = np.ascontiguousarray(self.excess, dtype=np.float64)
        if excess.ndim != 2 or excess.shape[0] != excess.shape[1] or not excess.size:
            raise ValueError(f"a Gram matrix is square and not empty, but the shape is {excess.shape}")
        # No entry of a Gram matrix is larger than its diagonal.
        if np.count_nonzero(np.isfinite(self.shift + excess.diagonal())) < len(excess):
            raise ValueError("a Gram matrix must be finite")
        object.__setattr__(self, "shift", float(self.shift))
        object.__setattr__(self, "excess", excess)

    @classmethod
    def of(cls, rows: ArrayLike) -> Gram:
        """The Gram matrix of explicit rows."""
        rows = np.asarray(rows, dtype=np.float64)
        return cls(0.0, rows @ rows.T)

    @property
    def size(self) -> int:
        return len(self.excess)

    def diagonal(self) -> Array:
        return self.shift + self.excess.diagonal()

    def dense(self) -> Array:
        matrix = self.excess.copy()
        matrix.flat[:: len(matrix) + 1] = self.diagonal()
        return matrix

    def __matmul__(self, coefficients: Array) -> Array:
        return self.shift * coefficients + self.excess @ coefficients

    def __add__(self, other: Gram) -> Gram:
        """The Gram matrix of two blocks of coordinates side by side."""
        if other.size != self.size:
            raise ValueError(f"cannot add Gram matrices of {self.size} and {other.size} examples")
        return Gram(self.shift + other.shift, self.excess + other.excess)


def sample_gram(rng: np.random.Generator, means: ArrayLike, dimension: float) -> tuple[Gram, Array]:
    """Draw the Gram matrix of the rows zᵢ = meanᵢ + N(0, I) in `dimension` coordinates.

    `means` is n×k: each mean in an orthonormal basis of k directions. The second result is the noise
    in that basis, also n×k.

    >>> gram, noise = sample_gram(np.random.default_rng(0), [[3.0], [-3.0]], 1e12)
    >>> (gram.diagonal() / 1e12).round(3).tolist(), noise.shape
    ([1.0, 1.0], (2, 1))
    """
    means = np.asarray(means, dtype=np.float64)
    if means.ndim != 2 or not len(means) or np.count_nonzero(np.isfinite(means)) < means.size:
        raise ValueError("the means must be finite, in a matrix with one row for each example")
    size, directions = means.shape
    if not directions <= dimension <= MAX_DIMENSION:
        raise ValueError(f"the dimension must be from {directions} to {MAX_DIMENSION:g}, not {dimension}")
    dimension = float(dimension)
    if not dimension.is_integer():
        raise ValueError(f"the dimension must be a whole number, not {dimension}")

    noise = rng.standard_normal(means.shape)
    excess = _centred_wishart(rng, size, dimension - directions)
    if directions:
        blas.dsyrk(1.0, (means + noise).T, beta=1.0, c=excess.T, trans=1, overwrite_c=True)
    # What the subtraction really took off: above 2⁵³ it rounds, by far less than the noise.
    excess.ravel()[:: size + 1] -= dimension - (dimension - directions)
    _mirror_lower(excess)
    return Gram(dimension, excess), noise


def _centred_wishart(rng: np.random.Generator, size: int, freedom: float) -> Array:
    """The lower triangle of W − freedom·I, for a Wishart matrix W.

    Bartlett's decomposition, from the last example to the first: W = AᵀA, where row j of A has j standard
    normals and then a chi variable. With fewer degrees of freedom than examples the first rows are zero.
    """
    factor, rank = np.zeros((size, size)), int(min(size, freedom))
    places, diagonal = np.arange(size, dtype=np.int32), factor.ravel()[:: size + 1]
    for start in range(size - rank, size, BAND):
        below = places < places[start : start + BAND, None]
        factor[start : start + BAND][below] = rng.standard_normal(np.count_nonzero(below))
    chi_squares = np.zeros(size)
    chi_squares[size - rank :] = rng.chisquare(freedom - np.arange(rank - 1.0, -1, -1))
    # The diagonal is summed apart, so that `freedom` is taken off before the small terms come in.
    centred = (chi_squares - freedom) + np.einsum("ij,ij->j", factor, factor)
    diagonal[:] = np.sqrt(chi_squares)
    lapack.dlauum(factor.T, overwrite_c=True)  # AᵀA in place, in a sixth of a full product's operations
    diagonal[:] = centred
    return factor


def _mirror_lower(matrix: Array) -> None:
    """Fill the upper triangle from the lower one, in bands that stay in the cache."""
    for start in range(0, len(matrix), BAND):
        stop = start + BAND
        corner = matrix[start:stop, start:stop]
        np.copyto(corner, corner.T, where=_ABOVE[: len(corner), : len(corner)])
        matrix[:start, start:stop] = matrix[start:stop, :start].T
