"""Eq. (13): in the limit, all examples have the same scaled margin."""

from sympy import Eq

from vscheck import Claim, Sample, for_all, instead

from ..model.mixture import FLOW, followed
from ..model.notation import C0, Delta, c1, group, i, j, limit_margin
from ..model.regime import C1, PAPER_C0
from ..model.settings import WINDOW, runs, small_corners
from .lemma_9 import tuned_descent

eq_13 = Claim(
    "eq-13",
    title="All scaled margins become equal",
    source="Section III-E, eq. (13)",
    constants={c1: C1, C0: PAPER_C0},
    given=tuned_descent,
    holds=for_all(i, j, Eq(Delta(group(i)) * limit_margin(i), Delta(group(j)) * limit_margin(j))),
    estimate=FLOW,
    tolerance=1e-6,
    model=followed,
    evidence=[Sample(runs(small_corners, WINDOW), draws=3)],
    controls=[instead("equal margins without Δ", for_all(i, j, Eq(limit_margin(i), limit_margin(j))))],
)
