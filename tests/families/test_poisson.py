import numpy as np
import pytest
from scipy import special, stats

from arrayon.families import poisson

REPEATS = 20_000


def assert_moments(draws, mean, variance):
    assert abs(draws.mean() - mean) < 4 * np.sqrt(variance / len(draws))
    squares = (draws - mean) ** 2
    assert abs(squares.mean() - variance) < 4 * stats.sem(squares)


@pytest.mark.parametrize("intensity", [0.05, 1.0, 8.0, 200.0])
def test_a_one_hides_a_positive_poisson_count(intensity):
    ones = poisson.Thresholded(np.ones(REPEATS))
    hidden = ones.draw_hidden(np.full(REPEATS, intensity), 0.0, np.random.default_rng(0))
    mean = intensity / -np.expm1(-intensity)
    assert hidden.min() >= 1
    assert_moments(hidden, mean, mean * (1 + intensity - mean))


@pytest.mark.parametrize(("value", "size"), [(7, 2.0), (300, 0.2), (10**7, 3.0), (5000, 10.0**5)])
def test_a_count_hides_the_tables_of_a_chinese_restaurant(value, size):
    counts = poisson.Clumped(np.full(REPEATS, float(value)))
    hidden = counts.draw_hidden(np.full(REPEATS, 2 * size), 2.0, np.random.default_rng(0))
    mean = size * (special.digamma(size + value) - special.digamma(size))
    squares = size**2 * (special.polygamma(1, size) - special.polygamma(1, size + value))
    assert_moments(hidden, mean, mean - squares)


def test_the_likelihood_of_counts_is_that_of_their_law():
    values, intensities = np.array([0.0, 3, 0, 41, 1]), np.array([0.2, 2.5, 4.0, 30.0, 0.01])
    expected = stats.nbinom.logpmf(values, intensities / 1.5, 1 / 2.5)
    found = poisson.Clumped(values[values > 0]).log_likelihood(
        intensities[values > 0], intensities.sum(), 1.5
    )
    assert found == pytest.approx(expected.sum())
    assert poisson.Clumped.law(intensities[None], np.array([1.5])).log_density(values)[0] == pytest.approx(
        expected
    )
