"""Each family's compiled likelihood, against the law that it predicts with."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayon.families import table
from arrayon.families.bernoulli import Bernoulli
from arrayon.families.bounds import SoftClip
from arrayon.families.categorical import Categorical
from arrayon.families.count import Count
from arrayon.families.ordinal import Ordinal
from arrayon.families.real import Real
from arrayon.families.series import decay, wide_log1p
from arrayon.models.latent.observations import Observations

FAMILIES = [
    Bernoulli(),
    Categorical((2, 0, 1, 3), tuple("abcd")),
    Count(3.0, 1e15),
    Ordinal((0, -1, 1, 2, 3), (), (-1.5, -0.2, 0.4, 2.0)),
    Ordinal((1, 2), (), (0.3,)),
    Real((), 1.0, 5.0, 3.0),
    Real((0.0,), 1.0, 5.0, 3.0),
    Real((), 1.0, 5.0, 3.0, heavy_tails=True),
    Real((0.0, 1.0), 1.0, 0.5, 0.1, heavy_tails=True, bounds=SoftClip(0.2, 1.0)),
]


def example(family):
    rng = np.random.default_rng(0)
    latent = rng.normal(0, 2, (family.channels, 101)).astype(np.float32)
    whitened = rng.normal(0, 0.5, family.n_parameters)
    values = law_of(family, latent, whitened).sample(rng)[0]
    values[::7] = np.nan
    return latent, whitened, values


def law_of(family, latent, whitened):
    return family.latent_law(latent[:, None].astype(float), [family.parameters(whitened)])


def score(family, values, latent, whitened, summed=True):
    """The log-likelihood, and its gradients for the latent values and the family's parameters."""
    gradient = latent.copy()
    total, slopes = Observations(family, values).score(gradient, family.parameters(whitened), summed)
    return total, gradient, slopes


@given(st.floats(0, 36, width=32))
def test_decay_is_the_exponential(x):
    assert decay(np.float32(x)) == pytest.approx(np.exp(-x), rel=5e-6)


@given(st.floats(0, 2.0**100, width=32))
def test_wide_log1p_is_the_logarithm(x):
    assert wide_log1p(np.float32(x)) == pytest.approx(np.log1p(x), rel=5e-6, abs=1e-30)


@pytest.mark.parametrize("family", [*FAMILIES, Count(1e7, 1e15)], ids=repr)
def test_kernel_agrees_with_the_law_that_predicts_up_to_a_constant(family):
    latent, whitened, values = example(family)
    seen, gaps = ~np.isnan(values), []
    for point in [(latent, whitened), (latent[:, ::-1] / 2, whitened + 0.5)]:
        exact = law_of(family, *point).log_density(np.where(seen, values, values[1]))[0][seen].sum()
        gaps.append(score(family, values, *point)[0] - exact)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-5 * abs(exact))
    assert isinstance(family, Real) or gaps[0] == pytest.approx(0, abs=1e-5 * abs(exact))


@pytest.mark.parametrize(
    "family", [*FAMILIES, Real((0.0,), rounding=0.05), Real(rounding=0.05, heavy_tails=True)], ids=repr
)
def test_gradients_agree_with_finite_differences(family):
    latent, whitened, values = example(family)
    _, gradient, slopes = score(family, values, latent, whitened)
    push = np.random.default_rng(0).normal(0, 0.003, latent.shape).astype(np.float32)
    above, below = (score(family, values, latent + sign * push, whitened)[0] for sign in (1, -1))
    assert np.vdot(gradient, push) == pytest.approx((above - below) / 2, abs=1e-4, rel=1e-3)
    for slope, step in zip(slopes, 0.01 * np.eye(len(slopes)), strict=True):
        above, below = (score(family, values, latent, whitened + sign * step)[0] for sign in (1, -1))
        assert slope == pytest.approx((above - below) / 0.02, abs=0.03)
    for quick, full in zip(
        score(family, values, latent, whitened, False)[1:], (gradient, slopes), strict=True
    ):
        np.testing.assert_allclose(quick, full, atol=1e-6)
    assert not gradient[:, ::7].any()


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_compiled_code_finds_each_kernel_by_its_code(family):
    latent, whitened, values = example(family)
    settings = family.settings(family.parameters(whitened))
    rest = family.targets(values), settings, np.zeros_like(settings)
    by_code = table.likelihood(
        table.KERNELS.index(family.kernel), latent.copy(), *rest, terms := np.ones(len(values), np.float32)
    )
    family.kernel(latent, *rest, direct := np.zeros_like(terms))
    assert by_code == pytest.approx(direct.sum(), rel=1e-5)


def test_extreme_logits_cost_what_they_should():
    latent = np.array([[-500, -500, 1e6]], np.float32)
    total, gradient, _ = score(Bernoulli(), np.array([1.0, 0.0, 1.0]), latent, np.zeros(1))
    assert total == pytest.approx(-500)
    np.testing.assert_allclose(gradient[0], [1, 0, 0], atol=1e-12)


def test_predicted_counts_stay_below_the_ceiling():
    np.testing.assert_allclose(law_of(Count(2.0, 50.0), np.array([[0.0, 80.0]]), [0.0]).mean(), [[2, 50]])
