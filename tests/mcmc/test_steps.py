"""Each step against a normal posterior that is known exactly."""

import numpy as np
import pytest
from geweke import assert_drifts, assert_keeps_prior

from arrayon.mcmc import hamiltonian
from arrayon.mcmc.ascent import Ascent, climb
from arrayon.mcmc.elliptical import elliptical_step
from arrayon.mcmc.slice import slice_step

PRECISIONS = np.array([0.5, 4.0, 30.0], np.float32)


def normal_likelihood(observed, precisions=PRECISIONS):
    def evaluate(position, summed=True):
        gap = observed - position
        return -float(precisions @ gap**2) / 2, (precisions * gap).astype(np.float32)

    return evaluate


def by_slice(likelihood, point, rng):
    return slice_step(lambda x: likelihood(x)[0] - x @ x / 2, point, 1.0, rng)


def by_ellipse(likelihood, point, rng):
    return elliptical_step(lambda x: likelihood(x)[0], point, rng)


def by_path(likelihood, point, rng, tolerance=1.0):
    return hamiltonian.transition(
        likelihood, point, 1.7 / np.sqrt(1 + PRECISIONS), 3, rng, tolerance
    ).position


def joint_test(move):
    def step(point, rng):
        observed = point + rng.standard_normal(3) / np.sqrt(PRECISIONS)
        return move(normal_likelihood(observed), point, rng).astype(np.float32)

    def summarise(point):
        return {f"{k}^{power}": point[k] ** power for k in range(3) for power in (1, 2)}

    return (lambda rng: rng.standard_normal(3, np.float32)), step, summarise


@pytest.mark.parametrize("move", [by_slice, by_ellipse, by_path])
def test_step_keeps_the_prior(move):
    assert_keeps_prior(*joint_test(move), runs=400, steps=12)


@pytest.mark.parametrize(
    "move",
    [
        lambda likelihood, point, rng: slice_step(lambda x: likelihood(x)[0], point, 1.0, rng),
        lambda likelihood, point, rng: elliptical_step(lambda x: likelihood(x)[0] - x @ x / 2, point, rng),
        lambda likelihood, point, rng: by_path(likelihood, point, rng, tolerance=1e9),
    ],
    ids=["slice without the prior", "ellipse with the prior twice", "path always accepted"],
)
def test_broken_step_is_noticed(move):
    assert_drifts(*joint_test(move), runs=400, steps=12)


@pytest.mark.parametrize("step", [elliptical_step, lambda f, point, rng: slice_step(f, point, 1.0, rng)])
def test_last_evaluation_is_at_the_result(step):
    rng, seen = np.random.default_rng(0), []
    for _ in range(20):
        result = step(lambda x: seen.append(x) or -50 * float(x @ x), rng.normal(0, 0.1, 2), rng)
        np.testing.assert_array_equal(seen[-1], result)


def test_warm_up_learns_scales_that_differ_a_thousandfold():
    precisions = np.logspace(-1, 3, 200).astype(np.float32)
    likelihood, rng = normal_likelihood(np.zeros(200), precisions), np.random.default_rng(0)
    position, tuning = np.zeros(200, np.float32), hamiltonian.Tuning.guess(np.full(200, 100, np.float32))
    moves = []
    for iteration in range(500):
        moves.append(
            hamiltonian.adaptive_step(likelihood, position, tuning, 10, rng, min(1, iteration / 100))
        )
        position = moves[-1].position
    variances = np.var([move.position for move in moves[100:]], axis=0) * (1 + precisions)
    assert np.mean(variances) == pytest.approx(1, abs=0.05)
    assert 0.6 < np.mean([move.acceptance for move in moves[100:]]) < 0.95
    assert np.abs(np.log(tuning.mass / (1 + precisions))).max() < 1.5


def test_tuning_is_frozen_after_warm_up():
    tuning = hamiltonian.Tuning.guess(np.ones(3, np.float32))
    steps, start = (tuning.step, tuning.rough_step), np.zeros(3, np.float32)
    hamiltonian.adaptive_step(normal_likelihood(np.ones(3)), start, tuning, 5, np.random.default_rng(0), 1.0)
    assert (tuning.step, tuning.rough_step) == steps
    assert (tuning.mass == 1).all()


def test_path_that_flies_off_is_rejected():
    start = np.ones(3, np.float32)
    move = hamiltonian.transition(
        normal_likelihood(np.ones(3)), start, np.full(3, 50.0), 20, np.random.default_rng(0)
    )
    assert move.acceptance == 0
    np.testing.assert_array_equal(move.position, start)


def test_climb_reaches_the_mode_and_leaves_fixed_coordinates():
    rates = np.array([0.02, 0, 0.02], np.float32)
    top = climb(normal_likelihood(np.ones(3)), np.zeros(3, np.float32), Ascent.at_rest(3), rates, 300)
    np.testing.assert_allclose(top, PRECISIONS / (1 + PRECISIONS) * (rates > 0), atol=0.02)
