"""Lemma 5: the data are separable, with a margin of order √(d/n)."""

from sympy import Rational, sqrt

from vscheck import Claim, replace

from .model import mixture
from .notation import C0, best_margin, c2, d, delta, n
from .regime import SHARP_C0, assumption_2
from .strategies import across_regime

C2 = Rational(1, 4)

lemma_5 = Claim(
    "lemma-5",
    title="The data are separable with a large margin",
    source="Lemma 5, eq. (21)",
    constants={c2: C2, C0: SHARP_C0},
    given=assumption_2,
    fails_with_probability=delta,
    holds=best_margin >= c2 * sqrt(d / n),
    model=mixture,
    evidence=across_regime(),
    controls=[replace(n, 1)],
    fit=c2,
)
