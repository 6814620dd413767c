"""Long blocks of a run go through a compiled program. It must find what NumPy and the interpreter find."""

import math

import numpy as np
import pytest
from sympy import Abs, Eq, Max, Ne, Piecewise, Rational, sqrt

from vscheck import (
    Instance,
    at_every_step,
    eventually,
    examples,
    for_all,
    milestone,
    observable,
    one_of,
    reals,
    t,
    total,
)
from vscheck.evidence.evaluation import measure
from vscheck.evidence.evaluation.close_calls import State
from vscheck.evidence.evaluation.fit import Fit
from vscheck.evidence.evaluation.monitor import Monitor, follow_all
from vscheck.evidence.evaluation.parameters import Parameters

BLOCK, STEPS = measure.LONG + 37, 3 * (measure.LONG + 37)
LATE = 2 * BLOCK + 1234
(c,) = reals("c")
i, j = examples("i j", 3)
b, s = one_of("b", 1, -1), milestone("s")
x, y, u, size = observable("x", t), observable("y", t, b), observable("u", i, t), observable("size", i)
SIZES = np.array([1.0, 2.0, 3.0])


def series():
    """All between 1 and 2, and ever nearer to those ends."""
    rng, reach = np.random.default_rng(0), np.linspace(0.1, 0.5, STEPS)
    shapes = {"x": (STEPS,), "y": (2, STEPS), "u": (3, STEPS)}
    return {name: 1.5 + reach * rng.uniform(-1, 1, shape) for name, shape in shapes.items()}


def followed(formula, run, **options):
    starts = range(0, STEPS, BLOCK)
    blocks = [{name: values[..., k : k + BLOCK] for name, values in run.items()} for k in starts]
    monitor = Monitor(formula, Parameters({"c": Rational(5, 2)}), **options)
    follow_all([Instance({"size": SIZES}, blocks)], [[monitor]], [STEPS - 1])
    return monitor


@pytest.fixture
def scans(monkeypatch):
    """Whether the program settled each block that it was offered."""
    settled, scanned = [], measure.Measure._scanned

    def noting(*arguments):
        settled.append((outcome := scanned(*arguments)) is not None)
        return outcome

    monkeypatch.setattr(measure.Measure, "_scanned", noting)
    return settled


AGAINST_NUMPY = [
    (at_every_step(x(t + 1) <= c * x(t)), lambda x, y, u: (x[1:], 2.5 * x[:-1])),
    (at_every_step(x(t - 1) ** 2 < 5 * x(t), since=1), lambda x, y, u: (x[:-1] ** 2, 5 * x[1:])),
    (
        at_every_step(x(t) - 1 / (t + 1) <= c * x(0)),
        lambda x, y, u: (x - 1 / np.arange(1, STEPS + 1), 2.5 * x[0]),
    ),
    (at_every_step(Abs(x(t) - 1.5) <= sqrt(x(t))), lambda x, y, u: (abs(x - 1.5), np.sqrt(x))),
    (
        for_all(t, b, y(t, b) / y(t, -b) <= c + b / 4),
        lambda x, y, u: (y / y[::-1], np.array([[2.75], [2.25]])),
    ),
    (
        for_all(t, i, j, u(i, t) <= (c + size(i)) * u(j, t), where=Ne(i, j)),
        lambda x, y, u: (u[[0, 0, 1, 1, 2, 2]], (2.5 + SIZES.repeat(2)[:, None]) * u[[1, 2, 0, 2, 0, 1]]),
    ),
    (
        for_all(t, 1 + x(t) <= c * y(t, 1), where=(y(t, 1) > 1.4) & (t <= LATE)),
        lambda x, y, u: (1 + x[(k := np.flatnonzero(y[0, : LATE + 1] > 1.4))], 2.5 * y[0, k]),
    ),
]


@pytest.mark.parametrize(("formula", "sides"), AGAINST_NUMPY)
def test_the_least_slack_is_the_one_that_numpy_finds(formula, sides, scans):
    run = series()
    left, right = np.broadcast_arrays(*sides(**run))
    slacks = (right - left) / np.maximum(abs(left), abs(right))
    outcome = followed(formula, run).outcome
    assert scans == [False, True, True]
    assert outcome.state is State.HOLDS
    expected = [each.flat[slacks.argmin()] for each in (slacks, left, right)]
    assert [outcome.slack, outcome.value, outcome.bound] == pytest.approx(expected, rel=1e-12)


FORMULAS = [
    *(formula for formula, _ in AGAINST_NUMPY),
    for_all(s, t, b, x(t + 1) - x(s) <= y(t, b) + y(s, -b), where=t >= s),
    eventually(s, x(t) <= c * x(s)),
    for_all(t, b, x(t) <= Piecewise((c, Eq(b, 1)), (3, True)) * y(t, b)),
    at_every_step(x(t) >= 0),
    at_every_step(Ne(x(t), 3)),
    at_every_step(1 / x(t) ** 2 <= c),
    # No program can do these.
    at_every_step(x(t) <= total(i, u(i, t))),
    at_every_step(Max(x(t), y(t, 1)) <= c),
    at_every_step(Piecewise((x(t), x(t) > 1.5), (1, True)) <= c),
]


@pytest.mark.parametrize("planted", [None, 3.0, 100.0, -100.0, 0.0, 1e-200, 1e200, math.inf, math.nan])
@pytest.mark.parametrize("formula", FORMULAS)
def test_the_interpreter_finds_the_same(formula, planted, monkeypatch):
    run = series()
    for values in run.values() if planted is not None else ():
        values.flat[LATE] = planted
    found = followed(formula, run)
    monkeypatch.setattr(measure, "LONG", math.inf)
    expected = followed(formula, run)
    assert str(found.error) == str(expected.error)
    for ours, theirs in ((found.outcome, expected.outcome), (found.closest, expected.closest)):
        assert (ours.state, ours.at, ours.start) == (theirs.state, theirs.at, theirs.start)
        sides = [theirs.slack, theirs.value, theirs.bound]
        assert [ours.slack, ours.value, ours.bound] == pytest.approx(sides, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize("step", [BLOCK - 1, BLOCK, 2 * BLOCK - 2, 2 * BLOCK - 1, 2 * BLOCK, STEPS - 1])
def test_a_violation_at_the_edge_of_a_block_is_found(step):
    run = series()
    run["x"][step] = 10
    outcome = followed(at_every_step(x(t + 1) <= c * x(t)), run).outcome
    assert (outcome.state, outcome.at) == (State.VIOLATED, {t: step - 1})


def test_an_underflow_that_hides_a_violation_is_left_to_balls():
    run = series()
    run["x"][LATE], run["y"][:, LATE], run["u"][:, LATE] = 1e300, 1e300, 1e-200
    formula = at_every_step(1 + x(t) * y(t, 1) * u(0, t) * u(1, t) <= 100)
    assert followed(formula, run).outcome.state is State.VIOLATED


def test_a_constant_is_fitted_on_every_block():
    run, fit = series(), Fit("c")
    followed(at_every_step(x(t + 1) <= c * x(t)), run, fit=fit)
    assert fit.value == pytest.approx(np.max(run["x"][1:] / run["x"][:-1]), rel=1e-8)
