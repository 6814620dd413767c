"""One step of descent at n = 64 and d = 100,000, against NumPy on the data itself.

Run `python benchmarks/explicit_step.py`. Forming the Gram matrix, once, is part of vscheck's time.
"""

from timing import best_times, two_groups

# isort: split
import numpy as np

from vscheck.numerics.descent import Descent, Loss, descend
from vscheck.numerics.gram import Gram

N, DIMENSION, STEP_SIZE = 64, 100_000, 1e-7
EXPLICIT_STEPS, GRAM_STEPS = 100, 1_000_000


def explicit(rows, loss, steps):
    """Each job returns the norm of the last iterate."""
    w = np.zeros(DIMENSION)
    for _ in range(steps):
        w += (STEP_SIZE * loss.scale * np.exp(loss.shift - loss.scale * (rows @ w))) @ rows
    return np.linalg.norm(w)


def ours(rows, loss, steps, groups):
    for [block] in descend(Gram.of(rows), [Descent(loss, STEP_SIZE)], steps, rows[:, :2].T, groups):
        norm = block.norm[-1]
    return norm


def main():
    groups, means, share = two_groups(N, signal=250)
    rows = np.random.default_rng(0).standard_normal((N, DIMENSION))
    rows[:, :2] += means
    loss = Loss(share, np.ones(N), -2 * np.log(share))
    expected = explicit(rows, loss, EXPLICIT_STEPS)
    np.testing.assert_allclose(ours(rows, loss, EXPLICIT_STEPS, groups), expected, rtol=1e-9)
    times = best_times(
        {
            "explicit": lambda: explicit(rows, loss, EXPLICIT_STEPS),
            "vscheck": lambda: ours(rows, loss, GRAM_STEPS, groups),
        }
    )
    theirs, own = 1e6 * times["explicit"] / EXPLICIT_STEPS, 1e6 * times["vscheck"] / GRAM_STEPS
    print(
        f"µs a step: NumPy {theirs:,.0f}, vscheck {own:.3g} over {GRAM_STEPS:,} steps: {theirs / own:,.0f}×"
    )


if __name__ == "__main__":
    main()
