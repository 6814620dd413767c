"""Section II-A's extension to sub-Gaussian noise, on explicit data."""

from collections.abc import Callable

import numpy as np
from sympy import Rational, sqrt

from vscheck import Claim, Point, Sample, for_all, replace
from vscheck.numerics.gram import Array, Gram

from ..model.data import GROUPS, Dataset, group_labels, group_means
from ..model.mixture import Mixture
from ..model.notation import C0, L, R_plus, b, c, c1, d, delta, limit_correlation
from ..model.regime import C1, assumption_2, core_dominates, good_event, tuning
from ..model.settings import HALF, Setting, least_n, problem, vs, vs_favouring_majority

Noise = Callable[[np.random.Generator, tuple[int, int]], Array]


class Explicit(Mixture):
    """Independent coordinates of variance 1. Each mean is spread evenly over its half of them."""

    def __init__(self, name: str, noise: Noise) -> None:
        super().__init__(name=name)
        self.noise = noise

    def dataset(self, rng: np.random.Generator, point: Point) -> Dataset:
        group, d = group_labels(int(point["n"]), int(point["n_minus"])), int(point["d"])
        widths = np.array([d // 2, d - d // 2])
        plane = group_means(float(point["R_plus"]), float(point["R_minus"]))
        means = np.repeat(plane / np.sqrt(widths), widths, axis=1)
        z = means[(group == GROUPS[1]).astype(int)] + self.noise(rng, (len(group), d))
        return Dataset(Gram.of(z), group, z @ means.T)


rademacher = Explicit("rademacher", lambda rng, shape: 2.0 * rng.integers(2, size=shape, dtype=bool) - 1)
uniform = Explicit("uniform", lambda rng, shape: rng.uniform(-np.sqrt(3), np.sqrt(3), shape))


def settings(constants: Point) -> list[Setting]:
    C0 = constants["C0"]
    n = least_n(C0, HALF)
    lone, balanced = problem(C0, n, 1, HALF), problem(C0, n, n // 2, HALF, ratio=HALF)
    return [lone | vs_favouring_majority(lone), balanced | vs(balanced)]


extension = Claim(
    "extension.sub-gaussian",
    title="The good event and Theorem 1's margin hold with Rademacher and uniform noise",
    source="Section II-A, extensions",
    note="Explicit data needs a small C₀. The limit is the SVM (14). Lemma 3 is for Gaussian noise, so a "
    "margin m gives the error bound exp(−m²/2) in place of Q(m).",
    constants={c: Rational(1, 10), c1: C1, C0: 16},
    given=[assumption_2, core_dominates, tuning],
    fails_with_probability=delta,
    holds=[good_event, {"margin": for_all(b, limit_correlation(b) >= c * R_plus / sqrt(d))}],
    model=rademacher,
    evidence=[Sample(settings), Sample(settings, model=uniform)],
    controls=[replace(L, Rational(1, 4)), replace(c, 1)],
)
