"""The names, parameters and flags that a release has promised. Removing one needs a step in the changelog."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest
import typer

import arrayon
from arrayon.cli.main import app

RELEASED = json.loads(Path(__file__).with_name("released_interface.json").read_text())


@pytest.mark.parametrize(("name", "promised"), RELEASED["python"].items(), ids=list(RELEASED["python"]))
def test_a_released_name_keeps_its_parameters_and_their_order(name, promised):
    found = attrgetter(name)(arrayon)
    parameters = inspect.signature(found).parameters if promised else {}
    positional = [key for key, own in parameters.items() if own.kind != own.KEYWORD_ONLY and key != "self"]
    kept = [key for key in promised if key in positional]
    assert set(promised) <= set(parameters)
    assert positional[: len(kept)] == kept


@pytest.mark.parametrize(("name", "promised"), RELEASED["command"].items(), ids=list(RELEASED["command"]))
def test_a_released_command_keeps_its_flags(name, promised):
    parameters = typer.main.get_command(app).commands[name].params
    assert set(promised) <= {flag for own in parameters for flag in own.opts + own.secondary_opts}
