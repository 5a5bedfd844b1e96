"""The factor sampler against its prior."""

from dataclasses import replace

import geweke
import numpy as np
import pytest
from examples import built

from arrayon.data.relational import numbered
from arrayon.models.poisson import products
from arrayon.models.poisson.sampler import FactorSampler, both_ways, oriented

DIM, TYPICAL_RATE = 3, 1.0
EFFORT = {"runs": 200, "steps": 10}


def blank(shape, kind, unlisted, **rules):
    """An array of zeros in which a quarter of the cells are unobserved."""
    axes, labels = tuple("xyz"[: len(shape)]), tuple(map(numbered, shape))
    data = built(axes, labels, np.empty(0), np.empty(0), kind, "zero", **rules)
    data = data.hide(data.observed_cells()[1::4])
    return replace(data, cells=data.observed_cells(), values=np.zeros(data.n_observed), unlisted=unlisted)


CASES = {
    "binary": blank((4, 3), "binary", "zero"),
    "counts on three axes": blank((3, 2, 3), "count", "missing", shared=(0, 2), self_loops=False),
    "undirected counts": blank((4, 4), "count", "zero", shared=(0, 1), undirected=True),
    "undirected layers": blank((4, 4, 2), "binary", "zero", shared=(0, 1), undirected=True, self_loops=False),
}


def joint_test(template):
    """The three functions of `geweke`."""
    rows, paired = oriented(template, template.cells)

    def step(state, rng):
        intensities = both_ways(products.intensities(state.factors, state.rates, rows), paired)
        values = template.family.poisson_link.law(intensities[None], np.array([state.dispersion])).sample(
            rng
        )[0]
        listed = (values != 0) | (template.unlisted == "missing")
        data = replace(template, cells=template.cells[listed], values=values[listed])
        return FactorSampler(data, DIM, TYPICAL_RATE).advance(state, rng, 1.0)

    def summarise(state):
        summary = {
            "factors": np.tanh(state.factors).mean(),
            "activities": np.log(state.activities).mean(),
            "shapes": np.log(state.shapes).mean(),
            "spread of shapes": np.log(state.shapes).std(),
            "rates": np.tanh(state.rates).mean(),
            "shape of rates": np.log(state.rate_prior[0]),
            "mean of rates": np.log(state.rate_prior[1]),
            "intensities": np.tanh(products.intensities(state.factors, state.rates, rows)).mean(),
        }
        return summary | ({"dispersion": np.log(state.dispersion)} if template.kind == "count" else {})

    return FactorSampler(template, DIM, TYPICAL_RATE).draw_prior, step, summarise


@pytest.mark.parametrize("case", CASES)
def test_the_sampler_keeps_the_prior(case):
    # `geweke` also fails a summary that never moves, so every Metropolis step is sometimes accepted.
    geweke.assert_keeps_prior(*joint_test(CASES[case]), **EFFORT)


def test_the_joint_test_notices_unobserved_cells_taken_for_zeros(monkeypatch):
    monkeypatch.setattr(products, "add_exposures", lambda *_: None)
    geweke.assert_drifts(*joint_test(CASES["undirected layers"]), **EFFORT)


@pytest.mark.parametrize("count", [5, 5000])
def test_hidden_counts_are_divided_in_proportion_to_the_products(count):
    factors, rates, cells = np.array([[1.0, 2.0], [3.0, 1.0]]), np.array([1.0, 0.5]), 4000
    rows = np.tile(np.array([0, 1], np.int32), (cells, 1))
    counts = products.allocate(factors, rates, rows, np.full(cells, float(count)), np.random.default_rng(0))
    total = cells * count
    assert np.array_equal(counts.sum(axis=1), [total, total])
    assert np.abs(counts[:, 0] - 0.75 * total).max() < 4 * np.sqrt(total * 0.75 * 0.25)
