import numpy as np
import pandas as pd
import pytest

from arrayon.errors import ArrayonError
from arrayon.reading.construct import array
from arrayon.reading.lookup import NamedCells, find_cells, find_values

DATA = array(pd.DataFrame([[0, 1, 1], [1, 0, 0]], ["ann", "bob"], [7, 1, 0]), axes="person,item")


@pytest.mark.parametrize(
    "cells",
    [
        [("bob", 7), ("ann", "0")],
        iter([("bob", 7.0), ("ann", np.int64(0))]),
        np.array([["bob", "7"], ["ann", "0"]]),
        pd.DataFrame({"note": "x", "Item": [7, 0], "person": ["bob", "ann"]}),
        pd.DataFrame({"who": ["bob", "ann"], "what": [7, 0], "note": "x"}),
        pd.DataFrame({"item": [7, 0], "who": ["bob", "ann"]}),
    ],
)
def test_an_integer_is_a_label_and_never_a_position(cells):
    found = find_cells(DATA, cells)
    assert (found.tolist(), found.dtype) == ([[1, 0], [0, 2]], np.int32)


def test_one_cell_and_none():
    assert find_cells(DATA, ("bob", 1)).tolist() == [[1, 1]]
    assert find_cells(DATA, []).shape == find_cells(DATA, pd.DataFrame()).shape == (0, 2)


def test_unknown_labels_can_be_kept():
    cells = [("cat", 7), ("ann", 9)]
    assert find_cells(DATA, cells, unknown="keep").tolist() == [[-1, 0], [0, -1]]
    assert [list(labels) for labels in NamedCells(DATA, cells).labels] == [["cat", "ann"], ["7", "9"]]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([("anne", 7)], "Unknown label 'anne' on axis 'person'. Did you mean 'ann'"),
        ([("ann", 7, 1)], "needs 2 labels"),
        ([("ann", 7), ("bob",)], "needs 2 labels"),
        ([()], "needs 2 labels"),
        ("ab", "needs 2 labels"),
        (pd.DataFrame({"person": ["ann"]}), "needs 2 labels"),
    ],
)
def test_bad_cells(cells, cause):
    with pytest.raises(ArrayonError, match=cause):
        find_cells(DATA, cells)


def test_categories_are_given_by_name():
    signs, cells = array([[-1, 0, 1]]), np.array([[0, 0], [0, 1]])
    assert find_values(signs, cells, [1, -1.0]).tolist() == [2, 0]
    with pytest.raises(ArrayonError, match="Unknown category '2'"):
        find_values(signs, cells, [1, 2])


@pytest.mark.parametrize(("values", "cause"), [([1, 0], "1 cells"), ([2], "0 or 1"), (["yes"], "'yes'")])
def test_bad_values(values, cause):
    with pytest.raises(ArrayonError, match=cause):
        find_values(DATA, np.array([[0, 0]]), values)
