"""The certificate for all t, against textbook descent and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from sympy import Integer, Rational

from vscheck.numerics.gram import Gram
from vscheck.paper.commands.certificate import certify, gram_bounds
from vscheck.paper.model.data import Dataset, draw, group_labels, group_means
from vscheck.paper.model.settings import brisk, ce, la, named_loss, tiny, vs, vs_favouring_minority, with_run


def instance(d, tuning=vs, seed=0):
    data = draw(np.random.default_rng(seed), group_labels(6, 2), d, group_means(4, 1))
    return data, with_run(tiny(d=d), tuning, brisk)


def largest_ratio(data, point, steps=3000):
    scale, weight, shift = (
        np.where(data.group == 1, float(point[f"{name}_plus"]), float(point[f"{name}_minus"]))
        for name in ("Delta", "omega", "iota")
    )
    gram, margins, largest = data.gram.dense(), np.zeros(len(scale)), 0
    for _ in range(steps):
        gradients = scale * weight * np.exp(shift - scale * margins)
        largest = max(largest, np.max(scale * gradients) / np.min(scale * gradients))
        margins = margins + float(point["eta"]) * gram @ gradients
    return largest


@pytest.mark.parametrize("tuning", [vs, vs_favouring_minority, la, ce])
@pytest.mark.parametrize("d", [10**4, 10**6, 10**18])
def test_a_certified_ratio_bounds_the_run_and_is_close_to_it(d, tuning):
    data, point = instance(d, tuning)
    certificate = certify(data, point)
    assert certificate.certified, certificate.reason
    assert 1 <= certificate.ratio / largest_ratio(data, point) <= 1 + 100 / d**0.5


def test_the_bounds_hold_in_exact_arithmetic():
    data, point = instance(10**17)
    bounds = {name: Fraction(int(value.p), int(value.q)) for name, value in gram_bounds(data, point).items()}
    scale = [Fraction(2, 3) if each == 1 else Fraction(1, 3) for each in data.group]
    for i, row in enumerate(data.gram.excess):
        assert bounds["low"] <= Fraction(data.gram.shift) + Fraction(row[i]) <= bounds["high"]
        assert (
            sum(abs(Fraction(row[k])) * scale[i] / scale[k] for k in range(6) if k != i) <= bounds["spread"]
        )


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda point: {"eta": 40 * point["eta"]}, "step size"),
        (lambda point: named_loss("vs-logistic", point), "exponential"),
        (lambda point: {"start_norm": Rational(1, 1000)}, "start at zero"),
        (lambda point: {"Delta_minus": Rational(1, 10**200)}, "orthogonal"),
    ],
)
def test_outside_the_proofs_hypotheses_nothing_is_certified(change, why):
    data, point = instance(10**6)
    certificate = certify(data, point | change(point))
    assert (certificate.certified, certificate.ratio) == (False, None)
    assert why in certificate.reason


def test_a_ratio_that_runs_away_is_not_certified():
    # The second example is twice the first, so its gradient falls ever further behind.
    data = Dataset(Gram.of([[1, 0], [2, 0]]), group_labels(2, 1), None)
    point = tiny(n=2, n_minus=1, d=2) | {"eta": Integer(1) / 10}
    assert largest_ratio(data, point) > 100
    assert not certify(data, point).certified


def test_the_bounds_cover_the_rounding_of_explicit_rows():
    # Orthogonal but for rounding, so the errors are as large as the entries off the diagonal.
    rows = np.linalg.qr(np.random.default_rng(0).standard_normal((200, 6)))[0].T
    data = Dataset(Gram.of(rows), group_labels(6, 2), None)
    bounds = gram_bounds(data, with_run(tiny(d=200), vs, brisk))
    exact = np.vectorize(Fraction)(rows)
    scale = np.array([Fraction(2, 3) if each == 1 else Fraction(1, 3) for each in data.group])
    for i, row in enumerate(exact @ exact.T):
        assert bounds["low"] <= row[i] <= bounds["high"]
        assert scale[i] * sum(abs(row) / scale) - row[i] <= bounds["spread"] < 1e-10
