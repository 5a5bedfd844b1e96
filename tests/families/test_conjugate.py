"""The collapsed likelihoods and the laws, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from arrayon.families import conjugate, laws
from arrayon.families.categorical import Categorical
from arrayon.families.count import Count
from arrayon.families.real import Real
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.tally import statistics_of


@pytest.mark.parametrize(
    ("likelihood", "values"),
    [
        (BlockLikelihood(Count()), [0, 3, 1, 3]),
        (BlockLikelihood(Real()), [0.3, -0.8, 1.1]),
        (BlockLikelihood(Real((0.0,))), [0.0, -0.8, 1.1]),
        (BlockLikelihood(Real((0.0, 1.0))), [0.0, 0.4, 1.0]),
    ],
)
def test_the_marginal_is_the_likelihood_averaged_over_the_prior(likelihood, values):
    values, rng = np.array(values, float), np.random.default_rng(0)
    prior = likelihood.draw_prior(rng)
    parameters = likelihood.draw_parameters(prior, np.zeros((200_000, likelihood.width)), rng)
    each = np.exp(likelihood.law([parameters]).log_density(values[:, None]).sum(axis=0))
    exact = conjugate.log_likelihood(
        prior,
        statistics_of(likelihood.family, values).sum(axis=0, keepdims=True),
        likelihood.family.repeats(values),
    )
    assert np.exp(exact) == pytest.approx(each.mean(), abs=4 * each.std() / np.sqrt(len(each)))
    assert each.std() / np.sqrt(len(each)) < 0.02 * each.mean()


def test_the_marginal_of_categories_is_dirichlet_multinomial():
    likelihood = BlockLikelihood(Categorical((0, 1, 2), ("a", "b", "c")))
    alpha, sums = (
        np.array([0.2, 1.5, 3.0]),
        statistics_of(likelihood.family, np.array([0.0, 2, 2, 2, 1])).sum(axis=0),
    )
    orderings = 20
    expected = stats.dirichlet_multinomial.pmf([1, 1, 3], alpha, 5) / orderings
    assert np.exp(conjugate.log_marginal(likelihood.prior(np.log(alpha)), sums)) == pytest.approx(expected)


def test_a_hurdle_count_law_is_scipys_negative_binomial_moved_up():
    law = laws.Hurdle(np.array([[0.7]]), laws.NegativeBinomial(np.array([[4.0]]), np.array([[1.5]]), 1))
    counts, reference = np.arange(30.0), stats.nbinom(1.5, 1.5 / 5.5, loc=1)
    np.testing.assert_allclose(
        np.exp(law.log_density(counts))[0], 0.7 * reference.pmf(counts) + 0.3 * (counts == 0)
    )
    np.testing.assert_allclose(law.cdf(counts)[0], 0.3 + 0.7 * reference.cdf(counts))
    assert law.mean().item() == pytest.approx(0.7 * reference.mean())
