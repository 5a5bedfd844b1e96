import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_array_equal

from arrayon.errors import ArrayonError
from arrayon.models.blocks.tally import CellStatistics
from arrayon.reading.construct import array
from arrayon.reading.lookup import find_cells

NAN = np.nan
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def value(data, *cell):
    return data.values_at(find_cells(data, cell))[0]


def labels(data):
    return [list(own) for own in data.labels]


@pytest.mark.parametrize(
    "source",
    [
        [[1, 0, NAN], [0, 1, 1]],
        [[1, 0, None], [0, 1, 1]],
        np.ma.masked_equal([[1, 0, 7], [0, 1, 1]], 7),
        pd.DataFrame([[True, False, None], [False, True, True]], dtype="boolean"),
        xr.DataArray([[1, 0, NAN], [0, 1, 1]]),
    ],
)
def test_gaps_are_unobserved_and_zeros_are_not_stored(source):
    data = array(source)
    assert_array_equal(data.to_numpy(), [[1, 0, NAN], [0, 1, 1]])
    assert (data.kind, data.unlisted, data.zeros_given, len(data.cells)) == ("binary", "zero", True, 3)
    assert labels(data) == [["0", "1"], ["0", "1", "2"]]


@pytest.mark.parametrize(
    ("row", "kind", "categories"),
    [
        ([0, 0, 0], "binary", ()),
        ([-1, 0, 1], "categorical", ("-1", "0", "1")),
        (["yes", "no", "yes"], "categorical", ("no", "yes")),
        ([0, 2, 5], "count", ()),
        ([1, 2, 11], "count", ()),
        ([1, 2, 10], "ordinal", ()),
        ([0.5, 2, 4.5], "ordinal", ()),
        ([-8, 0, 3], "real", ()),
        ([3, 3, 3], "real", ()),
        ([0, 0.5, 1], "real", ()),
        ([-2, 0, 3], "ordinal", ()),
    ],
)
def test_kind(row, kind, categories):
    data = array([row, row])
    assert (data.kind, data.categories, data.n_observed) == (kind, categories, 6)
    assert data.unlisted == ("zero" if kind in ("binary", "count") else "missing")
    stored = data.to_numpy()[0]
    assert (
        [categories[int(code)] for code in stored] == list(map(str, row))
        if categories
        else list(stored) == row
    )


def test_unlisted_zero_on_dense_real_data_keeps_its_gaps():
    data = array([[0, 0.5, NAN], [1.5, 0, 0]], unlisted="zero")
    assert (data.kind, data.unlisted, len(data.cells)) == ("real", "zero", 2)
    assert np.isnan(value(data, 0, 2))


def test_signs_with_unlisted_zeros_put_zero_first():
    data = array(scipy.sparse.coo_array([[-1, 0, 1], [0, 0, 1]]))
    assert data.categories == ("0", "-1", "1")
    assert_array_equal(data.to_numpy(), [[1, 0, 2], [0, 0, 2]])


def test_a_symmetric_array_is_undirected_without_its_diagonal():
    data = array(PATH)
    assert (data.shared, data.undirected, data.self_loops, data.n_observed) == ((0, 1), True, False, 3)
    assert array(PATH, self_loops=True).n_observed == 6
    assert array(PATH, undirected=False).n_observed == 6
    assert array(PATH, same_entities=False).n_observed == 9


def test_symmetric_real_data_lists_each_pair_once():
    data = array(PATH * 0.5)
    assert_array_equal(data.to_numpy(), np.where(np.eye(3), NAN, PATH * 0.5))
    assert len(data.cells) == 3


def test_layers_given_in_full_keep_their_diagonal():
    data = array(np.stack([PATH, PATH]))
    assert (data.shared, data.undirected, data.self_loops, data.n_observed) == ((1, 2), True, True, 12)


def test_an_asymmetric_array_shares_nothing_unless_told():
    assert array(np.triu(PATH)).shared is None
    told = array(np.triu(PATH), same_entities=True)
    assert (told.shared, told.undirected) == ((0, 1), False)


def test_an_observed_mirror_fills_an_undirected_gap():
    data = array([[NAN, 1, 0], [NAN, NAN, 1], [NAN, NAN, NAN]], undirected=True)
    assert_array_equal(data.to_numpy(), np.where(np.eye(3), NAN, PATH))


