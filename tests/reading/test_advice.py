"""Errors that ask: each line of advice, given back, makes the array that it shows."""

import ast
import io
import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from arrayon.cli.main import main
from arrayon.errors import ArrayonError
from arrayon.reading import questions
from arrayon.reading.construct import array
from arrayon.reading.files import read

FILES = Path(__file__).with_name("misread")
OFFER = re.compile(r"^  (\w.*) \((--.*)\)\n {6}(.*)\n {6}(.*)$", re.MULTILINE)

# The flags of the first advice for a file; then the shape and the total, or the number of cells, they give.
FIRST_ADVICE = {
    "contacts-tij.txt": (
        "--axes 1,2 --value none --duplicates sum --same-entities true --undirected",
        (4, 4),
        6,
    ),
    "float-ids.csv": ("--unlisted zero", (3, 3), 3),
    "otu-taxonomy.tsv": ("--drop taxonomy", (4, 6), 112),
    "parallel-keys.graphml": ("--duplicates sum", (3, 3), 3),
    "ratings-no-header.tsv": ("--axes 0,1 --value 2 --same-entities false --unlisted missing", (3, 5), 18),
    "signs.csv": ("--unlisted zero", (4, 4), 6),
    "string-export.tsv": ("--axes '#node1,node2' --value combined_score --unlisted zero", (3, 3), 0.9),
}


def refusal(source, reader=read, **options):
    with pytest.raises(ArrayonError) as error:
        reader(source, **options)
    return str(error.value)


def keywords(text):
    return {own.arg: own.value.value for own in ast.parse(f"f({text})", mode="eval").body.keywords}


def first_advice(source, reader=read, **options):
    return keywords(OFFER.search(refusal(source, reader, **options))[1])


@pytest.mark.parametrize("name", FIRST_ADVICE)
def test_the_first_advice_gives_the_right_array(name):
    flags, shape, total = FIRST_ADVICE[name]
    assert OFFER.search(refusal(FILES / name))[2] == flags
    data = read(FILES / name, **first_advice(FILES / name))
    assert data.shape == shape
    assert (data.n_nonzero if data.categories else data.values.sum()) == pytest.approx(total)


@pytest.mark.parametrize("name", FIRST_ADVICE)
def test_all_advice_gives_what_it_shows(name, monkeypatch, capsys):
    message = refusal(FILES / name)
    offers = OFFER.findall(message)
    assert len(offers) == message.count("(--") > 0
    for python, flags, described, cells in offers:
        data = read(FILES / name, **keywords(python))
        assert data.describe() == described
        cell, value = re.search(r"(\(.*?\)) = ([^;]*)", cells).groups()
        assert data.name_cell(data.cells[0]) == cell
        stored = data.values[0]
        assert ast.literal_eval(value) == (data.categories[int(stored)] if data.categories else stored)
        assert data.values.sum() < 1000, "times or ids were summed"
        monkeypatch.setattr(sys, "argv", ["arrayon", "inspect", str(FILES / name), *shlex.split(flags)])
        with pytest.raises(SystemExit) as ending:
            main()
        assert ending.value.code == 0
        assert described in capsys.readouterr().err


def test_a_table_of_dyads_is_asked_for_its_columns(tasks_folder):
    path = tasks_folder / "ir90s/dyads.csv"
    offers = [keywords(python) for python, *_ in OFFER.findall(refusal(path))]
    assert {"axes": "from,to", "value": "exports"} in offers
    assert {read(path, **options).shape for options in offers} == {(130, 130)}


def test_advice_keeps_every_axis_that_tells_rows_apart(saved):
    rows = "".join(f"{a},{b},{year},1.5,{n}\n" for n, (a, b) in enumerate(["xy", "yx"]) for year in (1, 2))
    assert first_advice(saved("from,to,year,distance,trade\n" + rows))["axes"] == "from,to,year"


def test_advice_counts_the_columns_that_are_left_out(saved, entries):
    path = saved("x,1,7,5\ny,1,8,3\nz,2,7,4\n")
    options = first_advice(path, drop=0, header=False)
    assert (options["axes"], options["value"]) == ("1,2", "3")
    assert entries(read(path, drop=0, header=False, **options))["2", "7"] == 4


def test_a_wide_table_of_numbered_rows_and_text_is_offered_as_a_matrix(saved):
    path = saved("#OTU ID,s1,s2,s3,s4,taxonomy\n501,0,1,2,3,Alpha\n88,4,0,0,30,Beta\n")
    assert first_advice(path) == {"layout": "matrix", "drop": "taxonomy"}


def test_a_given_value_stays_in_the_advice():
    options = first_advice(FILES / "ratings-no-header.tsv", value=2)
    assert options == {"axes": "0,1", "same_entities": False, "unlisted": "missing"}


@pytest.mark.parametrize(
    ("text", "options"),
    [("ann,tea,1500000000\nbob,jam,1500000060\n", {}), ("1500000020 7 8\n1500000040 8 9\n", {"axes": "1,2"})],
)
def test_times_are_not_taken_for_values(saved, text, options):
    assert first_advice(saved(text), header=False, **options)["value"] == "none"


def test_advice_that_would_be_refused_is_not_given():
    votes = pd.DataFrame({"member": list("aab"), "bill": list("xxy"), "vote": ["yes", "no", "no"]})
    message = refusal(votes, array)
    assert "--duplicates first" in message
    assert "--duplicates sum" not in message


def test_a_fault_behind_a_question_is_named(saved):
    message = refusal(saved("from,to,n\na,b,2\na,b,1.5\nb,a,3\n"), kind="binary", unlisted="zero")
    assert re.search("more than once.*\nWith .*--duplicates sum.*needs 0 or 1", message)


def test_standard_input_is_tried_without_reading_it_again(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((FILES / "signs.csv").read_bytes())))
    assert "('a', 'd') = '-'" in refusal("-")


def test_trials_stop_when_their_time_is_up(monkeypatch):
    monkeypatch.setattr(questions, "TRIAL_SECONDS", -1)
    message = refusal(FILES / "signs.csv")
    assert message.count("not tried") == message.count("(--unlisted") == 2
