"""Gradient descent with a constant step, on the coefficients α of w = w⁰ + Σ αᵢzᵢ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import index

import numpy as np
from numpy.typing import NDArray

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.loss import Loss, check_vector

__all__ = ["Block", "Descent", "Loss", "Start", "descend"]

# Compiled code does not see Ctrl-C, so it returns after this many multiplications.
WORK_BETWEEN_INTERRUPTS = 10**9


@dataclass(frozen=True, eq=False)
class Start:
    """A first iterate w⁰, known by its margins zᵢ·w⁰ and its norm."""

    margins: Array
    norm: float


@dataclass(frozen=True, eq=False)
class Descent:
    """The iteration w ← w + step_size·Σ ℓ′ᵢ(w)·zᵢ, from `start` or from zero."""

    loss: Loss
    step_size: float
    start: Start | None = None

    def check(self, size: int) -> None:
        """Raise ValueError unless this is a run on `size` examples."""
        self.loss.check(size)
        if not 0 <= self.step_size < np.inf:
            raise ValueError(f"the step size must be finite and not negative, not {self.step_size}")
        if self.start:
            check_vector("starting margins", self.start.margins, size)
            if not 0 <= self.start.norm < np.inf:
                raise ValueError(f"the starting norm must be finite and not negative, not {self.start.norm}")


@dataclass(frozen=True, eq=False)
class Block:
    """What one run shows at the steps t = first, first + 1, …, with t as the last axis."""

    first: int
    norm: Array  # ‖w‖
    loss: Array
    gradient_norm: Array
    coefficient_sums: Array  # probes @ α
    gradient_sums: Array  # Σ ℓ′ over each class
    lowest: Array  # the least ℓ′ in each class
    highest: Array  # the greatest ℓ′ in each class
    coefficients: Array  # α at the block's last step


def descend(
    gram: Gram,
    runs: Sequence[Descent],
    steps: int,
    probes: Array,
    classes: NDArray[np.integer],
    block: int = 4096,
) -> Iterator[list[Block]]:
    """Yield one Block for each run, for consecutive ranges of t that cover 0 … steps.

    `probes` is k×n, and `classes` numbers each example's class from 0. The runs share each pass over G,
    but a run's numbers depend neither on the others nor on `block`. A run that overflows shows inf or NaN.
    Each step uses every ℓ′ᵢ to a relative accuracy of 1e-13 or better.

    The two norms are roots of quadratic forms in G, so they lose digits where Σ αᵢzᵢ or Σ ℓ′ᵢzᵢ nearly
    cancels, as on inseparable data: a gradient norm below 1e-7·Σ ℓ′ᵢ‖zᵢ‖ is only rounding.
    """
    probes, classes = np.asarray(probes, dtype=np.float64), np.asarray(classes)
    if steps < 0 or block < 1 or not runs:
        raise ValueError("descent needs at least one run, steps ≥ 0 and block ≥ 1")
    if probes.ndim != 2 or probes.shape[1] != gram.size:
        raise ValueError(f"the probes must have shape (k, {gram.size}), not {probes.shape}")
    check_vector("classes", classes, gram.size)
    names = np.unique(classes)
    if not np.array_equal(names, np.arange(len(names))):
        raise ValueError("the classes must be numbered 0, 1, …, with none empty")
    for run in runs:
        run.check(gram.size)
    return _blocks(gram, runs, index(steps), probes, classes == names[:, None], index(block))


def _blocks(
    gram: Gram, runs: Sequence[Descent], steps: int, probes: Array, members: NDArray[np.bool_], block: int
) -> Iterator[list[Block]]:
    # Numba is slow to import, and describing a run does not need it.
    from vscheck.numerics import kernel
    from vscheck.numerics.products import workspace
    from vscheck.numerics.simd import in_vectors

    fields = np.zeros((len(runs), len(kernel.FIELDS), gram.size))
    settings = np.zeros((len(runs), len(kernel.SETTINGS)))
    for run, field, setting in zip(runs, fields, settings, strict=True):
        field[[kernel.SCALE, kernel.WEIGHT, kernel.SHIFT]] = run.loss.scale, run.loss.weight, run.loss.shift
        setting[[kernel.STEP_SIZE, kernel.LOGISTIC]] = run.step_size, run.loss.logistic
        if run.start:
            field[[kernel.START_MARGINS, kernel.MARGINS]] = run.start.margins
            setting[kernel.START_NORM] = run.start.norm
    state = in_vectors(fields)
    arrays = *workspace(gram, len(runs)), in_vectors(probes), in_vectors(members), settings, state

    by_class = kernel.PROBES + len(probes)
    stint = 1 + WORK_BETWEEN_INTERRUPTS // (len(runs) * gram.size**2)
    for first in range(0, steps + 1, block):
        count = min(block, steps + 1 - first)
        # Rows whose length is a power of two would all compete for one set of the cache.
        records = np.empty((len(runs), by_class + 3 * len(members), count | 8))
        for t in range(0, count, stint):
            kernel.advance(t, min(t + stint, count), *arrays, records)
        yield [
            Block(
                first=first,
                norm=record[kernel.NORM],
                loss=record[kernel.LOSS],
                gradient_norm=record[kernel.GRADIENT_NORM],
                coefficient_sums=record[kernel.PROBES : by_class],
                gradient_sums=record[by_class::3],
                lowest=record[by_class + 1 :: 3],
                highest=record[by_class + 2 :: 3],
                coefficients=alpha.flatten()[: gram.size],
            )
            for record, alpha in zip(records[..., :count], state[:, kernel.COEFFICIENTS], strict=True)
        ]
