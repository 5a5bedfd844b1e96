"""Runs each page's examples in order, in an empty folder: its Python, and its `arrayon` commands."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from arrayon.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, request, tmp_path, monkeypatch):
    examples, names = EXAMPLE.findall(page.read_text("utf-8")), {}
    if any("dataset" in code for _, code in examples):
        request.getfixturevalue("data_folder")
    monkeypatch.chdir(tmp_path)
    for language, code in examples:
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command in re.findall(r"^\$ (arrayon .*)", code, re.MULTILINE):
            monkeypatch.setattr(sys, "argv", shlex.split(command, comments=True))
            with pytest.raises(SystemExit) as ending:
                main()
            assert ending.value.code == 0, command
