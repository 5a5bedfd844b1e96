"""Tables that can mean two things, and the options that settle them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from arrayon.errors import ArrayonError
from arrayon.reading.construct import array
from arrayon.reading.files import read, read_cells

FILES = Path(__file__).with_name("misread")
PLOTS = "plot,a,b,c,d,e\n507,0,1,2,0,0\n88,4,0,0,3,1\n"
TRADE = "batch,from,to,distance,exports\nq,x,y,1.5,20\nr,y,x,1.5,30\n"


@pytest.fixture(params=["file", "frame"])
def table(request, saved):
    """Reads CSV text by one of the two routes, which must agree."""
    if request.param == "file":
        return lambda text, **options: read(saved(text), **options)
    return lambda text, **options: array(pd.read_csv(io.StringIO(text)), **options)


def test_ratings_without_a_header_are_asked_about():
    options = {"axes": "0,1", "value": 2, "unlisted": "missing"}
    with pytest.raises(ArrayonError, match=r"--same-entities false\)\n +source \(3\) x target \(5\)"):
        read(FILES / "ratings-no-header.tsv", **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 1\n1 2\n2 1\n3 2\n", {}),
        ("1,1,view\n2,1,buy\n1,2,buy\n2,3,view\n", {}),
        ("ann,Up\nbob,Jaws\nAmelie,Big\nann,Amelie\n", {}),
        ("user,film,rating\n1,1,5\n2,1,3\n1,2,4\n", {"undirected": False, "unlisted": "missing"}),
    ],
)
def test_labels_that_merely_overlap_are_never_one_set(saved, text, options):
    with pytest.raises(ArrayonError, match="--same-entities false"):
        read(saved(text), **options)


def test_whole_numbers_that_start_a_matrix_are_asked_about(table):
    with pytest.raises(ArrayonError, match=r"(?s)--row-labels.*column \(5\).*--no-row-labels.*column \(6\)"):
        table(PLOTS)
    assert list(table(PLOTS, row_labels=True).labels[0]) == ["507", "88"]
    assert table(PLOTS, row_labels=False).values.sum() == 606


def test_a_narrow_matrix_under_a_heading_of_ids(table):
    assert table("site_id,oak,elm\n507,0,12\n88,4,0\n91,1,1\n").shape == (3, 2)


def test_a_column_of_text_in_a_matrix_is_asked_about(table):
    text = (FILES / "otu-taxonomy.tsv").read_text().partition("\n")[2].replace("\t", ",")
    with pytest.raises(ArrayonError, match="--drop taxonomy"):
        table(text)
    assert table(text, drop="taxonomy").values.sum() == table(text, drop=[7]).values.sum() == 112


@pytest.mark.parametrize("options", [{"drop": "batch,distance"}, {"drop": [0, 3], "value": 4, "axes": "1,2"}])
def test_positions_count_dropped_columns(table, entries, options):
    assert entries(table(TRADE, **options)) == {("x", "y"): 20, ("y", "x"): 30}


def test_a_number_in_the_first_row_is_no_name_to_drop(saved):
    assert read(saved("2,0,1\n0,5,7\n"), drop="2", layout="matrix").to_numpy().tolist() == [[2, 0], [0, 5]]


@pytest.mark.parametrize(
    ("options", "cause"), [({"drop": "weight"}, "Unknown column"), ({"drop": "to", "axes": "1,2"}, "twice")]
)
def test_a_column_that_cannot_be_dropped(table, options, cause):
    with pytest.raises(ArrayonError, match=cause):
        table(TRADE, **options)


def test_only_a_table_has_columns_to_drop():
    with pytest.raises(ArrayonError, match="Only a table"):
        array(np.eye(3), drop=[0])


def test_a_name_finds_its_heading_behind_a_comment_mark():
    data = read(FILES / "string-export.tsv", axes="node1,node2", value="combined_score", unlisted="zero")
    assert (data.shape, data.undirected) == ((3, 3), True)


def test_a_dash_is_a_sign_only_beside_a_plus(saved, entries):
    assert sorted(entries(read(FILES / "signs.csv", unlisted="zero")).values()) == [*"+++---"]
    assert read(saved(",x,y\na,yes,-\nb,no,yes\n")).n_observed == 3


def test_ids_that_passed_through_floating_point(saved):
    data = read(FILES / "float-ids.csv", unlisted="zero")
    assert list(data.labels[0]) == ["1", "2", "3"]
    assert list(read_cells(FILES / "float-ids.csv", data)["target"]) == ["2", "3", "1", "1"]
    versions = read(saved("user,item\nann,1\nann,1.0\nbob,1.1\n"))
    assert list(versions.labels[1]) == ["1", "1.0", "1.1"]


def test_a_comment_that_looks_like_a_row_is_neither_dropped_nor_read(saved):
    matrix = ",x,y\nsales,12,3\n{},4,5\n"
    with pytest.raises(ArrayonError, match=r"Row 3, .* may be a comment or data"):
        read(saved(matrix.format("# of shops")))
    for written in ('"# of shops"', "% change"):
        assert read(saved(matrix.format(written))).labels[0][1] == written.strip('"')


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_rounding_gives_a_matrix_no_direction(precision):
    grid = np.corrcoef(np.random.default_rng(0).normal(size=(4, 30))).astype(precision)
    grid[0, 1] = np.nextafter(grid[1, 0], precision(2))
    grid[2, 3], grid[3, 2] = 0, 1e-17
    assert array(pd.DataFrame(grid, list("abcd"), list("abcd"))).undirected
    assert array(grid).undirected
    grid[0, 1] += 1e-4
    assert not array(pd.DataFrame(grid, list("abcd"), list("abcd"))).undirected


def test_large_counts_that_differ_by_one_have_a_direction():
    assert not array([[0, 10**9], [10**9 + 1, 0]], same_entities=True).undirected
