import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayon.answers.predictions import log_probability
from arrayon.likelihoods.link import Evidence, Link
from arrayon.likelihoods.link_kernels import BINARY, CATEGORICAL, COUNT, HURDLE, REAL, decay

CHANNELS = {BINARY: 1, CATEGORICAL: 4, COUNT: 1, REAL: 1, HURDLE: 2}
NOISE = 0.6


def example(family, scale=3.0, rounding=0.0):
    rng, link = np.random.default_rng(family), Link(family, 5.0, scale, rounding, 1e15)
    latent = rng.normal(0, 2, (CHANNELS[family], 101)).astype(np.float32)
    law = link.law(latent[:, None], np.array([NOISE]))
    values = law.sample(rng)[0]
    values[::7] = np.nan
    return link, latent, law, values


@given(st.floats(0, 36, width=32))
def test_decay_is_the_exponential(x):
    assert decay(np.float32(x)) == pytest.approx(np.exp(-x), rel=5e-6)


@pytest.mark.parametrize(("family", "scale"), [(family, 3.0) for family in CHANNELS] + [(COUNT, 1e7)])
def test_kernel_agrees_with_the_law_that_predicts(family, scale):
    link, latent, law, values = example(family, scale)
    seen, filled = ~np.isnan(values), np.nan_to_num(values)
    logs = law.log_density(filled)[0] if link.noisy else log_probability(law.mean()[0], filled)
    unit = np.log(scale) * np.count_nonzero(filled) * (family in (REAL, HURDLE))
    assert Evidence(link, values).score(latent, NOISE)[0] == pytest.approx(logs[seen].sum() + unit, rel=1e-5)


@pytest.mark.parametrize("family", CHANNELS)
def test_gradients_agree_with_finite_differences(family):
    link, latent, _, values = example(family, rounding=0.05)
    evidence, gradient, unsummed = Evidence(link, values), latent.copy(), latent.copy()
    slope = evidence.score(gradient, NOISE)[1]
    evidence.score(unsummed, NOISE, summed=False)
    push = np.random.default_rng(0).normal(0, 0.01, latent.shape).astype(np.float32)
    by_latent = evidence.score(latent + push, NOISE)[0] - evidence.score(latent - push, NOISE)[0]
    by_noise = np.diff([evidence.score(latent.copy(), NOISE * np.exp(h))[0] for h in (-0.01, 0.01)])[0]
    assert np.vdot(gradient, push) == pytest.approx(by_latent / 2, abs=1e-4)
    assert slope == pytest.approx(by_noise / 0.02, abs=0.03)
    np.testing.assert_allclose(unsummed, gradient, atol=1e-6)
    assert not gradient[:, ::7].any()


def test_extreme_logits_cost_what_they_should():
    evidence = Evidence(Link(BINARY, 0, 1, 0, 1), np.array([1.0, 0.0, 1.0]))
    latent = np.array([[-500, -500, 1e6]], np.float32)
    assert evidence.score(latent, 1.0)[0] == pytest.approx(-500)
    np.testing.assert_allclose(latent[0], [1, 0, 0], atol=1e-12)


def test_predicted_counts_stay_below_the_ceiling():
    law = Link(COUNT, 0, 2.0, 0, 50.0).law(np.array([[[0.0, 80.0]]]), np.array([1.0]))
    np.testing.assert_allclose(law.mean(), [[2, 50]])
