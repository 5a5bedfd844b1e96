import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from examples import values

import arrayon

QUICK = ("--chains", 2, "--warmup", 5, "--draws", 5)
AWKWARD = ["<script>", "=1+1", "$x_1$", "[red]", "nan", "007", "'=quoted", "@me", "a,b", "\x1b[2Jwipe"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def fitted(run):
    """An edge list with awkward labels, and its fit in fit.nc."""
    links = np.argwhere(values("binary", (10, 10)) * ~np.eye(10, dtype=bool))
    pd.DataFrame(np.array(AWKWARD)[links], columns=["from", "to"]).replace({"'=quoted": "''=quoted"}).to_csv(
        "links.csv", index=False
    )
    result = run("fit", "links.csv", "--model", "irm", "--out", "fit.nc", *QUICK)
    assert result.code == 0, result.err
    assert "from (10) x to (10); binary; directed" in result.err
    return arrayon.load("fit.nc")


def test_help_does_not_load_the_numerical_libraries():
    program = "import sys, arrayon.cli.main; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_inspect_gives_the_facts(run):
    Path("trips.csv").write_text("origin;destination;count\nOslo;Rome;12\nRome;Oslo;3\nRome;Bern;40\n")
    facts = json.loads(run("inspect", "trips.csv", "--unlisted", "zero", "--json").out)
    assert [facts[name] for name in ("shape", "kind", "observed", "nonzero", "total")] == [
        [3, 3],
        "count",
        6,
        3,
        55,
    ]


def test_its_own_csv_is_safe_in_a_spreadsheet_and_reads_back(run, fitted):
    suggested = run("suggest", "fit.nc", "-k", 90).out
    assert not any(row[end].startswith(("=", "@")) for row in rows_of(suggested) for end in ("from", "to"))
    Path("cells.csv").write_text(suggested)
    predicted = pd.DataFrame(json.loads(run("predict", "fit.nc", "cells.csv", "--json").out))
    expected = fitted.suggest(90)
    assert set(predicted["from"]) == set(AWKWARD)
    assert predicted.iloc[:, :4].to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_terminal_shows_labels_as_text(run, fitted, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = run("clusters", "fit.nc").out
    assert "[red]" in shown
    assert "\\x1b[2Jwipe" in shown
    assert "\x1b[2J" not in shown


def test_every_question_has_an_answer(run, fitted):
    assert len(rows_of(run("surprises", "fit.nc", "-k", 3).out)) == 3
    assert {row["from"] for row in rows_of(run("suggest", "fit.nc", "--where", "from=nan").out)} == {"nan"}
    assert sum(int(row["cells"]) for row in rows_of(run("blocks", "fit.nc").out)) == 90
    assert list(rows_of(run("blocks", "fit.nc", "--members").out)[0]) == ["block", "axis", "label"]
    assert len(rows_of(run("clusters", "fit.nc").out)) == 10
    assert "pooled predictions" in run("diagnostics", "fit.nc").err
    assert run("report", "fit.nc").code == 0
    assert "&lt;script&gt;" in Path("fit.html").read_text(encoding="utf-8")


def test_unknown_labels_are_refused_unless_the_prior_is_asked_for(run, fitted):
    Path("cells.csv").write_text("from,to\n07,nan\n")
    refused = run("predict", "fit.nc", "cells.csv")
    assert refused.code == 2
    assert "'007'" in refused.err
    assert (
        0.2 < float(rows_of(run("predict", "fit.nc", "cells.csv", "--unknown", "prior").out)[0]["mean"]) < 0.8
    )


def test_an_imputed_matrix_reads_back_whole(run):
    Path("scores.csv").write_text(",x,y,z\na,1.5,2.25,3\nb,1.25,,3.5\nc,1.125,2,3.0001\n")
    run("fit", "scores.csv", "--model", "irm", "--out", "fit.nc", *QUICK)
    Path("filled.csv").write_text(run("impute", "fit.nc").out)
    before, after = (arrayon.read(name).to_numpy() for name in ("scores.csv", "filled.csv"))
    assert 1 < after[1, 1] < 4
    assert (after == before).sum() == 8


def test_held_out_scores_stand_beside_the_base_rate(run, fitted):
    scores = json.loads(run("fit", "links.csv", "--holdout", 0.2, "--json", *QUICK).out)
    assert scores["model"] == "auto"
    assert scores.keys() - {"model", "base_rate"} == scores["base_rate"].keys()
    assert any(name.startswith("precision_at_") for name in scores)
    compared = rows_of(
        run("compare", "links.csv", "--model", "irm", "--model", "pmf", "--folds", 2, *QUICK).out
    )
    assert [row["model"] for row in compared] == ["irm", "pmf", "base rate"]


def test_a_simulated_array_can_be_read(run):
    Path("drawn.csv").write_text(run("simulate", "cubic", "--shape", "6,5,4", "--picture", "drawn.png").out)
    assert arrayon.read("drawn.csv").shape == (6, 5, 4)
    assert Path("drawn.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_beats_the_base_rate_and_writes_its_pictures(run):
    result = run("demo")
    losses = [line.split(",")[1:] for line in result.out.splitlines() if line.startswith("log_loss")]
    assert [float(ours) < float(base) for ours, base in losses] == [True, True]
    assert sorted(path.suffix for path in Path("arrayon-demo").iterdir()) == [
        ".html",
        ".html",
        ".png",
        ".png",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit nowhere.csv", "nowhere.csv"),
        ("fit empty.csv", "empty"),
        ("fit links.csv --model cubik", "cubic"),
        ("fit links.csv --chains 0", "chains"),
        ("fit links.csv --holdout 1.5", "holdout"),
        ("fit links.csv --out links.csv", "would replace"),
        ("fit links.csv --out no/fit.nc", "no folder"),
        ("report fit.nc --out links.csv", "not an arrayon report"),
        ("fit links.csv --resume", "--out"),
        ("fit dataset:kinshp", "kinship"),
        ("predict links.csv links.csv", "not a whole arrayon fit"),
        ("suggest fit.nc --where colour=red", "Unknown axis"),
        ("blocks fit.nc --max-blocks 0", "max_blocks"),
        ("simulate cubic --shape 3,3,3,3", "irm"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(run, fitted, arguments, cause):
    Path("empty.csv").touch()
    before = Path("links.csv").read_bytes()
    result = run(*arguments.split())
    assert (result.code, result.out, result.err.count("Error:")) == (2, "", 1)
    assert cause in result.err
    assert Path("links.csv").read_bytes() == before
