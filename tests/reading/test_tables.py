import bz2
import gzip
import io
import lzma
import sys
from compression import zstd

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from arrayon.errors import ArrayonError
from arrayon.reading.files import read

FLOWS = "origin,destination,count\nOslo,Rome,1250\nRome,Oslo,3\nRome,Bern,40\n"
FLOW_CELLS = {("Oslo", "Rome"): 1250, ("Rome", "Oslo"): 3, ("Rome", "Bern"): 40}
MATRIX = ",oak,elm,ash\nhill,0.5,-1.25,2\nbog,3,4.5,6\n"
MATRIX_VALUES = [[0.5, -1.25, 2], [3, 4.5, 6]]


@pytest.mark.parametrize(
    "text",
    [
        FLOWS,
        "\ufeff" + FLOWS,
        FLOWS.rstrip(),
        *(FLOWS.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n  \n", "\n,,\n")),
        *(FLOWS.replace(",", separator) for separator in (";", "\t", "|", " ", " \t  ", ", ")),
        "".join('"' + line.replace(",", '", "') + '"\n' for line in FLOWS.splitlines()),
        "sep=;\n" + FLOWS.replace(",", ";"),
        "# flights, by route\n" + FLOWS + "# the end\n",
        "Flights in 2020\n\n" + FLOWS,
        "Report:,flights,\nYear:,2020,\n,,\n" + FLOWS,
        FLOWS.replace("count\n", "count,Remarks\n").replace("0\n", "0,checked\n").replace("3\n", "3,\n"),
        ",origin,destination,count\n0,Oslo,Rome,1250\n1,Rome,Oslo,3\n2,Rome,Bern,40\n",
        FLOWS.replace("origin,destination,count", "ORIGIN ,Destination ,Count "),
        FLOWS.partition("\n")[2],
        *(
            FLOWS.replace("1250", number)
            for number in ("1.25e3", "1250.0", "1\u00a0250", '"1,250.0"', '"1.250,0"')
        ),
    ],
)
def test_a_long_table_as_people_save_it(saved, entries, text):
    data = read(saved(text), unlisted="zero")
    assert (entries(data), data.kind, data.shape) == (FLOW_CELLS, "count", (3, 3))
    assert list(data.labels[0]) == ["Oslo", "Rome", "Bern"]


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        "site" + MATRIX,
        MATRIX[1:],
        MATRIX[1:].replace(",", " "),
        MATRIX.replace(",", ";").replace(".", ","),
        MATRIX.replace("-", "\u2212"),
        "Cover by site\n\n" + MATRIX,
        ",,Trees,,\n,,oak,elm,ash\n,,,,\nWild,hill,0.5,-1.25,2\n,bog,3,4.5,6\n",
        ",,oak,elm,ash\n,,tall,tall,low\nhill,dry,0.5,-1.25,2\nbog,dry,3,4.5,6\n",
    ],
)
def test_a_matrix_as_people_save_it(saved, text):
    data = read(saved(text))
    assert [list(labels) for labels in data.labels] == [["hill", "bog"], ["oak", "elm", "ash"]]
    assert_array_equal(data.to_numpy(), MATRIX_VALUES)


def test_labels_stay_as_typed(saved):
    data = read(saved("007\tis\tnan\nNA\tis\t007\n7\thas\t1e3\n#tag\tis\tcafe\u0301\ncaf\u00e9\tis\t7\n"))
    assert (data.axes, data.shared, data.undirected) == (("head", "relation", "tail"), (0, 2), False)
    assert list(data.labels[0]) == ["007", "nan", "NA", "7", "1e3", "#tag", "caf\u00e9"]


