"""What a file states, by its header or by the type of a value, is read as stated."""

import json
import zipfile
from decimal import Decimal
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from arrayon.errors import ArrayonError
from arrayon.reading.construct import array
from arrayon.reading.files import read

FILES = Path(__file__).with_name("misread")
MARKET = "%%MatrixMarket matrix coordinate {} general\n% 1 d\n2 3 2\n1 1 {}\n2 3 4\n"


@pytest.mark.parametrize(
    ("name", "shape", "direction", "total"),
    [
        ("out.konect-bip", (5, 3), None, 7),
        ("out.konect-timed", (4, 4), "directed", 6),
        ("snap-directed.txt", (4, 4), "directed", 4),
        ("skew.mtx", (3, 3), "directed", 0),
        ("fortran.mtx", (2, 3), None, 150.25),
        ("exponent.gml", (3, 3), "undirected", 2.50001),
        ("default-for-all.graphml", (3, 3), "undirected", 6.5),
        ("pajek-relation-per-line.net", (4, 4, 2), "directed", 3),
        ("tiny.gexf", (3, 3), "undirected", 2),
        ("node-link.json", (3, 3), "undirected", 2),
        ("triples.nt", (3, 2, 3), "directed", 4),
        ("typed-decimals.xlsx", (2, 2), None, 10.125),
        ("otu-numeric-ids.tsv", (4, 6), None, 112),
        ("matrix-numeric-ids.csv", (4, 6), None, 112),
        ("late-comment.csv", (3, 3), "directed", 4),
    ],
)
def test_a_file_that_needs_no_option(name, shape, direction, total):
    data = read(FILES / name)
    assert (data.shape, data.shared and ("undirected" if data.undirected else "directed")) == (
        shape,
        direction,
    )
    assert data.values.sum() == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("escaped-quotes.net", ['say "hi" x', "b", "c", "a\\b"]),
        ("quoted-spaces.txt", ["a  b", "c", "a b", "d"]),
        ("tiny.gexf", ["ash", "elm", "fir"]),
        ("otu-numeric-ids.tsv", ["501234", "88211", "730019", "4410"]),
    ],
)
def test_labels_are_as_written(name, labels):
    assert list(read(FILES / name).labels[0]) == labels


@pytest.mark.parametrize(
    ("name", "cause"),
    [("formula.xlsx", "Cell C2"), ("ucinet-isolates.dl", "UCINET"), ("ucinet-two-layers.dl", "UCINET")],
)
def test_a_file_that_is_refused(name, cause):
    with pytest.raises(ArrayonError, match=cause):
        read(FILES / name)


def test_konect_gives_the_nodes_the_direction_and_the_meaning_of_gaps(saved, entries):
    data = read(saved("% sym posweighted\n% 2 4 4\n3 1 1.125\n1 2 2\n"))
    assert (data.shape, data.undirected, data.unlisted) == ((4, 4), True, "zero")
    assert entries(data) == {("1", "2"): 2, ("1", "3"): 1.125}
    ratings = saved("% bip weighted\n1 1 5 874965758\n2 2 3 874965759\n")
    assert (read(ratings).shared, read(ratings).unlisted) == (None, "missing")
    assert read(ratings, axes="0,1", value=2, unlisted="zero").unlisted == "zero"
    with pytest.raises(ArrayonError, match="from 1 to 2, but an edge has '3'"):
        read(saved("% asym unweighted\n% 1 2 2\n1 3\n"))


@pytest.mark.parametrize(
    "text", ["# Undirected graph: a\n1\t2\n3\t2\n", "# Directed graph: a\n1\t2\n2\t1\n2\t3\n3\t2\n"]
)
def test_snap_edges_are_undirected_by_the_header_or_by_being_stored_twice(saved, text):
    data = read(saved(text))
    assert (data.shape, data.undirected, data.n_nonzero) == ((3, 3), True, 2)


