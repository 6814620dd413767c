"""Training sets of the Gaussian mixture (2), drawn in Gram form or made from explicit arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import psutil
from numpy.typing import NDArray

from vscheck import InputError
from vscheck.numerics.gram import MAX_DIMENSION, Array, Gram, sample_gram

GROUPS = (1, -1)
Signs = NDArray[np.int64]
number = lru_cache(maxsize=4096)(float)  # SymPy takes longer to evaluate log(3/7) than a small draw does.


@dataclass(frozen=True, eq=False)
class Dataset:
    """All that descent can see of z₁ … zₙ. `projection` is ⟨zᵢ, ν₊⟩ and ⟨zᵢ, ν₋⟩, if the means are known."""

    gram: Gram
    group: Signs
    projection: Array | None
    core_gram: Gram | None = None

    @cached_property
    def entries(self) -> Callable[[Signs, Signs], Array]:
        """⟨zᵢ, zⱼ⟩ for arrays of i and j. It is one function, so runs share what is found with it."""
        excess, shift = self.gram.excess, self.gram.shift
        return lambda i, j: excess.take(i * len(excess) + j) + shift * (i == j)


def group_labels(n: int, n_minus: int) -> Signs:
    """The majority first, then the minority."""
    return np.array(GROUPS).repeat((n - n_minus, n_minus))


def group_means(r_plus: float, r_minus: float) -> Array:
    """ν₊ and ν₋ as rows, in the basis of the directions of μ_c and μ_s."""
    core, spurious = np.sqrt((r_plus + r_minus) / 2), np.sqrt((r_plus - r_minus) / 2)
    return np.array([[core, spurious], [core, -spurious]])


@cache
def require_memory(n: int) -> None:
    """Refuse a size whose Gram matrix, with one working copy, would not fit."""
    needed, present = 16 * n**2, psutil.virtual_memory().total
    if needed > present:
        raise InputError(
            f"n = {n} is too large for memory: it needs {needed / 2**30:,.0f} GiB of {present / 2**30:.0f}"
        )


def draw(
    rng: np.random.Generator,
    group: Signs,
    d: float,
    means: Array,
    *,
    core_dimension: int | None = None,
) -> Dataset:
    """Draw zᵢ = ν_{bᵢ} + qᵢ.

    With `core_dimension`, the core and spurious blocks are drawn apart and the core's Gram matrix is kept.
    """
    require_memory(len(group))
    if not 2 <= d <= MAX_DIMENSION:
        raise InputError(f"d must be from 2 to {MAX_DIMENSION:g}, not {d:g}")
    centres = means.take(group == -1, axis=0)
    if core_dimension is None:
        core = None
        gram, noise = sample_gram(rng, centres, d)
    else:
        core, core_noise = sample_gram(rng, centres[:, :1], core_dimension)
        spurious, spurious_noise = sample_gram(rng, centres[:, 1:], d - core_dimension)
        gram, noise = core + spurious, np.hstack([core_noise, spurious_noise])
    return Dataset(gram, group, (centres + noise) @ means.T, core)


def from_arrays(
    x: Array, y: Signs, a: Signs, mu_c: Array | None = None, mu_s: Array | None = None
) -> Dataset:
    """Explicit examples, with labels and attributes in ±1. The core block comes first."""
    require_memory(len(x))
    z = y[:, None] * x
    if mu_c is None or mu_s is None:
        return Dataset(Gram.of(z), y * a, None)
    means = np.array([np.concatenate([mu_c, sign * mu_s]) for sign in GROUPS])
    return Dataset(Gram.of(z), y * a, z @ means.T)
