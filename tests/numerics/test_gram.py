"""The Gram sampler against explicit draws and known laws."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from vscheck.numerics.gram import Gram, sample_gram

DRAWS = 4000
LEVEL = 1e-3  # for all the features of one comparison together
MEANS = np.array([[1.5, 1.0], [1.5, -1.0], [1.5, 1.0], [-0.5, 0.0], [0.0, 2.0]])


def features(matrices, noises):
    """Every entry, every eigenvalue, and products that depend on the joint law, a row for each draw."""
    rows, columns = np.triu_indices(len(MEANS))
    triangle = matrices[:, 0, 1] * matrices[:, 1, 4] * matrices[:, 4, 0]
    rest = matrices - (MEANS + noises) @ (MEANS + noises).swapaxes(1, 2)
    parts = [matrices[:, rows, columns], np.linalg.eigvalsh(matrices), np.linalg.eigvalsh(rest), triangle]
    return np.round(np.column_stack([*parts, noises.reshape(DRAWS, -1)]), 8)  # so that zeros are zeros


def agreement(sampler, d):
    """The least p-value against explicit draws over the features, corrected for their number."""
    rng = np.random.default_rng(d)
    rows = rng.standard_normal((DRAWS, len(MEANS), d))
    noises = rows[..., :2].copy()
    rows[..., :2] += MEANS
    explicit = features(rows @ rows.swapaxes(1, 2), noises)
    draws = [sampler(rng, MEANS, d) for _ in range(DRAWS)]
    sampled = features(np.array([gram.dense() for gram, _ in draws]), np.array([noise for _, noise in draws]))
    return stats.ks_2samp(explicit, sampled, method="asymp").pvalue.min() * explicit.shape[1]


@pytest.mark.parametrize("d", [2, 3, 4, 6, 7, 40])
def test_equal_in_distribution_to_explicit_draws(d):
    assert agreement(sample_gram, d) > LEVEL


def one_dimension_too_many(rng, means, d):
    return sample_gram(rng, means, d + 1)


def slightly_too_large(rng, means, d):
    gram, noise = sample_gram(rng, means, d)
    return Gram(1.02 * gram.shift, gram.excess), noise


def unrelated_noise(rng, means, d):
    return sample_gram(rng, means, d)[0], rng.standard_normal(means.shape)


@pytest.mark.parametrize("sampler", [one_dimension_too_many, slightly_too_large, unrelated_noise])
def test_the_comparison_catches_a_slightly_wrong_sampler(sampler):
    assert agreement(sampler, 40) < LEVEL


@pytest.mark.parametrize("d", [1e6, 2**53 + 2, 1e18, 1e24, 10**24])
def test_the_noise_survives_any_dimension(d):
    rng = np.random.default_rng(3)
    grams = [sample_gram(rng, np.zeros((150, 1)), d)[0] for _ in range(20)]
    diagonal = np.concatenate([gram.excess.diagonal() for gram in grams]) / np.sqrt(2.0 * d)
    others = grams[0].excess[np.triu_indices(150, 1)] / np.sqrt(float(d))
    assert grams[0].shift == float(d)
    assert min(stats.kstest(sample, "norm").pvalue for sample in (diagonal, others)) > LEVEL


@pytest.mark.parametrize(("n", "k", "d"), [(1, 0, 1), (150, 0, 40), (150, 2, 2), (150, 1, 149), (70, 3, 500)])
def test_symmetric_and_of_the_right_rank(n, k, d):
    gram, noise = sample_gram(np.random.default_rng(0), np.ones((n, k)), d)
    assert noise.shape == (n, k)
    np.testing.assert_array_equal(gram.excess, gram.excess.T)
    assert np.sum(np.linalg.eigvalsh(gram.dense()) > 1e-9) == min(n, d)


def test_sampling_needs_one_matrix_of_memory():
    tracemalloc.start()
    gram, _ = sample_gram(np.random.default_rng(0), np.ones((1000, 2)), 1e12)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * gram.excess.nbytes


def test_blocks_of_coordinates_add():
    rows = np.random.default_rng(0).standard_normal((4, 9))
    gram = Gram.of(rows[:, :3]) + Gram(6.0, rows[:, 3:] @ rows[:, 3:].T - 6 * np.eye(4))
    np.testing.assert_allclose(gram.dense(), rows @ rows.T)
    np.testing.assert_allclose(gram.diagonal(), (rows**2).sum(1))
    np.testing.assert_allclose(gram @ rows, rows @ rows.T @ rows)


@pytest.mark.parametrize("d", [1, 2.5, 1.1e24, 10**400, np.nan])
def test_bad_dimensions_are_refused(d):
    with pytest.raises(ValueError, match="dimension"):
        sample_gram(np.random.default_rng(0), MEANS, d)


@pytest.mark.parametrize("excess", [np.ones((2, 3)), np.ones((0, 0)), np.full((2, 2), np.nan)])
def test_bad_matrices_are_refused(excess):
    with pytest.raises(ValueError, match="Gram matrix"):
        Gram(0.0, excess)
