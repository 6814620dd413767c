"""The log-time flow against an ODE solver at first, and against the max-margin solution in the end."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import expit

from vscheck.numerics.flow import Stalled, approach
from vscheck.numerics.gram import Gram, sample_gram
from vscheck.numerics.loss import Loss
from vscheck.numerics.svm import max_margin


def instance(n, d, signal, small, logistic):
    minority = np.arange(n) < 3
    means = np.sqrt(signal / 2) * np.column_stack([np.ones(n), np.where(minority, -1, 1)])
    scale = np.where(minority, small, 1.0)
    loss = Loss(scale, np.full(n, 0.5), -2 * np.log(scale), logistic)
    return sample_gram(np.random.default_rng(n), means, d)[0], loss


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize("small", [1.0, 1 / 200])
@pytest.mark.parametrize(("d", "signal"), [(1e24, 1e15), (1e9, 1e4), (300, 30), (25, 30)])
def test_the_direction_tends_to_the_max_margin_one(d, signal, small, logistic):
    gram, loss = instance(80, d, signal, small, logistic)
    separator = max_margin(gram, loss.scale)
    assert separator.support.all() == (d > 1e6)
    log_times, path = approach(gram, loss)
    assert np.all(np.diff(log_times) > 0)
    assert log_times[-1] > 0.99e6
    margins = gram @ path[-1]
    limit = separator.margins / separator.norm
    np.testing.assert_allclose(margins / np.sqrt(margins @ path[-1]), limit, rtol=1e-4)


@pytest.mark.parametrize("logistic", [False, True])
def test_the_path_is_the_gradient_flow(logistic):
    gram, loss = instance(12, 40, 9, 0.3, logistic)

    def gradient(_, alpha):
        x = loss.shift - loss.scale * (gram @ alpha)
        return loss.scale * loss.weight * (expit(x) if logistic else np.exp(x))

    log_times, path = approach(gram, loss, horizon=12, pace=0.01)
    times = np.exp(log_times)
    exact = solve_ivp(gradient, (0, times[-1]), np.zeros(12), t_eval=times, rtol=1e-9, atol=1e-14).y.T
    np.testing.assert_allclose(path, exact, rtol=2e-3)


@pytest.mark.parametrize("logistic", [False, True])
def test_inseparable_data_has_no_limit(logistic):
    with pytest.raises(Stalled, match="cannot be separated"):
        approach(*instance(60, 4, 0.1, 0.5, logistic))


def test_a_zero_example_has_no_limit():
    with pytest.raises(Stalled, match="zero"):
        approach(Gram.of([[1.0], [0.0]]), Loss(np.ones(2), np.ones(2), np.zeros(2)))
