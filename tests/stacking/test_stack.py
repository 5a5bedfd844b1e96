from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted
from hypothesis import given
from hypothesis import strategies as st

import arrayon
from arrayon.data import folds, network
from arrayon.evaluation import scores
from arrayon.reading.lookup import find_cells
from arrayon.stacking import corrector
from arrayon.stacking.evidence.associations import Associations
from arrayon.stacking.evidence.sources import SOURCES, Evidence
from arrayon.stacking.shares import learn_shares


def features(data, cell):
    everything = [source.marker for source in SOURCES if source.suits(data)]
    everything += [Associations.marker] * bool(data.shared and not data.undirected)
    found = Evidence(data, lambda cells: np.full(len(cells), 0.3), everything).features(cell, np.array([0.3]))
    return {name: value.item() for name, value in found.items()}


@given(
    st.sampled_from([(7, 7), (5, 5, 3), (4, 4, 2, 2)]),
    st.sampled_from(["two-mode", "directed", "undirected"]),
    st.integers(0, 1000),
)
def test_a_cells_evidence_never_includes_the_cell(shape, layout, seed):
    data = planted("binary", shape, layout, seed)
    data = data.hide(data.observed_cells()[::7])
    cell = data.cells[seed % len(data.cells)][None]
    others = (data.cells != cell).any(axis=1)
    without = replace(data, cells=data.cells[others], values=data.values[others])
    assert features(without, cell) == pytest.approx(features(data, cell), abs=1e-9)


def test_paths_are_those_that_networkx_counts():
    graph = nx.karate_club_graph()
    data = arrayon.array(nx.to_numpy_array(graph, weight=None))
    pairs = list(nx.non_edges(graph))[::9] + list(graph.edges)[::5]
    for (u, v), found in zip(pairs, network.Network(data).paths(np.array(pairs)), strict=True):
        threes = [path for path in nx.all_simple_paths(graph, u, v, 3) if len(path) == 4]
        assert found[network.LINKED] == graph.has_edge(u, v)
        assert found[network.SHARED_NEIGHBOURS] == len(set(nx.common_neighbors(graph, u, v)))
        assert found[network.RESOURCES] == pytest.approx(
            next(nx.resource_allocation_index(graph, [(u, v)]))[2]
        )
        assert found[network.THREE_STEPS] == pytest.approx(
            sum((graph.degree[p[1]] * graph.degree[p[2]]) ** -0.5 for p in threes)
        )


def test_paths_of_three_avoid_a_vast_hub_which_still_counts_as_a_shared_neighbour():
    graph = nx.star_graph(4000)
    graph.add_edges_from([(1, 2), (3, 4001)])
    data = arrayon.array(graph)
    found = network.Network(data).paths(find_cells(data, [(1, 3), (3, 1), (0, 4001), (4, 4001)]))
    assert found[:, network.SHARED_NEIGHBOURS].tolist() == [1, 1, 1, 0]
    assert found[:, network.FIRST_DEGREE].tolist() == [2, 2, 4000, 1]
    assert not found[:, network.THREE_STEPS].any()


def test_an_association_is_the_confidence_of_the_best_rule():
    born = [(person, "born in", "Oslo") for person in ("p1", "p2", "p3", "p4")]
    speak = [(person, "speaks", "Norwegian") for person in ("p1", "p2", "p5")]
    data = arrayon.array(pd.DataFrame(born + speak, columns=["head", "relation", "tail"]), same_entities=True)
    found = features(data, find_cells(data, ("p3", "speaks", "Norwegian")))
    assert found["association at the first end"] == 2 / (4 + 4)
    assert found["association at the second end"] == 0


def test_a_large_knowledge_graph_learns_associations_and_keeps_them_in_its_file(tmp_path):
    people = np.arange(2500)
    facts = [(f"p{n}", fact, f"{fact} {n % 250}") for n in people for fact in ("city", "language")]
    data = arrayon.array(pd.DataFrame(facts[:-1], columns=["head", "relation", "tail"]), same_entities=True)
    arrayon.fit(data, arrayon.Stack(["irm-degrees"]), **QUICK).save(tmp_path / "fit.nc")
    right, wrong = arrayon.load(tmp_path / "fit.nc").predict([facts[-1], ("p2499", "language", "language 0")])
    assert right > 0.5 > 20 * wrong


