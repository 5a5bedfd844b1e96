"""The base rate's sampler, with the weights that give a block heavy tails."""

from dataclasses import replace

import geweke
import numpy as np
from examples import planted, simulate_blocks, unstandardised

from arrayon.models.blocks import single
from arrayon.models.blocks.tails import Tails


def joint_test():
    data, model = unstandardised(planted("real", (4, 3), "two-mode"), heavy_tails=True), single.SingleBlock()
    likelihood = model.bind(data).likelihood

    def step(state, rng):
        values, weights = simulate_blocks(likelihood, state.prior, 1, np.zeros(12, int), rng)
        return model.bind(replace(data, values=values)).advance(
            single.State(state.prior, Tails(weights)), rng, 1.0
        )

    def draw_prior(rng):
        prior = likelihood.draw_prior(rng)
        return single.State(prior, Tails(simulate_blocks(likelihood, prior, 1, np.zeros(12, int), rng)[1]))

    def summarise(state):
        return dict(enumerate(state.prior.hyper[1 : state.prior.n_hyper])) | {
            "weight": state.tails.weights.mean()
        }

    return draw_prior, step, summarise


def test_the_sampler_keeps_the_prior():
    geweke.assert_keeps_prior(*joint_test(), runs=400, steps=6)


def test_weights_that_are_a_tenth_too_large_are_noticed(monkeypatch):
    right = single.redraw_tails
    monkeypatch.setattr(single, "redraw_tails", lambda *arguments: Tails(1.1 * right(*arguments).weights))
    geweke.assert_drifts(*joint_test(), runs=400, steps=6)
