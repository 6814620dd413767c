"""Section III-F: Theorem 1 from a start in the ball of Remark 1."""

from sympy import Rational

from vscheck import Claim, Point, Sample, at_every_step, eventually, instead

from ..errata.remark_1 import near_zero, started
from ..model.notation import C0, c, c0, delta, t0
from ..model.regime import assumption_2, core_dominates, exponential, sharp_step, tuning, valid_loss
from ..model.settings import HALF, SMALL_C0, Setting, brisk, least_n, problem, vs, vs_favouring_majority
from .logistic import descending, wide_margin


def settings(constants: Point) -> list[Setting]:
    """The start points away from a minority example, and short steps make it last a while."""
    C0, radius = constants["C0"], constants["c0"]
    n, runs = least_n(C0, HALF), []
    for n_minus, tuned in [(1, vs), (1, vs_favouring_majority), (n // 2, vs)]:
        point = problem(C0, n, n_minus, HALF)
        point |= started(radius, point, tuned)
        runs += [point | {"eta": brisk(point) / 100}]
    return runs


extension = Claim(
    "extension.initialization",
    title="Theorem 1's margin is reached from a start within c₀/√d of zero",
    source="Section III-F, initialization, and Remark 1",
    note="By Lemma 3 the margin gives (4). It is read from the run of descent itself.",
    constants={c: Rational(1, 10), c0: 1, C0: SMALL_C0},
    given=[assumption_2, core_dominates, valid_loss, exponential, near_zero, tuning, sharp_step],
    fails_with_probability=delta,
    holds=eventually(t0, wide_margin),
    model=descending,
    evidence=[Sample(settings, steps=128)],
    controls=[instead("the margin from the first step", at_every_step(wide_margin, since=1))],
)