def test_local_evidence_finds_what_no_member_can():
    one_term_a_pair = np.random.default_rng(0).integers(4, size=(25, 25, 1)) == np.arange(4)
    split = folds.holdout(arrayon.array(one_term_a_pair), 0.2)
    fit = arrayon.fit(split.train, arrayon.Stack(["cubic", "irm"]), **QUICK).fit
    stacked, *members = (
        scores.score(each, split.cells, split.values)["log_loss"] for each in (fit, *fit.members)
    )
    assert stacked < 0.5 * min(members)
    assert list(fit.contributions()["part"][2:]) == ["pooled", "with local evidence"]


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
def test_a_useless_member_does_little_harm(kind):
    split = folds.holdout(planted(kind, (30, 30)), 0.2)
    stack = arrayon.Stack([arrayon.LatentClass(classes=1), "cubic"])
    fit = arrayon.fit(split.train, stack, **QUICK | {"warmup": 20, "draws": 20}).fit
    stacked, best = (
        scores.score(each, split.cells, split.values)["log_loss"] for each in (fit, fit.members[0])
    )
    assert fit.members[0].model == arrayon.CubicPartition()
    assert stacked < best + 0.02


def test_noise_gets_no_weight():
    rng = np.random.default_rng(0)
    offset, design = rng.normal(size=5000), rng.normal(size=(5000, 6))
    values = rng.logistic(size=5000) < offset + 1.5 * design[:, 0]
    coefficients, _ = corrector.learn_coefficients(design, offset, values * 1.0, np.ones(5000))
    np.testing.assert_allclose(coefficients, [1.5, 0, 0, 0, 0, 0, 0], atol=0.15)


def test_intervals_move_with_the_evidence():
    data = planted(shape=(20, 20, 2))
    table = arrayon.fit(data, **QUICK | {"draws": 30}).predict_frame(every_cell(data), 0.99)
    assert table["mean"].between(table["mean_low"], table["mean_high"]).all()


@pytest.mark.parametrize(
    ("models", "cause"), [([], "at least one"), (["auto"], "another stack"), (["x"], "Unknown model")]
)
def test_bad_members_are_refused(models, cause):
    with pytest.raises(arrayon.ArrayonError, match=cause):
        arrayon.fit(planted(), arrayon.Stack(models))


def test_shares_are_learned_from_a_few_ones_among_billions_of_zeros():
    chances = np.array([[1e-4, 1e-6], [1 - 1e-7, 1 - 1e-7]])
    assert learn_shares(np.log(chances), np.array([500, 1e9]))[0] > 0.98


def test_evidence_is_not_followed_past_what_it_was_in_training():
    fit = arrayon.fit(planted(shape=(16, 16)), arrayon.Stack(["irm"]), **QUICK).fit
    learned = {"features": ["degree sum"], "coefficients": np.array([50.0, 0.0]), "ranges": np.zeros((1, 2))}
    steep, cells = replace(fit, learned=fit.learned._replace(**learned)), fit.data.cells
    np.testing.assert_allclose(steep.mean(cells), fit.members[0].mean(cells))


def test_a_lack_of_observed_links_is_not_taken_for_a_lack_of_links():
    ring = nx.to_numpy_array(nx.connected_watts_strogatz_graph(40, 8, 0.15, seed=0))
    density = ring.mean()
    ring[0], ring[:, 0], ring[1, ::2], ring[::2, 1] = (np.nan,) * 4
    posterior = arrayon.fit(ring, arrayon.Stack(["irm"]), **QUICK | {"warmup": 20})
    assert posterior.fit.learned.coefficients.any()
    extended = posterior.extend([("new", 5, 0)])
    for node in (0, 1, "new"):
        assert abs(extended.predict([(node, other) for other in range(2, 40, 2)]).mean() - density) < 0.12


def test_one_unobserved_cell_does_not_change_the_evidence_elsewhere():
    one_hot = np.eye(4)[np.random.default_rng(1).integers(4, size=(16, 16))]
    one_hot[0, 1] = 0
    fit, cells = arrayon.fit(one_hot, arrayon.Stack(["irm"]), **QUICK).fit, np.array([[0, 1, 0], [0, 1, 3]])
    assert "none along 2, times rivals" in fit.learned.features
    holed = replace(fit, data=fit.data.hide(np.array([[9, 9, 0]])))
    np.testing.assert_allclose(holed.mean(cells), fit.mean(cells), atol=0.01)
