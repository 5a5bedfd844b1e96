"""A polars or Arrow frame means what the same pandas frame does."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from arrayon.reading.arrivals import add_entities
from arrayon.reading.construct import array
from arrayon.reading.lookup import find_cells

RATINGS = {"user": [1, 1, 2, 3], "item": [1, 2, 1, 5], "rating": [5.0, 3.0, None, 1.5]}
DATA = array(pd.DataFrame(RATINGS), unlisted="missing")

pytestmark = pytest.mark.parametrize("frame", [pl.DataFrame, pa.table, pa.record_batch])


@pytest.mark.parametrize(
    "columns", [RATINGS, {"site": ["x", "y"], "oak": [0, 12], "elm": [3, 0]}], ids=["long", "wide"]
)
def test_an_array(frame, columns):
    data, expected = (array(make(columns), unlisted="missing") for make in (frame, pd.DataFrame))
    assert data.describe() == expected.describe()
    assert [list(own) for own in data.labels] == [list(own) for own in expected.labels]
    assert_array_equal(data.to_numpy(), expected.to_numpy())


def test_cells_are_matched_by_name(frame):
    assert find_cells(DATA, frame({"item": [5, 1], "user": [1, 3]})).tolist() == [[0, 2], [2, 0]]


def test_new_entities_bring_their_values(frame):
    grown = add_entities(DATA, frame({"rating": [2.5], "item": [5], "user": [9]}), None, None)
    assert grown.values_at(find_cells(grown, (9, 5))).tolist() == [2.5]
