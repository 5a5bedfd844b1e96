import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayon.errors import ArrayonError
from arrayon.reading.construct import array
from arrayon.reading.files import read_cells
from arrayon.reading.spreadsheet_text import protect, unprotect

DATA = array(pd.DataFrame([[0, 1, 1], [1, 0, 0]], ["ann", "bob"], ["007", "NA", "x"]), axes="person,film")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("bob,007\nann,NA\n", {}),
        ("bob\t007\t1\nann\tNA\t0\n", {}),
        ("mean,Film,Person\n0.5,007,bob\n0.1,NA,ann\n", {}),
        ("user,item\r\nbob,007\r\nann,NA", {}),
        (",user,item\n0,bob,007\n1,ann,NA\n", {}),
        ("who,what\nbob,007\nann,NA\n", {"header": True}),
        ("1,007,bob\n0,NA,ann\n", {"axes": "2,1"}),
    ],
)
def test_columns_are_matched_by_name_or_by_order(saved, text, options):
    cells = read_cells(saved(text), DATA, **options)
    assert cells.to_dict("list") == {"person": ["bob", "ann"], "film": ["007", "NA"]}


def test_one_row_is_a_cell_or_a_header(saved):
    assert [len(read_cells(saved(text), DATA)) for text in ("new,x\n", "person,film\n")] == [1, 0]


@pytest.mark.parametrize(("text", "cause"), [("zed,y\nann,x\n", "--header"), ("ann,x\nbob,\n", "row 2")])
def test_no_row_is_dropped_in_silence(saved, text, cause):
    with pytest.raises(ArrayonError, match=cause):
        read_cells(saved(text), DATA)


def test_only_formulas_are_protected():
    labels = ["=1+1", "@home", "-x", "+a", "-1.5", "+3", "it's", "'tis"]
    assert list(map(protect, labels)) == ["'=1+1", "'@home", "'-x", "'+a", *labels[4:]]


@given(st.text("'=+-@1a. "))
def test_protection_can_be_undone(label):
    assert unprotect(protect(label)) == label


@given(st.lists(st.text("'=+-@1a,;\"#", min_size=1), min_size=1))
def test_protected_output_reads_back(saved, labels):
    path = saved("")
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([DATA.axes, *([protect(label), "x"] for label in labels)])
    assert list(read_cells(path, DATA)["person"]) == labels