def test_one_triangle_of_a_sparse_matrix_stands_for_both():
    data = array(scipy.sparse.csr_array(np.triu(PATH)), undirected=True)
    assert_array_equal(data.to_numpy(), array(PATH).to_numpy())


def test_sparse_data_stays_sparse():
    data = array(scipy.sparse.coo_array(([3, 20], ([0, 99_999], [5, 7])), shape=(100_000, 200_000)))
    assert (data.volume, len(data.cells), value(data, 99_999, 7)) == (2 * 10**10, 2, 20)


def test_a_square_frame_is_matched_by_label():
    frame = pd.DataFrame(PATH, index=list("abc"), columns=list("abc"))[list("bca")]
    data = array(frame)
    assert labels(data) == [list("abc")] * 2
    assert_array_equal(data.to_numpy(), array(PATH).to_numpy())


def test_a_pivot_table_keeps_names_and_numeric_labels():
    long = pd.DataFrame({"user": [1, 1, 2, 2], "item": [1, 2, 1, 2], "stars": [5, 4, 3, 1]})
    for source in (
        long,
        long.pivot(index="user", columns="item", values="stars"),
        long.set_index(["user", "item"]).stars,
    ):
        data = array(source)
        assert (data.axes, data.shared, data.kind, value(data, 2, 1)) == (
            ("user", "item"),
            None,
            "ordinal",
            3,
        )


def test_a_wide_frame_may_hold_its_labels_in_the_first_column():
    data = array(pd.DataFrame({"site": ["x", "y"], "oak": [0, 12], "elm": [3, 0]}))
    assert (labels(data), value(data, "y", "oak")) == ([["x", "y"], ["oak", "elm"]], 12)


def test_a_filtered_long_frame_is_still_long():
    frame = pd.DataFrame({"from": list("cabz"), "to": list("abcz")}).iloc[[2, 0, 1]]
    data = array(frame)
    assert (labels(data)[0], data.undirected, data.n_nonzero) == (list("bca"), False, 3)


def test_a_data_array_keeps_its_dimensions():
    source = xr.DataArray(
        np.arange(6).reshape(2, 3), {"day": pd.date_range("2020-01-01", periods=2)}, ("day", "site")
    )
    data = array(source)
    assert (data.axes, value(data, "2020-01-02", 2)) == (("day", "site"), 5)


def test_one_message_holds_every_open_question():
    frame = pd.DataFrame({"source": list("aabc"), "target": list("bbcd"), "weight": [1, 2, 30, 4]})
    with pytest.raises(ArrayonError) as refusal:
        array(frame)
    for flag in ("--duplicates sum", "--undirected", "--directed", "--unlisted zero", 'unlisted="missing"'):
        assert flag in str(refusal.value)
    data = array(frame, duplicates="sum", undirected=True, unlisted="zero")
    assert (value(data, "b", "a"), value(data, "a", "d")) == (3, 0)


@pytest.mark.parametrize(
    ("rule", "merged"), [("sum", 12), ("mean", 4), ("max", 6), ("min", 2), ("first", 4), ("last", 2)]
)
def test_duplicates(rule, merged):
    frame = pd.DataFrame({"user": list("aaaab"), "item": list("xxxxy"), "value": [4, 6, NAN, 2, 1]})
    assert value(array(frame, duplicates=rule, unlisted="missing"), "a", "x") == merged


def test_undirected_sums_add_both_orders_unless_every_pair_is_stored_twice():
    log = pd.DataFrame({"from": list("aba"), "to": list("bac")})
    assert value(array(log, undirected=True, duplicates="sum"), "a", "b") == 2
    assert value(array(log[:2].assign(n=7), undirected=True, duplicates="sum"), "a", "b") == 7


@pytest.mark.parametrize(("rule", "merged"), [("mean", 5), ("last", 4), ("first", 1)])
def test_the_repeats_of_an_undirected_pair_are_merged_all_at_once(rule, merged):
    log = pd.DataFrame({"from": list("abaa"), "to": list("babc"), "value": [1, 10, 4, 2]})
    assert value(array(log, undirected=True, duplicates=rule, unlisted="zero"), "a", "b") == merged


