"""Gradient descent with a constant step, on the coefficients α of w = w⁰ + Σ αᵢzᵢ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vscheck.numerics.gram import Array, Gram
from vscheck.numerics.loss import Loss, check_vector

__all__ = ["Block", "Descent", "Loss", "Start", "descend"]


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
    """Yield one Block for each run, for consecutive ranges of t that cover 0 … steps."""
    n = gram.size
    starts = [run.start or Start(np.zeros(n), 0.0) for run in runs]
    for run, start in zip(runs, starts, strict=True):
        run.loss.check(n)
        check_vector("starting margins", start.margins, n)
    members = [np.flatnonzero(classes == c) for c in range(classes.max() + 1)]
    alphas = [np.zeros(n) for _ in runs]
    margins = [np.array(start.margins, dtype=float) for start in starts]
    for first in range(0, steps + 1, block):
        count = min(block, steps + 1 - first)
        blocks = []
        for run, start, alpha, margin in zip(runs, starts, alphas, margins, strict=True):
            a, m, p = np.empty((3, count, n))
            g = np.empty((count, n))
            loss = run.loss
            with np.errstate(all="ignore"):
                for t in range(count):
                    a[t], m[t] = alpha, margin
                    x = loss.shift - loss.scale * margin
                    g[t] = loss.scale * loss.weight * (1 / (1 + np.exp(-x)) if loss.logistic else np.exp(x))
                    p[t] = gram @ g[t]
                    alpha += run.step_size * g[t]
                    margin += run.step_size * p[t]
                x = loss.shift - loss.scale * m
                blocks.append(
                    Block(
                        first,
                        np.sqrt(start.norm**2 + (a * (m + start.margins)).sum(1)),
                        (np.logaddexp(0, x) if loss.logistic else np.exp(x)) @ loss.weight,
                        np.sqrt((g * p).sum(1)),
                        probes @ a.T,
                        np.array([g[:, i].sum(1) for i in members]),
                        np.array([g[:, i].min(1) for i in members]),
                        np.array([g[:, i].max(1) for i in members]),
                        a[-1].copy(),
                    )
                )
        yield blocks
