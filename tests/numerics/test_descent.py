"""Descent on the Gram matrix against textbook gradient descent on the data itself."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from vscheck.numerics.descent import Descent, Loss, Start, descend
from vscheck.numerics.gram import Gram

SERIES = "norm", "loss", "gradient_norm", "coefficient_sums", "gradient_sums", "lowest", "highest"


def mixture(n, d, signal=9.0):
    """Rows, their classes (interleaved), and the two class means."""
    classes = (np.arange(n) % 5 == 1).astype(int)
    means = np.zeros((2, d))
    means[:, :2] = np.sqrt(signal / 2) * np.array([[1, 1], [1, -1]])
    return means[classes] + np.random.default_rng([n, d]).standard_normal((n, d)), classes, means


def tuned(name, classes, logistic=False):
    share, ones = np.bincount(classes)[classes] / len(classes), np.ones(len(classes))
    return {
        "vs": Loss(share, ones, -2 * np.log(share), logistic),
        "la": Loss(ones, ones, -np.log(share), logistic),
        "plain": Loss(ones, ones, 0 * ones, logistic),
        "weighted": Loss(ones, 1 / share, 0 * ones, logistic),
    }[name]


def textbook(rows, loss, step_size, steps, w, directions, classes):
    seen = {name: [] for name in SERIES}
    origin = w
    for _ in range(steps + 1):
        x = loss.shift - loss.scale * (rows @ w)
        slopes = loss.weight * loss.scale * (expit(x) if loss.logistic else np.exp(x))
        gradient = slopes @ rows
        parts = slopes[classes == 0], slopes[classes == 1]
        seen["norm"].append(np.linalg.norm(w))
        seen["loss"].append(loss.weight @ (np.logaddexp(0, x) if loss.logistic else np.exp(x)))
        seen["gradient_norm"].append(np.linalg.norm(gradient))
        seen["coefficient_sums"].append(directions @ (w - origin))
        seen["gradient_sums"].append([part.sum() for part in parts])
        seen["lowest"].append([part.min() for part in parts])
        seen["highest"].append([part.max() for part in parts])
        last, w = w, w + step_size * gradient
    return {name: np.transpose(values) for name, values in seen.items()}, last


def joined(*arguments, run=0, **options):
    blocks = [each[run] for each in descend(*arguments, **options)]
    series = {name: np.concatenate([getattr(block, name) for block in blocks], axis=-1) for name in SERIES}
    return series, blocks[-1].coefficients


def assert_textbook(n, d, name, logistic, rate, steps, start_size=0.0):
    rows, classes, means = mixture(n, d)
    loss, step_size = tuned(name, classes, logistic), rate / np.linalg.norm(rows, 2) ** 2
    w = start_size * np.random.default_rng(1).standard_normal(d) / np.sqrt(d)
    run = Descent(loss, step_size, Start(rows @ w, np.linalg.norm(w)) if start_size else None)
    ours, alpha = joined(Gram.of(rows), [run], steps, means @ rows.T, classes)
    expected, last = textbook(rows, loss, step_size, steps, w, means, classes)
    for series in SERIES:
        np.testing.assert_allclose(ours[series], expected[series], rtol=1e-9, atol=1e-300, err_msg=series)
    assert np.linalg.norm(w + alpha @ rows - last) <= 1e-9 * np.linalg.norm(last)


@pytest.mark.parametrize("start_size", [0.0, 0.7])
@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize("name", ["vs", "la", "plain", "weighted"])
@pytest.mark.parametrize("n", [13, 101])  # with a pass over G at every step, and with few
def test_equals_textbook_descent(n, name, logistic, start_size):
    assert_textbook(n, 600, name, logistic, rate=0.1, steps=300, start_size=start_size)


@pytest.mark.parametrize(("n", "d"), [(2, 5), (8, 40), (17, 40), (88, 60), (89, 60), (96, 300), (250, 90)])
def test_any_shape_and_rank(n, d):
    assert_textbook(n, d, "vs", False, rate=0.2, steps=500)


@pytest.mark.parametrize(("n", "logistic"), [(10, False), (96, False), (96, True)])
def test_no_drift_over_a_long_horizon(n, logistic):
    assert_textbook(n, 150, "vs", logistic, rate=0.2, steps=30_000)


@pytest.mark.parametrize("rate", [1e-14, 1e-6, 30.0, 600.0])
@pytest.mark.parametrize("n", [12, 100])
def test_any_step_size(n, rate):
    assert_textbook(n, 2000, "plain", True, rate, steps=200)


def test_a_huge_gradient_does_not_blur_the_others():
    """Two blocks of examples that share no coordinate, with gradients 10¹⁷ apart."""
    rows, classes, means = mixture(100, 400)
    rows[classes == 0, 200:] = rows[classes == 1, :200] = 0
    loss = replace(tuned("plain", classes), shift=-40.0 * classes)
    ours, alpha = joined(Gram.of(rows), [Descent(loss, 1e-4)], 500, means @ rows.T, classes)
    expected, last = textbook(rows, loss, 1e-4, 500, np.zeros(400), means, classes)
    np.testing.assert_allclose(ours["lowest"], expected["lowest"], rtol=1e-11)
    assert np.linalg.norm((alpha @ rows - last)[200:]) <= 1e-11 * np.linalg.norm(last[200:])


def test_the_shift_is_part_of_the_matrix():
    rows, classes, means = mixture(21, 300)
    whole = Gram.of(rows)
    split = Gram(300.0, whole.excess - 300 * np.eye(21))
    runs = [Descent(tuned("vs", classes), 1e-4)]
    one, other = (joined(gram, runs, 50, means @ rows.T, classes)[1] for gram in (whole, split))
    np.testing.assert_allclose(one, other, rtol=1e-12)


@pytest.mark.parametrize("logistic", [False, True])
def test_losses_are_accurate_over_the_whole_range(logistic):
    x = np.concatenate([np.linspace(-760, 720, 300), np.random.default_rng(0).normal(0, 3, 300)])
    one = np.ones(1)
    runs = [Descent(Loss(one, one, value * one, logistic), 0.0) for value in x]
    [blocks] = descend(Gram.of([[1.0]]), runs, 0, np.empty((0, 1)), np.zeros(1, int))
    with np.errstate(over="ignore"):
        value = np.logaddexp(0, x) if logistic else np.exp(x)
    slope = np.exp(-np.logaddexp(0, -x)) if logistic else value
    np.testing.assert_allclose([b.loss[0] for b in blocks], value, rtol=1e-15, atol=2e-323)
    np.testing.assert_allclose([b.highest[0, 0] for b in blocks], slope, rtol=3e-15, atol=2e-323)


@pytest.mark.parametrize("n", [16, 21, 100])
def test_overflow_shows_and_stays_in_its_run(n):
    rows, classes, means = mixture(n, 4, signal=0.1)
    runs = [Descent(tuned("plain", classes), step_size) for step_size in (1e4, 1e-3)]
    [(wild, tame)] = descend(Gram.of(rows), runs, 10, means @ rows.T, classes)
    assert wild.loss[1] == np.inf
    for name in SERIES:
        assert not np.isfinite(getattr(wild, name)[..., 3:]).any()
        assert np.isfinite(getattr(tame, name)).all()


@pytest.mark.parametrize("n", [16, 100])
def test_a_tiny_gradient_keeps_its_digits_until_it_is_zero(n):
    rows, classes, means = mixture(n, 300)
    runs = [Descent(replace(tuned("plain", classes), shift=np.full(n, -s)), 1.0) for s in (600.0, 800.0)]
    [(tiny, zero)] = descend(Gram.of(rows), runs, 5, means @ rows.T, classes)
    np.testing.assert_allclose(tiny.gradient_norm, np.exp(-600) * np.linalg.norm(rows.sum(0)), rtol=1e-12)
    assert not any(getattr(zero, name).any() for name in SERIES)


@pytest.mark.parametrize("n", [19, 130])
def test_a_run_is_the_same_to_the_bit_in_any_company_and_blocks(n):
    rows, classes, means = mixture(n, 500)
    runs = [Descent(tuned(name, classes, form), 1e-4) for name in ("vs", "la", "plain") for form in (0, 1)]
    gram, rest = Gram.of(rows), (400, means @ rows.T, classes)
    for place, run in enumerate(runs):
        np.testing.assert_equal(joined(gram, [run], *rest), joined(gram, runs, *rest, run=place, block=37))


@pytest.mark.parametrize(("steps", "firsts"), [(0, [0]), (7, [0]), (8, [0, 8]), (20, [0, 8, 16])])
def test_blocks_cover_every_step_once(steps, firsts):
    rows, classes, _ = mixture(6, 9)
    passes = descend(Gram.of(rows), [Descent(tuned("vs", classes), 1e-3)], steps, np.eye(6), classes, block=8)
    blocks = [block for [block] in passes]
    assert [block.first for block in blocks] == firsts
    assert sum(len(block.norm) for block in blocks) == steps + 1
    for block in blocks:
        np.testing.assert_array_equal(block.coefficients, block.coefficient_sums[:, -1])


ONES = np.ones(3)
RUN = Descent(Loss(ONES, ONES, ONES), 0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": -1}, "steps"),
        ({"runs": []}, "one run"),
        ({"probes": np.ones((3, 2))}, "probes"),
        ({"classes": np.array([0, 2, 2])}, "none empty"),
        ({"runs": [replace(RUN, step_size=np.nan)]}, "step size"),
        ({"runs": [replace(RUN, loss=Loss(-ONES, ONES, ONES))]}, "scale"),
        ({"runs": [replace(RUN, start=Start(np.ones(4), 1.0))]}, "starting margins"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(change, message):
    arguments = {"runs": [RUN], "steps": 1, "probes": np.eye(3), "classes": np.array([0, 1, 0])}
    with pytest.raises(ValueError, match=message):
        descend(Gram.of(np.eye(3)), **(arguments | change))


def run_python(script, **environment):
    subprocess.run([sys.executable, "-c", script], env=os.environ | environment, check=True)


def test_numba_is_imported_only_to_descend():
    run_python(
        "import sys, vscheck.numerics.descent, vscheck.numerics.svm; assert 'numba' not in sys.modules"
    )


def test_runs_on_a_plain_processor_with_nowhere_to_cache():
    """The only cache locator allowed is one that does not apply, as when no directory can be written."""
    script = """
import numpy as np
from vscheck.numerics.descent import Descent, Loss, descend
from vscheck.numerics.gram import Gram
from vscheck.numerics.kernel import advance
one = np.ones(100)
[[block]] = descend(Gram.of(np.eye(100)), [Descent(Loss(one, one, 0 * one), 1.0)], 2, one[None], 0 * one)
assert abs(block.norm[2] - 10 * (1 + np.exp(-1))) < 1e-12 and advance.stats.cache_path is None
"""
    run_python(script, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator", NUMBA_CPU_NAME="generic")
