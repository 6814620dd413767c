"""Facts 1 and 2: the textbook tail bounds."""

import numpy as np
from sympy import Abs, exp, sqrt

from vscheck import Claim, Model, Observed, Sample, grid, observable, reals, replace

from .notation import d

sigma, level = reals("sigma level")
gaussian = observable("gaussian", shown="G")
gaussian_norm = observable("gaussian_norm", shown="‖g‖")


def one_gaussian(rng: np.random.Generator, sigma: float) -> Observed:
    return {"gaussian": sigma * rng.standard_normal()}


def gaussian_vector(rng: np.random.Generator, d: int) -> Observed:
    return {"gaussian_norm": np.linalg.norm(rng.standard_normal(d))}


fact_1 = Claim(
    "fact-1",
    title="The Gaussian tail",
    source="Fact 1",
    cited="Vershynin, High-Dimensional Probability (2018), as the paper cites it",
    given=[sigma > 0, level > 0],
    fails_with_probability=2 * exp(-(level**2) / (2 * sigma**2)),
    holds=Abs(gaussian) < level,
    model=Model(one_gaussian, [{"sigma": 1, "level": 2}, {"sigma": 10, "level": 25}]),
    evidence=[Sample(draws=400)],
    controls=[replace(level, level / 4)],
)

fact_2 = Claim(
    "fact-2",
    title="The norm of a Gaussian vector",
    source="Fact 2, with c = 1",
    cited="Vershynin, High-Dimensional Probability (2018), as the paper cites it",
    given=[d >= 1, level > 0],
    fails_with_probability=2 * exp(-(level**2) / 2),
    holds=Abs(gaussian_norm - sqrt(d)) <= level,
    model=Model(gaussian_vector, grid(d=[1, 10, 1000], level=2)),
    evidence=[Sample(draws=200)],
    controls=[replace(level, level / 8)],
)
