import numpy as np
import pytest
from examples import QUICK, planted

import arrayon

SHORT = QUICK | {"warmup": 20, "draws": 10}


def coverage(table, data):
    covered = np.zeros(data.shape, int)
    for members in table.iloc[:, : data.ndim].itertuples(index=False):
        covered[np.ix_(*(np.array(own, int) for own in members))] += 1
    return covered


@pytest.mark.parametrize("seed", [0, 1])
def test_the_summary_of_a_pinwheel_is_the_pinwheel(seed):
    rng = np.random.default_rng(0)
    rates = np.array([0.05, 0.95, 0.275, 0.725, 0.5])
    grid = rates[np.array([[0, 0, 1], [3, 4, 1], [3, 2, 2]])]
    data = rng.random((90, 90)) < grid[np.ix_(*(rng.permutation(90) // 30 for _ in range(2)))]
    table = arrayon.fit(data, "cubic", **SHORT | {"seed": seed}).blocks(5)
    np.testing.assert_allclose(np.sort(table["mean"]), np.sort(rates), atol=0.05)
    assert table["explained"].is_monotonic_decreasing
    assert table["explained"].sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
@pytest.mark.parametrize("most", [1, 6])
def test_the_blocks_hold_every_cell_once(kind, most):
    data = planted(kind, (8, 8, 3))
    table = arrayon.fit(data, "irm", **SHORT).blocks(most)
    assert 1 + (most > 1) <= len(table) <= most
    assert (coverage(table, data) == 1).all()
    assert table["cells"].sum() == data.n_observed
    assert ((table["mean_low"] <= table["mean"]) & (table["mean"] <= table["mean_high"])).all()


def test_an_undirected_pair_is_counted_once():
    data = planted(layout="undirected")
    table = arrayon.fit(data, "cubic", **SHORT).blocks()
    assert table["cells"].sum() == 66
    for rows, columns, cells in table[["row", "column", "cells"]].itertuples(index=False):
        assert len({frozenset([one, other]) for one in rows for other in columns if one != other}) == cells


@pytest.mark.parametrize("name", ["irm", "cubic", "pmf", "auto"])
def test_clusters_are_the_planted_groups(name):
    table = arrayon.fit(planted(shape=(24, 24)), name, **SHORT).clusters("row")
    assert table["cluster"][::2].nunique() == table["cluster"][1::2].nunique() == 1
    assert table["cluster"].nunique() == 2
    assert table["certainty"].min() > 0.8


def test_an_entity_without_cells_is_the_least_certain():
    dense = planted(shape=(24, 24)).to_numpy()
    dense[5], dense[:, 5] = np.nan, np.nan
    table = arrayon.fit(arrayon.array(dense, same_entities=True), "irm", **SHORT).clusters(0)
    assert table["certainty"].idxmin() == "5"
    assert table["certainty"].min() < 0.8


def test_diagnostics_say_whether_predictions_are_stable_and_what_to_do():
    data = planted(shape=(24, 24))
    settled = arrayon.fit(data, "irm", **SHORT | {"chains": 4}).diagnostics()
    assert settled.attrs["stable"]
    assert settled["quantity"].tolist() == ["log_likelihood", "blocks", "prediction"]
    hasty = arrayon.fit(data, "pmf", chains=2, warmup=10, draws=1, seed=0).diagnostics()
    assert not hasty.attrs["stable"]
    assert "times as many chains" in hasty.attrs["verdict"]
    assert "One chain" in arrayon.fit(data, "irm", **QUICK | {"chains": 1}).diagnostics().attrs["verdict"]


def test_arviz_opens_the_datatree():
    import arviz_stats

    tree = arrayon.fit(planted(), "irm", **SHORT).to_datatree()
    assert tree["posterior"]["log_likelihood"].shape == (2, 10)
    assert np.isfinite(arviz_stats.summary(tree, var_names=["log_likelihood"])["ess_bulk"]).all()


def test_a_printed_posterior_names_its_parts_and_keeps_labels_as_text():
    posterior = arrayon.fit(arrayon.array(planted().to_numpy(), axes=("<b>", "y")), **QUICK)
    assert all(name in repr(posterior) for name in posterior.members)
    assert "<b>" not in posterior._repr_html_()
