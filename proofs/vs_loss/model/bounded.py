"""The mixture (2) with bounded noise: independent coordinates of mean 0 and variance 1, at most M in size."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from vscheck import InputError, Named, Observed, Point, examples, observable, reals
from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.svm import Separator

from .data import GROUPS, Dataset, group_labels, number
from .mixture import DISJOINT_FEATURES, Followed, Mixture, means_of
from .notation import b, d, i

(M,) = reals("M")
(m,) = examples("m", d)
noise = observable("noise", i, m, shown="q_{i,m}", means="coordinate m of example i's noise")
mean_coordinate = observable("mean_coordinate", b, m, shown="ν_{b,m}", means="coordinate m of group b's mean")

bounded_noise = Named("noise bounded by M", (M >= 1) & (d >= 2))
BOUNDED_NOISE = (
    "each zᵢ = yᵢxᵢ is its group's mean plus noise qᵢ; all the coordinates of the qᵢ are independent, with "
    "mean 0 and variance 1, and are at most M in size; the groups are fixed before they are drawn"
)
MOST_NUMBERS = 2 * 10**7
FEW, LONG = 10, 10**5
"""Columns are counted for at most so many examples, in more than so many dimensions."""


class NoiseShape(IntEnum):
    """The laws that a setting may give as `shape`. At M = 1 the first two are Rademacher's."""

    SKEWED = 0
    """M or −1/M."""
    SPARSE = 1
    """−M, 0 or M."""
    UNIFORM = 2


@dataclass(frozen=True, eq=False)
class Coordinates(Dataset):
    """A data set that also has the coordinates of its noise and of the two means, unless d is too large."""

    written_out: tuple[Array, Array] | None = None


def atoms(shape: NoiseShape, bound: float) -> tuple[Array, Array]:
    """The values of a discrete law, and their probabilities."""
    if shape == NoiseShape.SKEWED:
        return np.array([bound, -1 / bound]), np.array([1, bound**2]) / (1 + bound**2)
    return bound * np.array([-1, 0, 1]), np.array([0.5, bound**2 - 1, 0.5]) / bound**2


def coordinates(rng: np.random.Generator, shape: NoiseShape, bound: float, size: tuple[int, int]) -> Array:
    if size[0] * size[1] > MOST_NUMBERS:
        raise InputError(f"{size[0]} examples in {size[1]} dimensions are too many numbers to write out")
    if shape != NoiseShape.UNIFORM:
        values, chances = atoms(shape, bound)
        return values[np.searchsorted(chances.cumsum()[:-1], rng.random(size), side="right")]
    if bound < np.sqrt(3):
        raise InputError("uniform noise of variance 1 needs M ≥ √3")
    return rng.uniform(-np.sqrt(3), np.sqrt(3), size)


@cache
def columns(shape: NoiseShape, bound: float, n: int) -> tuple[Array, Array]:
    """All that one coordinate can be in n examples, as columns, and the probability of each."""
    values, chances = atoms(shape, bound)
    choices = np.indices([len(values)] * n).reshape(n, -1)
    return values[choices], chances[choices].prod(axis=0)


class BoundedMixture(Mixture):
    """Each of μ_c and μ_s is spread evenly over its half of the coordinates.

    Inner products depend only on how often each column occurs in each half. For a discrete law and a few
    examples those counts are drawn instead, which is exact and costs the same in any dimension.
    """

    assumes = (DISJOINT_FEATURES, BOUNDED_NOISE)

    def drawn_from(self, point: Point) -> Point:
        return {**super().drawn_from(point), "M": point["M"], "shape": point["shape"]}

    def dataset(self, rng: np.random.Generator, point: Point) -> Dataset:
        n, d, bound = int(point["n"]), int(point["d"]), number(point["M"])
        shape, group = NoiseShape(int(point["shape"])), group_labels(n, int(point["n_minus"]))
        halves = np.array([d // 2, d - d // 2])
        per_coordinate = means_of(point) / np.sqrt(halves)
        if shape == NoiseShape.UNIFORM or n > FEW or d <= LONG:
            q, counts = coordinates(rng, shape, bound, (n, d)), np.ones(1, dtype=int)
            means = np.repeat(per_coordinate, halves, axis=1)
            written_out = q, means
        else:
            each, chances = columns(shape, bound, n)
            q, counts = np.tile(each, 2), rng.multinomial(halves, chances).ravel()
            means, written_out = np.repeat(per_coordinate, len(chances), axis=1), None
        z = means[(group == GROUPS[1]).astype(int)] + q
        return Coordinates(Gram.of(z * np.sqrt(counts)), group, z * counts @ means.T, written_out=written_out)

    def observe(self, data: Dataset, point: Point, svm: Callable[[float, float], Separator]) -> Observed:
        assert isinstance(data, Coordinates)
        arrays = zip(("noise", "mean_coordinate"), data.written_out or (), strict=False)
        return {**super().observe(data, point, svm), **dict(arrays)}


class FollowedBounded(BoundedMixture, Followed):
    """The same, with the limit found by following descent."""


bounded, followed_bounded = BoundedMixture(), FollowedBounded()
