import os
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
