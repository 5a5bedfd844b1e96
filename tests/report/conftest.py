import shutil

import numpy as np
import pandas as pd
import pytest
from examples import built

AWKWARD = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    "=1+1",
    "$x_1$",
    r"$\nonsense{$",
    "[red]",
    "<b>bold</b> &amp;",
    "%{z} {{ 7*7 }}",
    "_under",
    "007",
]


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def planted():
    """Makes an array with two groups on each axis and a tenth of its cells unobserved."""

    def make(kind, shape, *, labels=None, axes=None, categories=("low", "middle", "high")):
        rng = np.random.default_rng(0)
        cells = np.indices(shape).reshape(len(shape), -1).T
        cells = cells[rng.random(len(cells)) < 0.9]
        high = (cells % 2).sum(axis=1) % 2
        values = {
            "binary": rng.random(len(cells)) < 0.05 + 0.9 * high,
            "count": rng.poisson(0.5 + 9 * high),
            "real": rng.normal(6 * high - 2),
            "categorical": np.where(high, 2, rng.integers(2, size=len(cells))),
        }
        names = labels or [f"n{k}" for k in range(max(shape))]
        return built(
            axes=axes or tuple("abcd"[: len(shape)]),
            labels=tuple(pd.Index(names[:size], dtype=object) for size in shape),
            cells=cells,
            values=values[kind],
            kind=kind,
            unlisted="missing",
            categories=categories if kind == "categorical" else (),
        )

    return make


@pytest.fixture(scope="session")
def sparse_graph():
    """Makes a graph with layers, whose unlisted cells are zeros."""

    def make(size, layers, links, **options):
        cells = np.random.default_rng(0).integers((size, size, layers), size=(links, 3))
        cells = np.unique(cells[cells[:, 0] < cells[:, 1]], axis=0)
        names = [pd.Index([f"n{k}" for k in range(count)], dtype=object) for count in (size, size, layers)]
        axes = ("head", "tail", "relation")
        return built(
            axes, tuple(names), cells, np.ones(len(cells)), "binary", "zero", shared=(0, 1), **options
        )

    return make


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    # Playwright turns background networking off itself. Without a GPU, WebGL needs the software renderer.
    flags = ["--disable-quic", "--enable-unsafe-swiftshader"]
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()
