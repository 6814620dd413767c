"""The cost-sensitive SVM against cvxpy and SciPy's nnls, all starting from the Gram matrix.

Run `python benchmarks/svm.py [N...]` with the `benchmarks` extra.
"""

import sys

from timing import best_times, two_groups

# isort: split
import cvxpy as cp
import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.optimize import nnls

from vscheck.numerics.gram import sample_gram
from vscheck.numerics.svm import max_margin


def with_cvxpy(matrix, targets, solver, **options):
    """The dual, scaled to unit size. Each job returns the margins."""
    unit = matrix / matrix.diagonal().mean()
    alpha = cp.Variable(len(targets), nonneg=True)
    objective = cp.quad_form(alpha, unit, assume_PSD=True) / 2 - targets @ alpha
    cp.Problem(cp.Minimize(objective)).solve(solver=solver, **options)
    return unit @ alpha.value


def with_nnls(matrix, targets):
    """With G = RᵀR, the dual is to minimise ‖Rα − R⁻ᵀb‖ over α ≥ 0."""
    factor = cholesky(matrix, check_finite=False)
    return matrix @ nnls(factor, solve_triangular(factor, targets, trans="T", check_finite=False))[0]


def with_nnls_singular(matrix, targets):
    """Lawson and Hanson's least-distance reduction, on a pivoted factor."""
    unit = matrix / matrix.diagonal().mean()
    factor, order, rank, _ = lapack.dpstrf(unit)
    system = np.vstack([np.triu(factor[:rank])[:, np.argsort(order)], targets])
    weights = nnls(system, np.append(np.zeros(rank), 1))[0]
    return unit @ weights / (1 - targets @ weights)


def compare(n, dimension, signal):
    _, means, scale = two_groups(n, signal)
    gram, _ = sample_gram(np.random.default_rng(n), means, dimension)
    problem = gram.dense(), 1 / scale
    jobs = {
        "vscheck": lambda: max_margin(gram, scale).margins,
        "nnls": lambda: (with_nnls if dimension >= n else with_nnls_singular)(*problem),
        "OSQP": lambda: with_cvxpy(*problem, cp.OSQP, polish=False),
        "Clarabel": lambda: with_cvxpy(*problem, cp.CLARABEL),
    }
    separator = max_margin(gram, scale)
    for job in jobs.values():
        np.testing.assert_allclose(job(), separator.margins, rtol=1e-2)
    times = best_times(jobs, rounds=7 if n < 500 else 2)
    own, cvxpy = times["vscheck"], min(times["OSQP"], times["Clarabel"])
    print(
        f"n = {n}, d = {dimension:g}, {separator.support.mean():.0%} on the margin: {1e3 * own:.3g} ms, "
        f"{cvxpy / own:.1f}× cvxpy's faster solver, {times['nnls'] / own:.1f}× nnls"
    )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (200, 1000)):
        for dimension, signal in (1e9, 1e4), (50 * size, 25), (5 * size, 25), (size // 2, 9):
            compare(size, dimension, signal)