def test_a_large_knowledge_graph_does_not_list_its_diagonal():
    facts = [(f"e{n}", f"r{n % 50}", f"e{(n + 1) % 2000}") for n in range(2000)]
    frame = pd.DataFrame(facts, columns=["head", "relation", "tail"])
    data = array(frame)
    assert len(CellStatistics.of(data).cells) == len(facts)
    assert not data.self_loops


def test_a_complete_undirected_matrix_has_no_missing_cells():
    assert "missing" not in array(np.array([[0, 1.5, 2.5], [1.5, 0, 0.1], [2.5, 0.1, 0]])).describe()


def test_nodes_that_are_tuples_can_be_asked_for():
    data = array(nx.grid_2d_graph(3, 3))
    assert data.values_at(find_cells(data, [((0, 0), (0, 1)), ((0, 0), (1, 1))])).tolist() == [1, 0]


def test_a_few_agreeing_pairs_do_not_make_partial_data_undirected():
    frame = pd.DataFrame({"from": list("abacde"), "to": list("bacdea"), "score": [2.5, 2.5, 1, 2, 3, 4]})
    assert not array(frame, unlisted="missing").undirected


def test_a_graph_keeps_its_nodes_and_weights():
    graph = nx.Graph([("b", "a", {"weight": 3}), ("a", "c")])
    graph.add_node("alone")
    data = array(graph)
    assert (labels(data)[0], data.kind, data.undirected) == (["b", "a", "c", "alone"], "count", True)
    assert [value(data, "a", other) for other in ("b", "c", "alone")] == [3, 1, 0]
    assert array(graph, value="none").kind == "binary"
    assert array(graph, undirected=False).n_nonzero == 4


def test_a_directed_graph_is_not_asked_about():
    data = array(nx.DiGraph([(0, 1), (1, 2)]))
    assert (data.undirected, value(data, 0, 1), value(data, 1, 0)) == (False, 1, 0)


def test_a_bipartite_graph_has_two_modes():
    graph = nx.davis_southern_women_graph()
    data = array(graph)
    assert labels(data) == [graph.graph["top"], graph.graph["bottom"]]
    assert_array_equal(data.to_numpy(), nx.bipartite.biadjacency_matrix(graph, *labels(data)).toarray())


def test_an_array_passes_through():
    data = array(PATH)
    assert array(data) is array(data, kind=None) is data


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ([], {}, "axes"),
        (np.zeros((0, 3)), {}, "empty"),
        (pd.DataFrame(), {}, "empty"),
        (nx.Graph(), {}, "empty"),
        ([[1, 0], [1]], {}, "different lengths"),
        (np.full((2, 3), NAN), {}, "No cell is observed"),
        ([[1, NAN, 1], [NAN, 1, 1]], {}, "Every observed cell is 1"),
        ([[np.inf, 1, 2]], {}, "finite"),
        ([[1j, 0]], {}, "complex"),
        ("links.csv", {}, "arrayon.read"),
        ({"a": 1}, {}, "from a dict"),
        (PATH, {"kind": "ranked"}, "Unknown kind"),
        (PATH, {"undirect": True}, "Did you mean 'undirected'"),
        (PATH * 2, {"kind": "binary"}, "0 or 1"),
        (PATH, {"axes": "a,b,c"}, "3 names"),
        (np.triu(PATH), {"undirected": True}, r"\('0', '1'\) holds 1 and cell \('1', '0'\) holds 0"),
        (np.eye(2, 3), {"undirected": True}, "No two axes"),
        (np.arange(8).reshape(2, 2, 2), {"same_entities": True}, "Which two axes"),
        (nx.MultiGraph([(0, 1), (1, 0), (1, 2)]), {}, "--duplicates"),
        (nx.Graph([(1, "1")]), {}, "stands twice"),
        (scipy.sparse.coo_array(([1, 1], ([0, 0], [1, 1])), shape=(2, 3)), {}, "--duplicates"),
        (pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}), {}, "row 1, column 'from' is empty"),
        (pd.DataFrame(PATH, list("abc"), list("ABC")), {}, "nearly the same labels"),
    ],
)
def test_refusals(source, options, cause):
    with pytest.raises(ArrayonError, match=cause):
        array(source, **options)