def test_matrix_market_numbers_are_read_whole_or_refused(saved):
    assert read(saved(MARKET.format("integer", "1e3"), "a.mtx")).values.sum() == 1004
    for number in ("1,5", "2x", "1.5-100"):
        with pytest.raises(ArrayonError, match=f"'{number}' in row 4"):
            read(saved(MARKET.format("real", number), "a.mtx"))


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_typed_number_is_never_parsed_again(saved, decimal):
    tensor = read(saved("1 1 1.125\n2 3 2\n", "a.tns"), decimal=decimal)
    network = read(saved("*Vertices 3\n*Arcs\n1 2 1.125\n2 3 2\n", "a.net"), decimal=decimal)
    lists = array([[1.125, None, 2]], decimal=decimal)
    exact = array([[Decimal("1.125"), Decimal(2)]], decimal=decimal)
    assert [data.values.sum() for data in (tensor, network, lists, exact)] == [3.125] * 4
    assert read(FILES / "typed-decimals.xlsx", decimal=decimal).values.sum() == 10.125


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_text_in_a_sheet_is_parsed_beside_its_typed_numbers(tmp_path):
    rows = [["from", "to", "value"], ["a", "b", 1.125], ["b", "a", "2,5"], ["b", "c", "1.250,5"]]
    assert read(workbook(tmp_path / "a.xlsx", rows), unlisted="zero").values.tolist() == [1.125, 2.5, 1250.5]


@pytest.mark.parametrize(
    ("stored", "value"), [("><f>1+4</f><v>5</v>", 5), (' t="str"><f>""</f><v></v>', np.nan)]
)
def test_a_formula_gives_its_stored_value(tmp_path, stored, value):
    with zipfile.ZipFile(FILES / "formula.xlsx") as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            before, cell, after = old.read(name).decode().partition('<c r="C2"')
            new.writestr(name, before + (cell and cell + stored + after[after.index("</c>") :]))
    assert_array_equal(read(tmp_path / "a.xlsx").to_numpy(), [[1, value, 0], [2, 0, 3]])


def test_pajek_relations_on_lines_take_the_names_of_sections(saved, entries):
    text = '*Vertices 2\n1 "C:\\" 0.1\n*Arcs :1 "owes"\n*Arcs :2 "pays"\n*Arcs\n1: 1 2 4\n2: 2 1\n'
    assert entries(read(saved(text, "a.net"))) == {("C:\\", "2", "owes"): 4, ("2", "C:\\", "pays"): 1}


def test_gml_exponents_inside_labels_stay(saved):
    text = 'graph [ node [id 0 label "1e5"] node [id 1 label "b"] edge [source 0 target 1 weight -2E+3] ]'
    data = read(saved(text, "a.gml"))
    assert (list(data.labels[0]), data.values.tolist()) == (["1e5", "b"], [-2000])


def test_no_edge_replaces_another(saved):
    gexf = (
        (FILES / "tiny.gexf").read_text().replace("</edges>", '<edge id="0" source="0" target="1"/></edges>')
    )
    links = [{"source": 0, "target": 1, "key": 0}] * 2 + [{"source": 1, "target": 2}]
    document = {"multigraph": False, "nodes": [{"name": name} for name in "abc"], "links": links}
    for path in (saved(gexf, "a.gexf"), saved(json.dumps(document), "a.json")):
        assert read(path, duplicates="sum").values.tolist() == [2, 1]


def test_node_link_json_that_does_not_state_a_direction_can_be_given_one():
    data = read(FILES / "node-link.json", undirected=False)
    assert (data.undirected, data.n_nonzero) == (False, 2)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([{"a": 1}], "only as a graph"),
        (nx.node_link_data(nx.Graph(["ab"])) | {"edges": [{"source": 0, "target": 1}]}, "each link must"),
    ],
)
def test_other_json_is_refused(saved, document, cause):
    with pytest.raises(ArrayonError, match=cause):
        read(saved(json.dumps(document), "a.json"))