@pytest.mark.parametrize(
    ("text", "options", "axes", "shared", "undirected"),
    [
        ("1 2\n2 1\n2 3\n3 2\n", {}, ("source", "target"), (0, 1), True),
        ("1 2\n2 1\n2 3\n", {"same_entities": True}, ("source", "target"), (0, 1), False),
        ("1 2\n2 1\n2 3\n", {"undirected": False}, ("source", "target"), (0, 1), False),
        ("1 is 2\n2 has 3\n", {}, ("head", "relation", "tail"), (0, 2), False),
        ("1 2 {}\n2 3 {}\n", {"undirected": True}, ("source", "target"), (0, 1), True),
        ("from,to\n1,2\n2,3\n", {}, ("from", "to"), (0, 1), False),
        ("node1,node2\n1,2\n2,3\n", {"undirected": True}, ("node1", "node2"), (0, 1), True),
        ("user,item\n1,2\n2,3\n", {}, ("user", "item"), None, False),
        ("ann,tea\nann,jam\nbob,tea\n", {}, ("source", "target"), None, False),
        ("ann,bob,likes\nbob,cat,likes\nann,cat,fears\n", {}, ("head", "tail", "relation"), (0, 1), False),
        ("head,relation,tail\n1,1,2\n2,2,3\n3,1,1\n", {}, ("head", "relation", "tail"), (0, 2), False),
        (
            "1 2 5\n2 3 5\n3 1 6\n",
            {"axes": "0,1,2", "same_entities": "0,1", "undirected": True},
            None,
            (0, 1),
            True,
        ),
        ("who,whom\nann,bob\nbob,ann\nann,cat\n", {"header": True}, ("who", "whom"), (0, 1), False),
    ],
)
def test_lists_of_links(saved, text, options, axes, shared, undirected):
    data = read(saved(text), **options)
    assert (data.kind, data.unlisted, data.shared, data.undirected) == ("binary", "zero", shared, undirected)
    assert data.axes == (axes or ("axis0", "axis1", "axis2"))


def test_an_unfamiliar_header_shows_by_never_recurring(saved):
    rows = [f"{person},{film}\n" for person in ("ann", "bob", "cat") for film in ("up", "jaws", "big", "her")]
    assert read(saved("viewer,film\n" + "".join(rows[1:]))).axes == ("viewer", "film")


def test_a_complete_table_needs_no_rule_for_gaps(saved):
    data = read(saved("year,site,n\n2020,a,0\n2020,b,14\n2021,a,NA\n2021,b,2\n"))
    assert_array_equal(data.to_numpy(), [[0, 14], [np.nan, 2]])
    assert (data.kind, data.zeros_given) == ("count", True)


def test_text_values_are_categories(saved, entries):
    text = "member,bill,vote\nann,tax,yes\nann,war,no\nbob,tax,no\n"
    data = read(saved(text), unlisted="missing")
    assert entries(data) == {("ann", "tax"): "yes", ("ann", "war"): "no", ("bob", "tax"): "no"}
    assert read(saved(text), unlisted="zero").categories == ("(none)", "no", "yes")
    assert entries(read(saved(",tax,war\nann,yes,no\nbob,no,\n"))) == entries(data)


def test_empty_cells_of_a_matrix_are_unobserved_unless_told(saved):
    path = saved(",x,y,z\na,12,,NA\nb,,3,0\n")
    assert_array_equal(read(path).to_numpy(), [[12, np.nan, np.nan], [np.nan, 3, 0]])
    assert_array_equal(read(path, unlisted="zero").to_numpy(), [[12, 0, np.nan], [0, 3, 0]])


def test_an_unobserved_row_keeps_its_place_in_a_bare_matrix(saved):
    assert_array_equal(read(saved("0,1,1\n,,\n0,0,0\n")).to_numpy(), [[0, 1, 1], [np.nan] * 3, [0, 0, 0]])


