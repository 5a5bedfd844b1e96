"""Every format, written by its own library and read back, whole or damaged."""

import contextlib
import gzip
import json
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from arrayon.errors import ArrayonError
from arrayon.reading.files import read


def names(prefix, size):
    return [f"{prefix} {number}" for number in range(size, 0, -1)]


def frame(grid):
    return pd.DataFrame(grid, names("r\u00e9", len(grid)), names("c,", grid.shape[1]))


def long_frame(grid):
    return frame(grid).rename_axis("row").reset_index().melt("row", var_name="column")


def write_mat(grid, path):
    scipy.io.savemat(path, {"grid": grid})


def write_tns(grid, path):
    cells = "".join(f"{row + 1} {column + 1} {grid[row, column]}\n" for row, column in np.ndindex(grid.shape))
    path.write_text(f"2\n{len(grid)} {grid.shape[1]}\n{cells}")


LABELLED = {
    "wide.csv": lambda grid, path: frame(grid).to_csv(path),
    "wide.xlsx": lambda grid, path: frame(grid).to_excel(path),
    "wide.parquet": lambda grid, path: frame(grid).to_parquet(path),
    "long.tsv.gz": lambda grid, path: long_frame(grid).to_csv(path, sep="\t"),
    "long.csv.zip": lambda grid, path: long_frame(grid).to_csv(path, index=False),
    "long.xlsx": lambda grid, path: long_frame(grid).to_excel(path, index=False),
    "long.parquet": lambda grid, path: long_frame(grid).to_parquet(path),
    "grid.nc": lambda grid, path: xr.DataArray(frame(grid), name="grid").to_netcdf(path, engine="h5netcdf"),
    "classic.nc": lambda grid, path: xr.DataArray(frame(grid), name="grid").to_netcdf(path, engine="scipy"),
}
UNLABELLED = {
    "grid.npy": lambda grid, path: np.save(path, grid),
    "grid.npz": lambda grid, path: np.savez_compressed(path, grid=grid, sizes=np.arange(3)),
    "sparse.npz": lambda grid, path: scipy.sparse.save_npz(path, scipy.sparse.csr_array(grid)),
    "grid.mat": write_mat,
    "sparse.mat": lambda grid, path: write_mat(scipy.sparse.csc_array(grid), path),
    "grid.mtx": lambda grid, path: scipy.io.mmwrite(path, grid),
    "sparse.mtx": lambda grid, path: scipy.io.mmwrite(path, scipy.sparse.coo_array(grid)),
    "grid.tns": write_tns,
}
GRAPHS = {
    "graph.graphml": nx.write_graphml,
    "graph.gml": nx.write_gml,
    "graph.net": nx.write_pajek,
    "graph.gexf": nx.write_gexf,
    "graph.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
}
NUMBERS = [
    st.sampled_from([0.0, 1.0]),
    st.integers(0, 10**6).map(float),
    st.floats(-1e9, 1e9).map(lambda x: round(x, 5)),
]


@st.composite
def grids(draw):
    """Not square, so that the two axes stay apart, and with a zero, so that something is observed."""
    shape = draw(st.sampled_from([(2, 3), (5, 2), (3, 7)]))
    grid = draw(arrays(float, shape, elements=draw(st.sampled_from(NUMBERS)) | st.just(np.nan)))
    grid[0, 0] = 0
    return grid


@pytest.mark.parametrize("name", [*LABELLED, *UNLABELLED])
@settings(max_examples=15)
@given(grid=grids())
def test_an_array_reads_back(saved, name, grid):
    path = saved(b"", name)
    (LABELLED | UNLABELLED)[name](grid, path)
    data = read(path, kind="real", decimal="point")
    assert_array_equal(data.to_numpy(), grid)
    if name in LABELLED:
        assert [list(labels) for labels in data.labels] == [list(axis) for axis in frame(grid).axes]


@pytest.mark.parametrize("name", GRAPHS)
@settings(max_examples=15)
@given(weights=arrays(int, (4, 4), elements=st.sampled_from([0, 2, 30])), directed=st.booleans())
def test_a_graph_reads_back(saved, name, weights, directed):
    weights = weights if directed else np.maximum(weights, weights.T)
    nodes = names("node", 4)
    graph = nx.from_pandas_adjacency(
        pd.DataFrame(weights, nodes, nodes), nx.DiGraph if directed else nx.Graph
    )
    path = saved(b"", name)
    GRAPHS[name](graph, path)
    data = read(path, self_loops=True)
    assert_array_equal(data.to_numpy(), weights)
    assert list(data.labels[0]) == nodes
    assert data.undirected or directed


@given(st.data())
def test_shuffling_rows_changes_no_cell(saved, entries, source):
    entity = st.sampled_from(["007", "7", "NA", "ann", "b c"])
    cells = st.tuples(entity, st.sampled_from(["is", "has"]), entity)
    values = source.draw(st.dictionaries(cells, st.integers(2, 99), min_size=1))
    rows = source.draw(st.permutations([f"{','.join(cell)},{value}\n" for cell, value in values.items()]))
    data = read(saved("head,relation,tail,count\n" + "".join(rows)), unlisted="zero", undirected=False)
    assert entries(data) == values


