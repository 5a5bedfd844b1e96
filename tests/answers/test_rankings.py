from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted, values

import arrayon
from arrayon.answers import suggestions

SHORT = QUICK | {"warmup": 20, "draws": 10}


def cells_of(table, ndim=2):
    return [tuple(map(int, row)) for row in table.iloc[:, :ndim].to_numpy()]


def teams(size=24, count=3):
    team = np.arange(size) % count
    return (team == team[:, None]) & ~np.eye(size, dtype=bool)


@pytest.fixture(scope="module")
def flawed():
    """Three cliques, with the link (0, 3) missing and (1, 2) false."""
    links = teams()
    links[[0, 3], [3, 0]], links[[1, 2], [2, 1]] = False, True
    return arrayon.fit(links, "irm", **SHORT)


def test_the_missing_link_is_suggested_first(flawed):
    table = flawed.suggest(1000)
    pairs = cells_of(table)
    assert pairs[0] == (0, 3)
    assert len({frozenset(pair) for pair in pairs}) == len(pairs) == 276 - flawed.data.n_nonzero
    assert not flawed.data.values_at(np.array(pairs)).any()
    assert table["mean"].is_monotonic_decreasing
    assert not table.attrs["approximate"]


def test_suggestions_for_one_entity_put_it_on_the_axis_that_was_named(flawed):
    pairs = cells_of(flawed.suggest(5, where={"row": 3}))
    assert pairs[0] == (3, 0)
    assert {row for row, _ in pairs} == {3}


def test_excluded_facts_are_not_suggested_in_either_order(flawed):
    assert (0, 3) not in cells_of(flawed.suggest(5, exclude=[(3, 0), ("stranger", 1)]))


def test_ties_in_a_block_go_to_the_pair_with_shared_neighbours():
    links = np.zeros((12, 12), bool)
    links[[9, 10, 0], [11, 11, 1]] = True
    posterior = arrayon.fit(links | links.T, arrayon.LatentClass(1), **QUICK)
    assert cells_of(posterior.suggest(1)) == [(9, 10)]


def test_the_search_of_a_large_array_finds_what_trying_every_cell_does(monkeypatch):
    links = teams(90) & (np.random.default_rng(0).random((90, 90)) < 0.8)
    posterior = arrayon.fit(links, "pmf", **SHORT)
    exact = posterior.suggest(10)
    monkeypatch.setattr(suggestions, "MOST_TRIED_CELLS", 100)
    monkeypatch.setattr(suggestions, "_SPARE_FINALISTS", 200)
    monkeypatch.setattr("arrayon.answers.candidates._BROOD", 1000)
    searched = posterior.suggest(10)
    assert searched.attrs["approximate"]
    assert len(set(cells_of(searched)) & set(cells_of(exact))) >= 9


def test_a_rating_or_category_that_was_given_is_never_suggested():
    for column in ([0.0, 2.5, 1.5], ["bad", "good", "bad"]):
        table = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "value": column})
        posterior = arrayon.fit(arrayon.array(table, unlisted="missing"), "irm", **QUICK)
        assert posterior.suggest().iloc[:, :3].to_numpy().tolist() == [["b", "y", "unobserved"]]


def test_both_flaws_are_the_greatest_surprises(flawed):
    table = flawed.surprises(2)
    assert sorted(zip(cells_of(table), table["observed"], strict=True)) == [((0, 3), 0), ((1, 2), 1)]
    assert ((table["expected"] - table["observed"]).abs() > 0.9).all()
    assert cells_of(flawed.surprises(1, where={"row": 2})) == [(2, 1)]


def test_a_cell_does_not_vouch_for_itself():
    # With one 1 among n cells, the others make it less likely than the fit that saw it does.
    posterior = arrayon.fit(np.eye(1, 12), arrayon.LatentClass(1), **SHORT | {"draws": 300})
    assert posterior.surprises(1)["expected"][0] < 0.7 * posterior.predict([(0, 0)])[0]


def test_counts_are_ranked_by_their_tails_on_both_sides():
    counts = np.random.default_rng(0).poisson(np.where(teams(16, 2) | np.eye(16, dtype=bool), 3000, 30))
    counts[0, 2], counts[0, 1] = 30, 600
    posterior = arrayon.fit(arrayon.array(counts, same_entities=False), arrayon.LatentClass(2), **SHORT)
    table = posterior.surprises(2)
    assert sorted(cells_of(table)) == [(0, 1), (0, 2)]
    assert (table["probability"] < 0.01).all()


def test_an_absent_link_is_no_surprise():
    edges = pd.DataFrame(np.argwhere(teams())[1:], columns=["from", "to"])
    assert (arrayon.fit(edges, "irm", **QUICK).surprises(500)["observed"] == 1).all()


@pytest.mark.parametrize("kind", ["categorical", "real"])
def test_other_kinds_have_surprises(kind):
    data = planted(kind)
    odd = 40.0 if kind == "real" else data.categories.index("-1")
    data = replace(data, values=np.where((data.cells == [0, 2]).all(axis=1), odd, data.values))
    assert cells_of(arrayon.fit(data, arrayon.LatentClass(2), **SHORT).surprises(1)) == [(0, 2)]


@pytest.mark.parametrize(
    ("call", "message"), [({"k": 0}, "k must"), ({"where": {"row": "x"}}, "Unknown label")]
)
def test_a_bad_question_gets_a_message(flawed, call, message):
    for ask in (flawed.suggest, flawed.surprises):
        with pytest.raises(arrayon.ArrayonError, match=message):
            ask(**call)


def test_imputing_keeps_the_layout_and_the_observed_values():
    import xarray as xr

    grid = values("real", (4, 3))
    grid[1, 2] = np.nan
    frame = pd.DataFrame(grid, list("abcd"), list("xyz"))
    for source in (grid, frame, xr.DataArray(frame, dims=("user", "item"))):
        posterior = arrayon.fit(source, "irm", **QUICK)
        filled = posterior.impute()
        assert type(filled) is type(source)
        expected = posterior.fit.mean(np.array([[1, 2]]))[0]
        assert np.array_equal(filled, np.where(np.isnan(grid), expected, grid))
    long = arrayon.array(frame.stack().dropna().rename_axis(["user", "item"]), unlisted="missing")
    table = arrayon.fit(long, "irm", **QUICK).impute()
    assert len(table) == 12
    assert table[table["imputed"]].iloc[:, :2].to_numpy().tolist() == [["b", "z"]]


def test_an_imputed_frame_lines_up_with_its_source():
    frame = pd.DataFrame(values("real", (3, 2)), pd.date_range("2020-01-01", periods=3), [10, 20])
    frame.iloc[1, 1] = np.nan
    assert frame.fillna(arrayon.fit(frame, "irm", **QUICK).impute()).notna().all(axis=None)


def test_imputing_mirrors_an_undirected_graph_and_gives_numbers_back():
    data = planted("categorical", layout="undirected")
    filled = arrayon.fit(data.hide(every_cell(data)[2:3]), "irm", **SHORT).impute()
    np.testing.assert_array_equal(filled, filled.T)
    assert filled[0, 2] == 1
