from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from examples import planted
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import arrayon
from arrayon.data import network
from arrayon.reading.lookup import find_cells
from arrayon.stacking.evidence.associations import Associations
from arrayon.stacking.evidence.demand import Demand
from arrayon.stacking.evidence.ridge import LayerRidge, Ridge
from arrayon.stacking.evidence.rules import LongRules, Rules
from arrayon.stacking.evidence.sources import Evidence, suited_sources
from arrayon.stacking.evidence.walks import Walks

POOLING = (Demand, Ridge, LayerRidge, Rules, LongRules)
"""Their tables sum over the whole array, in which any one cell has a small part."""


class Flat:
    def pooled_mean(self, cells):
        return np.full(len(cells), 0.3)


def features(data, cell, sources):
    found = Evidence(data, sources, Flat()).features(cell, np.array([0.3]))
    return {name: value.item() for name, value in found.items()}


def facts(rows):
    return arrayon.array(pd.DataFrame(rows, columns=["head", "relation", "tail"]), same_entities=True)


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
    sources = [own for own in suited_sources(data) if own not in POOLING]
    sources += [Associations] * bool(data.shared and not data.undirected)
    assert features(without, cell, sources) == pytest.approx(features(data, cell, sources), abs=1e-4)


@pytest.mark.parametrize(
    ("shape", "shared", "density"),
    [((150, 120), False, 0.1), ((60, 60, 6), True, 0.08), ((400, 400, 2), True, 0.006)],
)
def test_no_feature_tells_random_links_from_zeros(shape, shared, density):
    links = np.random.default_rng(0).random(shape) < density
    data = arrayon.array(links, same_entities=shared and (0, 1)).for_sampling
    cells = np.concatenate([data.links, data.observed_cells()[::41]])
    found = Evidence(data, suited_sources(data)).features(cells)
    assert len(found) > 30
    for name, feature in found.items():
        assert abs(roc_auc_score(data.values_at(cells), feature) - 0.5) < 0.06, name


def test_walks_are_powers_of_the_normalised_adjacency():
    graph = nx.karate_club_graph()
    adjacency, pairs = nx.to_numpy_array(graph, weight=None), np.array(list(nx.non_edges(graph))[::7])
    found = Evidence(arrayon.array(adjacency), [Walks]).features(pairs)
    step = adjacency / np.sqrt(np.outer(adjacency.sum(0), adjacency.sum(0)))
    for length in range(2, 7):
        expected = np.linalg.matrix_power(step, length)[tuple(pairs.T)]
        np.testing.assert_allclose(np.exp(found[f"near walk of {length}"]), expected + 1e-6, rtol=1e-4)


def test_the_ridge_is_the_regression_that_leaves_out_the_cell_and_its_column():
    values = np.random.default_rng(0).normal(size=(6, 40))
    found = features(arrayon.array(values), np.array([[2, 5]]), [Ridge])["ridge along 0, mild"]
    data = arrayon.array(values)
    table = data.family.stabilised(values - values.mean())
    inputs, target = np.delete(np.delete(table, 2, 0), 5, 1), np.delete(table[2], 5)
    penalty = 0.3 * (table**2).sum(axis=1).mean()
    weights = np.linalg.solve(inputs @ inputs.T + penalty * np.eye(5), inputs @ target)
    assert found == pytest.approx(weights @ np.delete(table[:, 5], 2), rel=1e-3)


def test_a_rule_is_as_sure_as_its_paths_have_been_right():
    rows = [(f"p{n}", "born in", f"town{n}") for n in range(20)] + [
        (f"town{n}", "lies in", f"land{n}") for n in range(20)
    ]
    data = facts(rows + [(f"p{n}", "citizen of", f"land{n}") for n in range(15)])
    right, wrong = (
        features(data, find_cells(data, ("p19", "citizen of", land)), [Rules])["best rule of two"]
        for land in ("land19", "land18")
    )
    assert (right, wrong) == (pytest.approx(15 / (20 + 5)), 0)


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
    data = facts(born + speak)
    found = features(data, find_cells(data, ("p3", "speaks", "Norwegian")), [Associations])
    assert found["association at the first end"] == 2 / (4 + 4)
    assert found["association at the second end"] == 0