@pytest.mark.parametrize("name", [*LABELLED, *UNLABELLED, *GRAPHS])
@settings(max_examples=25)
@given(junk=st.binary(max_size=8), start=st.floats(0, 1), cut=st.sampled_from([0, 1, 4, 10**6]))
def test_a_damaged_file_ends_in_an_array_or_a_refusal(saved, name, junk, start, cut):
    path = saved(b"", name)
    content = nx.path_graph(4) if name in GRAPHS else np.arange(6.0).reshape(2, 3)
    (LABELLED | UNLABELLED | GRAPHS)[name](content, path)
    whole = path.read_bytes()
    place = int(start * len(whole))
    with contextlib.suppress(ArrayonError):
        assert read(saved(whole[:place] + junk + whole[place + cut :], name)).n_observed > 0


@settings(max_examples=400)
@given(
    st.binary()
    | st.lists(st.sampled_from([*',,,;\t  \n\n\n"#01-.ab', "from", "to", "value", "NA"])).map("".join)
)
def test_any_text_ends_in_an_array_or_a_refusal(saved, content):
    with contextlib.suppress(ArrayonError):
        assert read(saved(content)).n_observed > 0


def test_indices_in_a_file_are_its_labels(saved, entries):
    market = read(saved("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2", "a.mtx"))
    assert (entries(market), market.undirected) == ({("1", "2"): 1, ("2", "3"): 1}, True)
    assert entries(read(saved("1 2 1 5\n2 1 3 12\n", "a.tns"))) == {("1", "2", "1"): 5, ("2", "1", "3"): 12}
    assert read(saved("0 2 1 5\n2 1 3 12\n", "a.tns")).shape == (3, 3, 4)


def test_every_section_of_a_pajek_file_is_read(saved, entries):
    text = (
        '*Vertices 3\n1 "a b"\n3 c\n*Arcs :1 "owes"\n1 2 4\n*Edges :2 "knows"\n2 3 c Red\n*Arcslist :3\n3 1\n'
    )
    assert entries(read(saved(text, "a.net"))) == {
        ("a b", "2", "owes"): 4,
        ("2", "c", "knows"): 1,
        ("c", "2", "knows"): 1,
        ("c", "a b", "3"): 1,
    }
    assert entries(read(saved("*Vertices 3 1\n*Matrix\n0 1\n", "a.net"))) == {("1", "3"): 1}


def test_matlab_variables_and_names(saved):
    path, people = saved(b"", "a.mat"), np.array(["ann", "bob", "cat"], object)
    scipy.io.savemat(path, {"links": np.eye(3, k=1), "traits": np.eye(3, 2), "people": people})
    with pytest.raises(ArrayonError, match="--variable links"):
        read(path)
    data = read(path, variable="links")
    assert (list(data.labels[1]), data.shared) == (list(people), (0, 1))


def test_a_matlab_file_that_crashes_its_parser_is_refused(saved):
    path = saved(b"", "a.mat")
    write_mat(np.eye(2, 3), path)
    doubles = np.array([9, 48], np.uint32).tobytes()
    with pytest.raises(ArrayonError, match="not a readable MATLAB file"):
        read(saved(path.read_bytes().replace(doubles, np.array([0, 48], np.uint32).tobytes()), "a.mat"))


def test_pickles_are_never_loaded(saved):
    path = saved(b"", "a.npy")
    np.save(path, np.array([[{}, {}]], object))
    with pytest.raises(ArrayonError, match="pickled"):
        read(path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n9999 9999 1000000000000\n1 1 2\n", "limit"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n9999 9999 90000000\n1 1 2\n",
            "does not hold",
        ),
        ("a.mtx", "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n", "limit"),
        ("a.tns", "2\n1000000000000 5\n1 1 1\n", "limit"),
        ("a.tns", "999999999 1 1\n", "limit"),
        ("a.tns", "2 3\n4 5\n1 1 1\n", "claims 3 cells"),
        ("a.tns", "2\n4 5\n1 6 1\n", "cells need"),
        ("a.tns", "1 1 1\n1 x 1\n", "'x' in row 2, column 2"),
        ("a.net", "*Vertices 1000000000000\n*Edges\n1 2\n", "limit"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "'3' in row 3, column 2"),
        ("a.xls", "old", "Save it as"),
    ],
)
def test_claims_are_checked(saved, name, text, cause):
    with pytest.raises(ArrayonError, match=cause):
        read(saved(text, name))


def test_binary_headers_are_checked_before_loading(tmp_path):
    import h5netcdf

    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        )
    with h5netcdf.File(tmp_path / "a.nc", "w") as file:
        file.dimensions = {"x": 10**6, "y": 10**6}
        file.create_variable("grid", ("x", "y"), float, chunks=(10, 10))
    for name in ("a.npy", "a.nc"):
        with pytest.raises(ArrayonError, match="1,000,000,000,000 cells"):
            read(tmp_path / name)


def test_a_sheet_with_a_far_corner_is_refused(tmp_path):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = 1, 2
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(ArrayonError, match="limit"):
        read(tmp_path / "a.xlsx")


def test_an_archive_that_expands_without_end_is_refused(saved):
    block = b"0," * 2**23
    with pytest.raises(ArrayonError, match="expands to more than"):
        read(saved(gzip.compress(block) * 17, "a.csv.gz"))
    path = saved(b"", "a.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.csv", "w") as member:
        member.writelines([block] * 17)
    for name in ("a.zip", "a.npz", "a.xlsx"):
        with pytest.raises(ArrayonError, match="expands to more than"):
            read(saved(path.read_bytes(), name))
