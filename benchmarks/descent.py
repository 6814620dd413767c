"""Descent with its observables, four losses an instance, against Gram-space NumPy and jitted JAX.

Run `python benchmarks/descent.py [N...]` with the `benchmarks` extra. Compilation is not timed.
vscheck makes more passes over the Gram matrix when d is near n: set DIMENSION=2000 to see that case.
"""

import os
import sys

from timing import best_times, two_groups

# isort: split
import jax
import jax.numpy as jnp
import numpy as np

from vscheck.numerics.descent import Descent, Loss, descend
from vscheck.numerics.gram import sample_gram

jax.config.update("jax_enable_x64", True)

DIMENSION = float(os.environ.get("DIMENSION", 1e9))
STEP_SIZE = 0.01 / DIMENSION
EXPONENTIAL = 2  # the first two losses are exponential, and the other two logistic


def ours(gram, runs, steps, probes, groups):
    """Each job returns the observables of its last step, a row for each run."""
    *_, blocks = descend(gram, runs, steps, probes, groups)
    rows = [
        (b.norm, b.loss, b.gradient_norm, *b.coefficient_sums, *b.gradient_sums, *b.lowest, *b.highest)
        for b in blocks
    ]
    return np.array([[series[-1] for series in row] for row in rows])


def observables(xp, alpha, margin, gradient, product, powers, probes, split):
    """For arrays whose last two axes are run and example. `powers` is exp(ι − Δm)."""
    losses = [powers[..., :EXPONENTIAL, :].sum(-1), xp.log1p(powers[..., EXPONENTIAL:, :]).sum(-1)]
    parts = gradient[..., :split], gradient[..., split:]
    return xp.stack(
        [
            xp.sqrt(xp.einsum("...i,...i", alpha, margin)),
            xp.concatenate(losses, axis=-1),
            xp.sqrt(xp.einsum("...i,...i", gradient, product)),
            *xp.moveaxis(alpha @ probes.T, -1, 0),
            *(reduce(part, axis=-1) for reduce in (xp.sum, xp.min, xp.max) for part in parts),
        ],
        axis=-1,
    )


def with_numpy(matrix, scale, shift, steps, probes, split, multiply):
    """All runs at once, with no allocation in the loop, and the observables taken 64 steps at a time."""
    chunk = 64
    alpha, margin, gradient, product, powers = np.zeros((5, chunk + 1, *scale.shape))
    logistic = (np.arange(len(scale)) >= EXPONENTIAL)[:, None] * np.ones(scale.shape)
    work = np.empty(scale.shape)
    rows = list(zip(alpha, alpha[1:], margin, margin[1:], gradient, product, powers, strict=False))
    for first in range(0, steps + 1, chunk):
        count = min(chunk, steps + 1 - first)
        for a, next_a, m, next_m, g, p, e in rows[:count]:
            np.exp(np.subtract(shift, np.multiply(scale, m, work), work), e)
            np.add(np.multiply(logistic, e, work), 1.0, work)
            np.multiply(np.divide(e, work, g), scale, g)
            multiply(g, matrix, p)
            np.add(a, np.multiply(g, STEP_SIZE, work), next_a)
            np.add(m, np.multiply(p, STEP_SIZE, work), next_m)
        history = (series[:count] for series in (alpha, margin, gradient, product, powers))
        seen = observables(np, *history, probes, split)
        alpha[0], margin[0] = alpha[count], margin[count]
    return seen[-1]


def row_by_row(gradients, matrix, out):
    for gradient, product in zip(gradients, out, strict=True):
        np.dot(matrix, gradient, product)


def in_panels(gradients, matrix, out):
    """Products small enough for OpenBLAS to skip its copy of the matrix."""
    for first in range(0, len(matrix), 48):
        out[:, first : first + 48] = gradients @ matrix[first : first + 48].T


def with_jax(matrix, scale, shift, steps, probes, split, multiply):
    """One jitted scan over all runs. Returns the job."""
    logistic = (np.arange(len(scale)) >= EXPONENTIAL)[:, None]

    @jax.jit
    def scan(matrix, scale, shift, probes):
        def step(state, _):
            alpha, margin = state
            powers = jnp.exp(shift - scale * margin)
            gradient = scale * powers / (1 + logistic * powers)
            product = multiply(gradient, matrix)
            seen = observables(jnp, alpha, margin, gradient, product, powers, probes, split)
            return (alpha + STEP_SIZE * gradient, margin + STEP_SIZE * product), seen

        return jax.lax.scan(step, (jnp.zeros(scale.shape),) * 2, length=steps + 1)[1]

    arrays = [jnp.asarray(array) for array in (matrix, scale, shift, probes)]
    return lambda: np.asarray(scan(*arrays))[-1]


def compare(n):
    groups, means, share = two_groups(n, signal=min(1e4, DIMENSION / n))
    gram, noise = sample_gram(np.random.default_rng(n), means, DIMENSION)
    probes, ones = (means + noise).T, np.ones(n)
    scale, shift = np.array([share, ones] * 2), np.array([-2 * np.log(share), -np.log(share)] * 2)
    runs = [Descent(Loss(scale[r], ones, shift[r], r >= EXPONENTIAL), STEP_SIZE) for r in range(4)]
    steps = max(500, int(1e8 / (n * n + 8000)))
    problem = gram.dense(), scale, shift, steps, probes, n - groups.sum()
    jobs = {
        "vscheck": lambda: ours(gram, runs, steps, probes, groups),
        "NumPy gemm": lambda: with_numpy(*problem, np.dot),
        "NumPy gemv": lambda: with_numpy(*problem, row_by_row),
        "NumPy panels": lambda: with_numpy(*problem, in_panels),
        "JAX g·G": with_jax(*problem, jnp.matmul),
        "JAX G·g": with_jax(*problem, lambda gradients, matrix: (matrix @ gradients.T).T),
    }
    answers = [job() for job in jobs.values()]
    for answer in answers[1:]:
        np.testing.assert_allclose(answer, answers[0], rtol=1e-9)
    times = {name: 1e6 * seconds / steps for name, seconds in best_times(jobs).items()}
    shown = ", ".join(f"{name} {time:.3g}" for name, time in times.items())
    own = times.pop("vscheck")
    print(f"n = {n}: {min(times.values()) / own:.1f}× the fastest. µs a step of four runs: {shown}")


if __name__ == "__main__":
    for size in sys.argv[1:] or (16, 64, 200, 1000):
        compare(int(size))
