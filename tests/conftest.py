import os
import re
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


_SLOW = re.compile(
    "tests/(test_|cli|models|partitions|report|sampling|storage/test_released|api/test_(values|side))"
    "|answers/test_(new|trust)|stacking/test_stack"
    "|auto|published|damaged|large|reads_back|expands|beats_the_base_rate|axis_of_length|without_cells|never_reach"
)
"""Tests that sample at length, or start processes or a browser. Each model still meets its contract."""


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_collection_modifyitems(config, items):
    # First, so that no worker is left to run these long ones alone at the end.
    items.sort(key=lambda item: not re.search("test_compiled|test_docs|cli/", item.nodeid))
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if _SLOW.search(item.nodeid)])
        items[:] = [item for item in items if not _SLOW.search(item.nodeid)]


def _folder(variable, holds):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder with {holds}")
    return Path(os.environ[variable])


@pytest.fixture
def data_folder():
    return _folder("ARRAYON_DATA", "the papers' data sets")


@pytest.fixture
def real_files():
    return _folder("ARRAYON_TEST_FILES", "published sample files")


@pytest.fixture
def tasks_folder():
    return _folder("ARRAYON_TASKS", "published splits and tables")
