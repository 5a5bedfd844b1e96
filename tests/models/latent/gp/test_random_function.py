import numpy as np
import pytest
from geweke import assert_drifts, assert_keeps_prior
from latent_cases import CASES, Case, fitted, joint_test

from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.models.latent.gp import RandomFunction, kernel, slice_sampler

SLICE = RandomFunction(1, "slice", inducing=2)


def test_root_is_the_cholesky_factor_of_the_kernel():
    points = np.random.default_rng(0).standard_normal((7, 2), np.float32)
    lower, inverse, _ = kernel.root(points, 0.02)
    exact = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2) + 0.02 * np.eye(7)
    np.testing.assert_allclose(lower @ lower.T, exact, atol=1e-5)
    np.testing.assert_allclose(inverse @ lower, np.eye(7), atol=1e-5)


def test_slice_sampler_keeps_the_prior():
    assert_keeps_prior(*joint_test(SLICE, CASES["undirected"]), runs=80, steps=2)


def test_slice_sampler_with_the_prior_twice_is_noticed(monkeypatch):
    right = slice_sampler.slice_step

    def wrong(log_density, *arguments):
        return right(lambda point: log_density(point) - point @ point / 2, *arguments)

    monkeypatch.setattr(slice_sampler, "slice_step", wrong)
    assert_drifts(*joint_test(SLICE, CASES["undirected"]), runs=50, steps=2)


@pytest.mark.parametrize("case", [name for name in CASES if name != "four modes"])
def test_an_entity_s_own_cells_hold_all_that_its_move_changes(case):
    sampler, rng = RandomFunction(2, "slice", 3).bind(CASES[case].random()), np.random.default_rng(0)
    parameters = sampler.parameters(sampler.from_prior(rng))
    for space in sampler.function.spaces:
        entities = slice_sampler._Entities(sampler.target, parameters, space)
        for entity in (len(parameters[f"positions_{space}"]) - 1, 0):
            local = entities.likelihood(entity)
            before = local(), sampler.target.log_likelihood(parameters)
            parameters[f"positions_{space}"][entity] += 0.5
            whole = sampler.target.log_likelihood(parameters) - before[1]
            assert local() - before[0] == pytest.approx(whole, abs=1e-3 + 1e-5 * abs(before[1]))


def test_the_two_samplers_agree_on_a_small_graph():
    case = Case((8, 8), shared=(0, 1), undirected=True, self_loops=False)
    data, cells = case.holding(np.equal(*(case.cells().T < 4))), np.argwhere(np.tri(8, k=-1).T)
    chains, means = 12, []
    for sampler in ("hamiltonian", "slice"):
        model = RandomFunction(1, sampler, inducing=3)
        draws = fitted(model, data, chains=chains, warmup=25, draws=55, thin=1).draws
        means.append(model.law(data, draws, cells).mean().reshape(chains, -1, len(cells)).mean(axis=1))
    gap, error = (
        np.diff(np.mean(means, axis=1), axis=0),
        np.sqrt(np.var(means, axis=1, ddof=1).sum(axis=0) / chains),
    )
    assert np.abs(gap / error).max() < 4.5
    assert error.max() < 0.06 < np.ptp(np.mean(means[0], axis=0)) / 8


def test_surface_and_order_show_two_communities():
    case = Case((30, 30), shared=(0, 1), undirected=True, self_loops=False)
    data, model = case.holding(np.equal(*(case.cells().T % 2))), RandomFunction(1)
    structure = model.structure(data, fitted(model, data, chains=1, warmup=30, draws=10, thin=1).draws)
    assert np.count_nonzero(np.diff(structure.orders[0] % 2)) == 1
    heights = structure.surface.heights
    np.testing.assert_allclose(heights, heights.T, atol=1e-3)
    assert min(heights[:90, :90].mean(), heights[110:, 110:].mean()) > 1 > -1 > heights[:90, 110:].mean()


def test_bad_settings_and_large_arrays_are_refused():
    with pytest.raises(ArrayonError, match="Unknown sampler 'gibbs'"):
        RandomFunction(sampler="gibbs")
    with pytest.raises(UnsupportedError, match="slice sampler, whose limit is 1,500"):
        SLICE.check(Case((1000, 1000), unlisted="zero").empty())
