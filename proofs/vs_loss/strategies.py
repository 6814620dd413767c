"""Hypothesis strategies that construct parameters inside Assumption 2, and the evidence built on them.

Filtering would find no admissible point, so each strategy draws how far a parameter is from its bound.
Shrinking then leads to few examples, one minority example, and every condition tight.
"""

from collections.abc import Callable
from functools import cache

from hypothesis import strategies as st
from sympy import Expr, Rational

from vscheck import Point, Sample, Search, exact

from .model.settings import (
    HALF,
    WINDOW,
    Setting,
    Tuning,
    cautious,
    corners,
    least_n,
    problem,
    runs,
    small_corners,
    vs,
    with_run,
)


@st.composite
def problems(draw: st.DrawFn, C0: Expr | int, with_A: bool = True) -> Setting:
    """n, n₋, d, R₊, R₋ ≥ 0 and δ that meet Assumption 2 with this constant; without (A), 7 ≤ n ≤ 64."""
    delta = HALF if with_A else Rational(1, draw(st.integers(2, 1000)))
    n = least_n(exact(C0), delta) + draw(st.integers(0, 20)) if with_A else draw(st.integers(7, 64))
    return problem(
        exact(C0),
        n,
        draw(st.integers(1, n // 2)),
        delta,
        ratio=Rational(draw(st.integers(0, 8)), 8),
        stronger=10 ** draw(st.integers(0, 4)),
        wider=10 ** draw(st.integers(0, 4)),
    )


def window_tunings() -> st.SearchStrategy[Tuning]:
    """Tunings that meet (5)."""
    factors = st.sampled_from([1, HALF, 2, Rational(3, 4), Rational(3, 2)])
    return st.builds(lambda majority, minority: lambda point: vs(point, majority, minority), factors, factors)


@cache
def trainings(
    C0: Expr | int,
    with_A: bool = True,
    tunings: tuple[Tuning, ...] = (),
    step: Callable[[Point], Expr] = cautious,
) -> st.SearchStrategy[Setting]:
    """A problem with a loss and a step size. The loss is one of `tunings` or, without any, within (5)."""
    losses = st.sampled_from(tunings) if tunings else window_tunings()
    return st.builds(with_run, problems(C0, with_A), losses, st.just(step))


def across_regime(
    tunings: tuple[Tuning, ...] = (vs,), step: Callable[[Point], Expr] = cautious, *, with_A: bool = True
) -> tuple[Sample, Search]:
    """The usual evidence: draws at the regime's corners and a search of its inside, at the claim's C₀."""
    return (
        Sample(runs(corners if with_A else small_corners, tunings, step)),
        Search(
            lambda constants: trainings(constants["C0"], with_A, () if tunings == WINDOW else tunings, step)
        ),
    )