def test_years_above_a_matrix_are_labels(saved):
    data = read(saved("country,1990,1991,1992\nPeru,4,50,6\nChad,7,8,0\n"))
    assert [list(labels) for labels in data.labels] == [["Peru", "Chad"], ["1990", "1991", "1992"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("from,to\n", "only one row"),
        ("ann\nbob\n", "only one column"),
        (FLOWS, "--unlisted zero"),
        (FLOWS + "Oslo,Bern,0\n", "--unlisted zero"),
        (FLOWS + "Oslo,Rome,1250\n", r"\('Oslo', 'Rome'\) is listed more than once \(in row 2 and row 5\)"),
        (FLOWS + "\n# a note\nBern,Oslo,many\n", "'many' in row 7, column 'count'"),
        (FLOWS + "Bern,Os", "Row 5 ends after column 2"),
        (FLOWS + "Bern,Oslo,1,2\n", "Row 5 has 4 fields"),
        (FLOWS + "Total,,1293\n", "row 5, column 'destination' is empty"),
        (FLOWS + FLOWS, "Row 5 repeats the header"),
        (FLOWS.replace("1250", '"1,250"'), "--decimal"),
        (FLOWS.replace("1250", "1.250"), "--decimal"),
        (MATRIX.replace("-1.25", "(1.25)"), r"'\(1.25\)' in row 2, column 3"),
        (MATRIX + "Total,3.5,3.25,8\n", "adds up the others"),
        (MATRIX + "bog,1,2,3\n", "'bog' in row 4, column 1 stands twice"),
        ("country,1990,1995,2010\nPeru,4,50,6\nChad,7,8,0\n", "--header"),
        (",5,9\n5,,7\n9,7,\n", "--header"),
        ("1 2 5\n2 3 1\n", "--value 2.*--axes 0,1,2"),
        ("ann,bob\nbob,cat\n", "--undirected.*--directed"),
        ("source,target\nann,bob\nbob,cat\n", "--undirected"),
        ("who,whom\nann,bob\nbob,cat\n", "--header.*--no-header"),
        ('a\tr\tb\nb\tr\t"c\nc\tr\ta\n', "not closed"),
        ("code,name,year,site,n\n1,a,2020,x,3\n2,b,2021,x,4\n1,a,2021,y,5\n", "--axes"),
        (b"from,to\ncaf\xe9,bar\n", "Line 2 is not UTF-8.*--encoding"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, text, cause):
    with pytest.raises(ArrayonError, match=f"(?s)data.csv: .*{cause}"):
        read(saved(text))


def test_options_answer_the_questions(saved, entries):
    path = saved(FLOWS.replace("1250", "1.250").encode("utf-16"))
    options = {"encoding": "utf-16", "decimal": "comma", "unlisted": "zero", "value": "COUNT"}
    assert entries(read(path, axes="1, origin", **options)) == {
        cell[::-1]: n for cell, n in FLOW_CELLS.items()
    }


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("XZ", lzma.compress), ("zst", zstd.compress)],
)
def test_compressed(saved, entries, suffix, pack):
    assert entries(read(saved(pack(FLOWS.encode()), f"data.csv.{suffix}"), unlisted="zero")) == FLOW_CELLS


def test_standard_input(entries, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FLOWS.encode())))
    assert entries(read("-", unlisted="zero")) == FLOW_CELLS


def test_a_path_that_cannot_be_opened(tmp_path):
    for path in (tmp_path, tmp_path / "nothing.csv"):
        with pytest.raises(ArrayonError, match="Cannot open"):
            read(path)


def test_a_workbook_asks_for_a_sheet_only_among_tables(tmp_path):
    path, workbook = tmp_path / "book.xlsx", openpyxl.Workbook()
    workbook.active.append(["Notes on the survey"])
    sheet = workbook.create_sheet("cover")
    for row in (
        [],
        [None, None, "oak", "elm", "ash"],
        [None, 7, *MATRIX_VALUES[0]],
        [None, "bog", "3", 4.5, 6],
    ):
        sheet.append(row)
    workbook.save(path)
    assert list(read(path).labels[0]) == ["7", "bog"]
    assert_array_equal(read(path).to_numpy(), MATRIX_VALUES)
    workbook.copy_worksheet(sheet)["D3"] = "#DIV/0!"
    workbook.save(path)
    assert read(path, sheet="cover").shape == (2, 3)
    for options, cause in (({}, "--sheet cover"), ({"sheet": 2}, "'#DIV/0!' in row 3, column 4")):
        with pytest.raises(ArrayonError, match=cause):
            read(path, **options)
