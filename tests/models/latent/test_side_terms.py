"""The terms and kernels of side information keep the prior, and their gradients are right."""

from dataclasses import replace

import numpy as np
import pytest
from geweke import assert_drifts, assert_keeps_prior
from latent_cases import CASES, Case, joint_test

from arrayon.data.side import Similarity, Variable
from arrayon.models.latent.factors import Additive, Factorization
from arrayon.models.latent.gp import RandomFunction
from arrayon.models.latent.kernels import Kernels
from arrayon.models.latent.shear import Shear


class Described(Case):
    """With a covariate, an attribute and similarities."""

    def empty(self):
        data, rng, size = super().empty(), np.random.default_rng(2), self.shape[0]
        pairs = np.indices(self.shape[:2]).reshape(2, -1).T
        places = rng.normal(size=size)
        gaps = np.abs(np.subtract.outer(places, places))
        side = replace(
            data.side,
            covariates=(Variable.of("gap", (0, 1), pairs, gaps[tuple(pairs.T % size)], (), False),),
            attributes=(
                Variable.of("age", (0,), np.arange(size)[:, None], rng.normal(size=size), (), False),
            ),
            similarities=(Similarity("alike", 0, np.exp(-gaps).astype(np.float32), False, 1.0),),
        )
        return replace(data, side=side)


DIRECTED, UNDIRECTED = Described((5, 5), shared=(0, 1), self_loops=False), Described(*CASES["undirected"])
RATINGS = Described(*CASES["ratings"])
each_pair = pytest.mark.parametrize(
    ("model", "case"),
    [(Additive(1), DIRECTED), (RandomFunction(1, inducing=3), UNDIRECTED), (Factorization(2), RATINGS)],
    ids=["additive", "rfm", "pmf"],
)


def kernel_summaries(parameters):
    found = {name: own for name, own in parameters.items() if name.endswith("_shifts") and own.size}
    assert found
    return {name: np.tanh(np.abs(own)).mean() for name, own in found.items()}


@each_pair
def test_gradient_agrees_with_finite_differences(model, case):
    sampler, rng = model.bind(case.random()), np.random.default_rng(4)
    state = sampler.from_prior(rng)
    position, likelihood = state.position / 2, sampler.target.likelihood(state.hyper)
    gradient = likelihood(position, False)[1]
    assert "slopes" in sampler.target.spans
    for name, (span, _) in sampler.target.spans.items():
        push = np.zeros_like(position)
        push[span] = 4e-3 * rng.standard_normal(span.stop - span.start)
        above, below = likelihood(position + push, True)[0], likelihood(position - push, True)[0]
        assert gradient @ push == pytest.approx((above - below) / 2, rel=0.01, abs=5e-7 * abs(above)), name


@each_pair
def test_the_sampler_keeps_the_prior(model, case):
    assert_keeps_prior(*joint_test(model, case, kernel_summaries), runs=80, steps=4)


def test_the_joint_test_sees_a_shear_that_moves_the_slopes_wrongly(monkeypatch):
    def shrinking(self, parameters, information, rng):
        parameters["slopes"] *= 0.5

    monkeypatch.setattr(Shear, "move", shrinking)
    assert_drifts(*joint_test(Additive(1), DIRECTED), runs=40, steps=4)


def test_the_joint_test_sees_a_kernel_that_is_given_the_wrong_precision(monkeypatch):
    update = Kernels.update
    monkeypatch.setattr(
        Kernels,
        "update",
        lambda self, own, centred, precision, rng: update(self, own, centred, 30 * precision, rng),
    )
    assert_drifts(*joint_test(Additive(1), DIRECTED, kernel_summaries), runs=60, steps=4)
