"""Lemma 4: the good event is likely."""

from vscheck import Claim, replace

from .model import mixture
from .notation import C0, L, R_minus, R_plus, c1, delta
from .regime import C1, SHARP_C0, assumption_2, good_event
from .strategies import across_regime

lemma_4 = Claim(
    "lemma-4",
    title="The good event holds with probability 1 − δ",
    source="Lemma 4, eqs. (19a)–(19e)",
    constants={c1: C1, C0: SHARP_C0},
    given=assumption_2,
    fails_with_probability=delta,
    holds=good_event,
    model=mixture,
    evidence=across_regime(),
    controls=[replace(L, 1), replace(R_minus, R_plus)],
    fit=c1,
)
