"""When is every isotropic Gaussian example a support vector? It takes d of order n log n, not n."""

import numpy as np
from sympy import Abs, log, sqrt

from vscheck import (
    Claim,
    Model,
    Observed,
    Sample,
    grid,
    integers,
    max_margin,
    observable,
    reals,
    replace,
    sample_gram,
)

n, d, repeats = integers("n d repeats")
delta, published = reals("delta published")
share = observable("share")  # Of the data sets drawn, those in which all n examples are on the margin.

# (n, d, share of 400 draws), from Ardeshir, Sanford and Hsu, NeurIPS 2021.
PUBLISHED = [(40, 200, 0.445), (40, 300, 0.8075), (60, 500, 0.8125), (80, 900, 0.945)]


def isotropic(rng: np.random.Generator, n: int, d: int, repeats: int) -> Observed:
    grams = (sample_gram(rng, np.zeros((n, 0)), d)[0] for _ in range(repeats))
    return {"share": np.mean([max_margin(gram, np.ones(n)).support.all() for gram in grams])}


agreement = Claim(
    "support-vectors.published",
    title="The share agrees with the published one, within four standard errors",
    holds=Abs(share - published) <= 4 * sqrt(published * (1 - published) * (1 / repeats + 1 / 400)),
    estimate="the share in 800 draws",
    model=Model(isotropic, [{"n": n, "d": d, "published": p, "repeats": 800} for n, d, p in PUBLISHED]),
    evidence=[Sample(draws=1)],
    controls=[replace(share, share - 0.2)],
)

proliferation = Claim(
    "support-vectors.n-log-n",
    title="With d ≥ 3n log(n/δ), every example is a support vector",
    given=d >= 3 * n * log(n / delta),
    fails_with_probability=delta,
    holds=share >= 1,
    model=Model(isotropic, grid(n=[10, 100], d=[400, 1800, 10**9], delta=0.25, repeats=1)),
    controls=[replace(share, 1 - share)],
)

too_narrow = proliferation.variant(
    "support-vectors.linear", title="False: d ≥ 4n is enough", given=d >= 4 * n, expect="fails"
)
