"""A Figure 2 sweep to d = 1e5 against explicit data with cvxpy and scikit-learn; and its cost at d = 1e18.

Run `python benchmarks/sweep.py` with the `benchmarks` extra. One thread each; imports are not timed.
"""

import tempfile
from pathlib import Path

from timing import best_times

# isort: split
import cvxpy
import numpy as np
from scipy.stats import norm
from sklearn.svm import LinearSVC

from vscheck.paper.commands.sweep import sweep

N, MINORITY, DIMENSIONS, TRIALS = 200, 4, (10**3, 10**4, 10**5), 30
SIGNS = np.repeat([1, -1], [N - MINORITY, MINORITY])


def with_cvxpy(z, scales):
    """The dual problem, on a Gram matrix that the two losses share."""
    gram = z @ z.T / z.shape[1]
    for scale in scales:
        dual = cvxpy.Variable(N, nonneg=True)
        cvxpy.Problem(
            cvxpy.Minimize(cvxpy.quad_form(dual, cvxpy.psd_wrap(gram)) / 2 - dual @ (1 / scale))
        ).solve(polishing=False)
        yield dual.value @ z


def with_scikit_learn(z, scales):
    for scale in scales:
        machine = LinearSVC(loss="hinge", C=1e6, fit_intercept=False, max_iter=10_000)
        yield machine.fit((SIGNS * scale)[:, None] * z, SIGNS).coef_[0]


def explicit(solver):
    rng, errors = np.random.default_rng(0), np.zeros((len(DIMENSIONS), 2))
    scales = np.where(SIGNS == 1, N - MINORITY, MINORITY) / N, np.ones(N)
    for row, d in zip(errors, DIMENSIONS, strict=True):
        means = np.sqrt(d**0.6 / 8) * np.array([[1, 1], [1, -1]])
        for _ in range(TRIALS):
            z = rng.standard_normal((N, d))
            z[:, :2] += means[(SIGNS == -1).astype(int)]
            row += [norm.sf((means @ w[:2]).min() / np.linalg.norm(w)) / TRIALS for w in solver(z, scales)]
    return errors.ravel()


def ours(dimensions, trials=TRIALS):
    flags = {
        "n": N,
        "minority": MINORITY,
        "d": ",".join(map(str, dimensions)),
        "r_plus": "d^0.6/4",
        "r_minus": 0,
        "delta": 0.5,
    }
    with tempfile.TemporaryDirectory() as out:
        rows = sweep(
            {flag: str(value) for flag, value in flags.items()}, "vs,la", trials, 0, Path(out), jobs=1
        )
    return np.array([row["worst_group_error"] for row in rows])


if __name__ == "__main__":
    errors = ours(DIMENSIONS)
    mine = best_times({"vscheck": lambda: ours(DIMENSIONS)})["vscheck"]
    print(f"vscheck, {TRIALS} draws at each d: {mine:.3f} s")
    for solver in (with_cvxpy, with_scikit_learn):
        taken = best_times(
            {"": lambda solver=solver: np.testing.assert_allclose(explicit(solver), errors, atol=0.03)}, 1
        )[""]
        print(
            f"explicit data {solver.__name__.replace('_', ' ')}: {taken:.1f} s, {taken / mine:.0f}× as long"
        )
    times = best_times({f"1e{k}": lambda k=k: ours([10**k], 300) for k in (6, 12, 18)})
    print("300 draws at d =", ", ".join(f"{d}: {taken:.3f} s" for d, taken in times.items()))
