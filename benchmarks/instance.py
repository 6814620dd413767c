"""`vscheck instance`, lemma checks included, against a Gram-space NumPy loop. One thread each.

Run `python benchmarks/instance.py`. Imports and compilation are not timed; benchmarks/commands.py has those.
Both sides draw the data, check the good event, solve for the limit, and check each step of one VS run.
"""

from timing import best_times, two_groups

# isort: split
import numpy as np
from scipy import linalg, stats

from vscheck.paper.commands.instance import examine_instance

D, R, C1, C0 = 1e20, 2.5e11, 2.1, 2**17


def draw(n):
    rng = np.random.default_rng(0)
    groups, means, share = two_groups(n, R)
    rows = means + rng.standard_normal((n, 2))
    gram = rows @ rows.T + stats.wishart.rvs(D - 2, np.eye(n), random_state=rng)
    projection = rows @ means[[0, -1]].T
    apart = np.abs(gram - means @ means.T)
    np.fill_diagonal(apart, 0)
    noise = np.abs(projection - means @ means[[0, -1]].T)
    assert apart.max() <= 2 * C1 * np.sqrt(D * np.log(2 * n)) and noise.max() <= R / 2
    assert linalg.solve(gram, 1 / share, assume_a="pos").min() > 0
    return gram, projection, np.array([groups == 0, groups == 1], dtype=float).T, share


def lemmas_hold(alpha, margin, gradient, product, projection, member, share, eta):
    """(27), (28), (35), (36), (37), Lemma 11, (9) and the sharp bounds, on rows of consecutive steps."""
    norm, rho = np.sqrt(np.einsum("ti,ti->t", alpha, margin)), alpha @ projection
    weights, sums, scaled = alpha @ member, gradient @ member, gradient * share
    weight, loss = weights.sum(1), gradient @ (1 / share)
    overlap, gain, moved = C1 / np.sqrt(C0), np.diff(rho, axis=0) / (eta * R), sums[:-1]
    ratio = scaled.max(1) / scaled.min(1)
    checks = [
        np.diff(loss) <= -eta / 2 * np.einsum("ti,ti->t", gradient, product)[:-1],
        norm <= C1 * np.sqrt(D) * weight,
        gain >= moved / 2 - overlap * moved[:, ::-1],
        gain <= 1.5 * moved + overlap * moved[:, ::-1],
        ratio <= 3,
        sums.sum(1, keepdims=True) / 800 <= sums / 2 - overlap * sums[:, ::-1],
        rho * (C1 * np.sqrt(D) / R * weight)[:, None]
        >= norm[:, None] * (weights / 2 - overlap * weights[:, ::-1]),
        weights >= 0.081 * weight[:, None],
        rho >= R / np.sqrt(D) / 70 * norm[:, None],
    ]
    return all(check.all() for check in checks)


def numpy_loop(n, steps, chunk):
    """Checks are made `chunk` steps at a time. 1 is the plain loop, and 256 the tuned one."""
    gram, projection, member, share = draw(n)
    eta = np.log(2) / (8 * C1 * D * (share**-2).sum())
    alpha, margin, gradient, product = np.zeros((4, chunk + 2, n))
    rows = list(zip(alpha, alpha[1:], margin, margin[1:], gradient, product, strict=False))
    work, log_start, negated = np.empty(n), -np.log(share), -share
    for first in range(0, steps, chunk):
        for a, next_a, m, next_m, g, p in rows[first > 0 :]:
            np.exp(np.add(np.multiply(negated, m, work), log_start, work), g)
            np.dot(gram, g, p)
            np.add(a, np.multiply(g, eta, work), next_a)
            np.add(m, np.multiply(p, eta, work), next_m)
        history = alpha, margin, gradient, product
        assert lemmas_hold(*(each[:-1] for each in history), projection, member, share, eta)
        for each in history:
            each[:2] = each[-2:]


def ours(n, steps):
    flags = {"n": n, "minority": max(1, n // 10), "d": "1e20", "r_plus": "2.5e11", "r_minus": 0, "delta": 0.5}
    found = examine_instance({flag: str(value) for flag, value in flags.items()}, "vs", str(steps), None, 0)
    assert all(each.ok for each in found.claims)


def compare(n, steps):
    jobs = {
        "vscheck": lambda: ours(n, steps),
        "checks in blocks": lambda: numpy_loop(n, steps, 256),
        "checks each step": lambda: numpy_loop(n, steps, 1),
    }
    times = best_times(jobs, rounds=2)
    ratios = ", ".join(f"{times[name] / times['vscheck']:.1f}× NumPy with {name}" for name in list(jobs)[1:])
    print(f"n = {n}, {steps:,} steps: {times['vscheck']:.2f} s, {ratios}")


if __name__ == "__main__":
    ours(64, 10)
    for size, horizons in {64: (1000, 300_000), 200: (1000, 100_000), 1000: (1000, 20_000)}.items():
        for horizon in horizons:
            compare(size, horizon)
