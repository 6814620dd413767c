"""What the benchmarks share. Import it before NumPy or JAX, which it confines to one thread."""

import os
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", NPROC="1")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"


def best_times(jobs, rounds=5):
    """The least processor time of each named job, in seconds. Jobs take turns, so all meet the same load."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            times[name].append(time.process_time() - start)
    return {name: min(taken) for name, taken in times.items()}


def two_groups(n, signal):
    """A minority of one in ten: each example's group (1 for the minority), its mean and its group's share."""
    import numpy as np

    groups = (np.arange(n) >= n - max(1, n // 10)).astype(int)
    means = np.sqrt(signal / 2) * np.column_stack([np.ones(n), 1 - 2 * groups])
    return groups, means, np.bincount(groups)[groups] / n
