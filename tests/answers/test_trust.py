"""What the summaries say is true: nothing in noise, and what was planted."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from examples import QUICK, planted

import arrayon
from arrayon.answers import replicates
from arrayon.data import splits

SHORT = QUICK | {"warmup": 20, "draws": 10}
VALUES = {
    "binary": lambda rng, signal: (rng.logistic(size=len(signal)) < signal - 1) * 1,
    "counts": lambda rng, signal: rng.poisson(np.exp(1 + signal / 2) * rng.gamma(2, 0.5, len(signal))),
    "heavy tails": lambda rng, signal: signal + rng.standard_t(3, len(signal)),
    "ratings": lambda rng, signal: np.rint(rng.normal(3 + signal / 1.5)).clip(1, 5),
    "amounts": lambda rng, signal: rng.lognormal(signal / 2, 0.7),
    "categories": lambda rng, signal: np.where(
        rng.logistic(size=len(signal)) < signal, "a", rng.choice(["b", "c"], len(signal))
    ),
}
SIGNALS = np.array([[1.5, -1.5], [0, 2.5], [-2.5, 0]])


def table_of(values, size, count, strength, seed):
    rng = np.random.default_rng(seed)
    cells = np.column_stack(np.divmod(rng.choice(size**2, count, replace=False), size))
    signal = strength * SIGNALS[cells[:, 0] % 3, cells[:, 1] % 2]
    table = pd.DataFrame({"user": cells[:, 0], "item": cells[:, 1], "value": VALUES[values](rng, signal)})
    return arrayon.array(table, value="value", same_entities=False, unlisted="missing"), cells, signal


@pytest.mark.parametrize(("size", "count"), [(10, 100), (300, 4000)])
@pytest.mark.parametrize("values", VALUES)
def test_noise_has_one_block_and_one_group(values, size, count):
    posterior = arrayon.fit(table_of(values, size, count, 0, 0)[0], arrayon.Stack(["pmf", "irm"]), **QUICK)
    assert len(posterior.blocks()) == posterior.clusters(0)["cluster"].nunique() == 1


def test_a_random_graph_has_one_block():
    assert len(arrayon.fit(nx.gnm_random_graph(1230, 6000, seed=0), "cubic", **QUICK).blocks()) == 1


def test_planted_blocks_are_found_and_their_intervals_cover():
    covered = []
    for seed, values in enumerate([*VALUES][:-1] * 3):
        data, cells, signal = table_of(values, 48, 1800, 1, seed)
        means = {
            own: VALUES[values](np.random.default_rng(0), np.full(200_000, own)).mean()
            for own in SIGNALS.flat
        }
        table = arrayon.fit(data, "irm", **SHORT).blocks()
        assert 5 <= len(table) <= 6
        for block in table.itertuples():
            inside = np.isin(cells[:, 0], np.array(block.user, int)) & np.isin(
                cells[:, 1], np.array(block.item, int)
            )
            covered.append(
                block.mean_low <= np.mean([means[own] for own in signal[inside]]) <= block.mean_high
            )
    assert 0.82 < np.mean(covered) < 0.98


@pytest.mark.parametrize("name", ["reg_flow.csv", "example_tsv.txt"])
def test_a_blocks_mean_is_its_average_and_the_shares_explained_add_up(real_files, name):
    data = arrayon.read(real_files / name)
    table, dense = arrayon.fit(data, "cubic", **SHORT).blocks(), data.for_sampling.to_numpy()
    assert table["explained"].sum() == pytest.approx(float(len(table) > 1))
    for row in table.itertuples(index=False):
        inside = dense[
            np.ix_(*(labels.get_indexer(own) for labels, own in zip(data.labels, row, strict=False)))
        ]
        assert row.mean == pytest.approx(np.nanmean(inside), abs=1e-6)


def test_directed_entities_have_one_order_which_the_picture_shows():
    posterior = arrayon.fit(planted(shape=(14, 14)), "cubic", **SHORT)
    assert posterior.order(0).tolist() == posterior.order(1).tolist()
    for by in ("blocks", "clusters"):
        figure = posterior.plot(by=by)
        down, across = (
            [own.get_text() for own in side.get_ticklabels()]
            for side in (figure.axes[0].yaxis, figure.axes[0].xaxis)
        )
        assert down == across
        assert np.count_nonzero(np.diff(np.array(down, int) % 2)) == 1
    assert posterior.plot().get_suptitle() == f"The data, sorted into {len(posterior.blocks())} blocks"


def test_wild_values_lead_the_surprises_of_a_large_table():
    values, wild = np.random.default_rng(0).uniform(-3, 3, (260, 200)), [50, 99, 999, -999, 9999]
    values[[1, 50, 99, 150, 200], [7, 20, 60, 110, 190]] = wild
    assert set(arrayon.fit(values, "irm", **QUICK).surprises(5)["observed"]) == set(wild)


def test_another_seed_bears_out_the_certainty(tasks_folder):
    data = arrayon.read(tasks_folder / "fungustree/interactions.csv")
    first, second = (arrayon.fit(data, seed=seed).clusters("tree") for seed in range(2))
    one, other = (np.equal.outer(*[own["cluster"].to_numpy()] * 2) for own in (first, second))
    agreement = np.mean((one & other).sum(axis=1) / (one | other).sum(axis=1))
    assert agreement > (first["certainty"].mean() + second["certainty"].mean()) / 2 - 0.1


def test_suggest_says_why_it_has_nothing():
    assert "stated values" in arrayon.fit(planted("ordinal"), "irm", **QUICK).suggest().attrs["reason"]


def test_an_unseen_label_is_counted_and_the_way_on_is_named():
    with pytest.raises(arrayon.ArrayonError, match=r'never saw: 2 of 3\. .*unknown="prior"'):
        arrayon.fit(planted(), "irm", **QUICK).predict([(0, 99), (0, 1), (98, 99)])


@pytest.mark.parametrize("model", ["pmf", "poisson"])
def test_an_embedding_has_a_few_named_columns_strongest_first(model):
    posterior = arrayon.fit(planted(shape=(20, 20, 3)), model, **SHORT)
    table = posterior.embedding(0)
    assert list(table) == [f"dimension {n + 1}" for n in range(table.shape[1])]
    assert table.shape[1] <= 8
    assert table.var().is_monotonic_decreasing
    pd.testing.assert_frame_equal(posterior.embedding(0, 2), table.iloc[:, :2])


def test_check_flags_the_triangles_that_blocks_do_not_make():
    table = arrayon.fit(nx.powerlaw_cluster_graph(300, 3, 0.9, seed=0), "irm-degrees", **SHORT).check()
    assert table.index[table["flagged"]].tolist() == ["triangles"]
    assert (
        table.loc["triangles", "observed"]
        == sum(nx.triangles(nx.powerlaw_cluster_graph(300, 3, 0.9, seed=0)).values()) / 3
    )


def test_check_seldom_flags_a_models_own_draws():
    flags = []
    for kind in ("binary", "count", "ordinal", "categorical", "amounts"):
        for model in ("irm", "pmf"):
            drawn = arrayon.fit(planted(kind, (20, 20)), model, **SHORT).replicate(0)
            flags += arrayon.fit(drawn, model, **SHORT).check()["flagged"].tolist()
    assert len(flags) > 40
    assert np.mean(flags) <= 0.1


def test_a_replicate_has_the_same_gaps_and_follows_its_seed():
    data = planted("count")
    posterior = arrayon.fit(data.hide(data.observed_cells()[::5]), "irm", **SHORT)
    first, again, other = (posterior.replicate(seed).to_numpy() for seed in (0, 0, 1))
    np.testing.assert_array_equal(np.isnan(first), np.isnan(posterior.data.to_numpy()))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other, equal_nan=True)


@pytest.mark.parametrize("layout", ["directed", "undirected", "two-mode"])
@pytest.mark.parametrize(
    ("model", "kind"), [("irm", "binary"), ("irm-degrees", "count"), ("poisson", "count"), ("cubic", "real")]
)
def test_the_quick_way_to_replicate_a_vast_array_gives_each_cell_its_chance(model, kind, layout, monkeypatch):
    dense = (
        np.nan_to_num(planted(kind, (10, 10, 2), layout).to_numpy())
        * (np.add.outer(*[np.arange(10)] * 2) < 9)[..., None]
    )
    rules = {"same_entities": layout != "two-mode" and (0, 1), "undirected": layout == "undirected" or None}
    fit = arrayon.fit(arrayon.array(dense, kind=kind, unlisted="zero", **rules), model, **QUICK).fit
    monkeypatch.setattr(replicates, "is_large_and_sparse", lambda data: not splits.is_large_and_sparse(data))
    part, rng, cells = fit.thinned(1), np.random.default_rng(0), fit.data.observed_cells()
    found = np.mean([replicates.pattern_of(part, rng).values_at(cells) for _ in range(300)], axis=0)
    np.testing.assert_allclose(
        found, -np.expm1(part.law(cells).log_density(np.zeros(len(cells)))[0]), atol=0.12
    )


@pytest.mark.parametrize("kind", ["binary", "categorical", "ordinal", "count", "amounts"])
@pytest.mark.parametrize("model", ["pmf", arrayon.Stack(["irm", "pmf"])], ids=["pmf", "stack"])
def test_the_parts_add_up_to_the_prediction(model, kind):
    posterior, cells = arrayon.fit(planted(kind, (16, 16)), model, **QUICK), [(0, 2), (3, 4)]
    totals, predicted = (
        posterior.explain(cells).groupby(["row", "column"])["effect"].sum(),
        posterior.predict(cells),
    )
    np.testing.assert_allclose(totals, predicted.reshape(2, -1).max(axis=1))


def test_a_planted_rule_is_named():
    rng, rows = np.random.default_rng(0), []
    for person, town in enumerate(rng.integers(60, size=150)):
        rows += [
            (f"p{person}", "born in", f"t{town}"),
            (f"t{town}", "lies in", f"c{town % 30}"),
            (f"p{person}", "citizen of", f"c{town % 30}"),
        ]
    table = pd.DataFrame(rows[:-1], columns=["head", "relation", "tail"]).drop_duplicates()
    parts = arrayon.fit(arrayon.array(table, same_entities=True), arrayon.Stack(["irm"]), **QUICK).explain(
        rows[-1:]
    )
    rule = parts.set_index("part").loc["rules"]
    assert rule["because"].startswith("({}, {}, {}) and ({}, {}, {})".format(*rows[-3], *rows[-2]))
    assert rule["effect"] > parts["effect"].sum() / 5
