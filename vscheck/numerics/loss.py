"""Exponential and logistic losses with a scale, a weight and a shift for each example."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vscheck.numerics.gram import Array


@dataclass(frozen=True, eq=False)
class Loss:
    """ℓᵢ = ωᵢ·exp(−Δᵢmᵢ + ιᵢ), or ωᵢ·log(1 + exp(−Δᵢmᵢ + ιᵢ)) if logistic, at the margin mᵢ = zᵢ·w.

    `scale` is Δ, `weight` is ω and `shift` is ι. The loss is the sum of the ℓᵢ, and ℓ′ᵢ is the negative of
    the derivative in mᵢ.
    """

    scale: Array
    weight: Array
    shift: Array
    logistic: bool = False

    def check(self, size: int) -> None:
        """Raise ValueError unless this is a loss on `size` examples."""
        check_vector("scale", self.scale, size, positive=True)
        check_vector("weight", self.weight, size, positive=True)
        check_vector("shift", self.shift, size)


def check_vector(name: str, values: NDArray[np.number], size: int, *, positive: bool = False) -> None:
    """Raise ValueError unless there is one finite value for each example."""
    if np.shape(values) != (size,):
        raise ValueError(f"the {name} must have shape ({size},), not {np.shape(values)}")
    if np.count_nonzero(np.isfinite(values) & np.greater(values, 0 if positive else -np.inf)) < size:
        raise ValueError(f"the {name} must be finite{' and positive' if positive else ''}")
