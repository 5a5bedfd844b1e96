import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest

from arrayon import datasets
from arrayon.data.folds import cross_validation
from arrayon.errors import ArrayonError

GRAPH = b"0,1,0\n1,0,1\n0,1,0\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A small graph in the place of a data set, on a server on loopback, with an empty cache."""
    file = tmp_path / "NIPS.csv"
    file.write_bytes(GRAPH)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("ARRAYON_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setitem(datasets._FOLDERS, ".csv", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setitem(
        datasets._SOURCES, "nips", datasets._Source(file.name, hashlib.sha256(GRAPH).hexdigest())
    )
    yield file
    server.shutdown()
    server.server_close()


def test_a_download_is_kept(served):
    assert datasets.load("nips").n_nonzero == 2
    served.unlink()
    assert datasets.load("nips").n_nonzero == 2


def test_a_changed_or_missing_download_is_refused(served):
    served.write_bytes(b"0,1\n1,0\n")
    with pytest.raises(ArrayonError, match="SHA-256 is wrong"):
        datasets.load("nips")
    served.unlink()
    with pytest.raises(ArrayonError, match="set ARRAYON_DATA"):
        datasets.load("nips")


def test_the_local_folder_comes_first_and_is_checked(served, monkeypatch):
    monkeypatch.setenv("ARRAYON_DATA", str(served.parent))
    assert datasets.load("nips").n_nonzero == 2
    assert not (served.parent / "cache").exists()
    served.write_bytes(b"0,1\n1,0\n")
    with pytest.raises(ArrayonError, match="not the published file"):
        datasets.load("nips")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ArrayonError, match="kinship, umls"):
        datasets.load("karate")


@pytest.mark.parametrize(
    ("name", "shape", "ones", "undirected", "base_rate_loss"),
    [
        ("kinship", (104, 104, 26), 10_790, False, 0.164),
        ("umls", (135, 135, 49), 6_752, False, 0.0449),
        ("nations", (14, 14, 56), 2_024, False, 0.514),
        ("highschool", (90, 90), 269, True, 0.244),
        ("nips", (234, 234), 598, True, 0.103),
        ("protein", (230, 230), 695, True, 0.127),
    ],
)
def test_published_sets(data_folder, name, shape, ones, undirected, base_rate_loss):
    data = datasets.load(name)
    assert (data.shape, data.n_nonzero, data.shared) == (shape, ones, (0, 1))
    assert (data.undirected, data.self_loops) == (undirected, not undirected)
    split = next(cross_validation(data))
    rate = split.train.n_nonzero / split.train.n_observed
    assert float(f"{-np.log(np.where(split.values, rate, 1 - rate)).mean():.3g}") == base_rate_loss


def test_animals_have_their_names(data_folder):
    data = datasets.load("animals")
    assert (data.shape, data.labels[0][1], data.labels[1][0]) == ((50, 85), "grizzly bear", "black")
