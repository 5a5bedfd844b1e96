import subprocess
import sys
from dataclasses import replace
from io import StringIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from arrayon.errors import ArrayonError
from arrayon.models.contract import Structure, Surface
from arrayon.partitions import sample
from arrayon.report.figures import plot_embedding, plot_partition
from arrayon.report.sorted_array import plot_sorted
from arrayon.report.style import UNOBSERVED, amount_scale, shades


def as_given(data, **more):
    whole = np.array([[[0] * data.ndim, data.shape]])
    return Structure(tuple(map(np.arange, data.shape)), whole, **more)


def texts_of(figure):
    """What the figure really shows: a formula would come out in pieces."""
    picture = StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    return {element.text for element in ElementTree.fromstring(picture.getvalue()).findall(".//{*}text")}


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
def test_only_unobserved_cells_have_their_colour(planted, kind):
    data = planted(kind, (14, 9))
    figure = plot_sorted(data, as_given(data), "title")
    colours = np.apply_along_axis(to_hex, 2, np.asarray(figure.axes[0].images[0].get_array()))
    np.testing.assert_array_equal(colours == UNOBSERVED, np.isnan(data.to_numpy()))
    assert {"unobserved", "blocks", "n13"} <= texts_of(figure)


def test_labels_stay_text(planted, awkward):
    short = awkward[2:]
    data = planted(
        "categorical", (8, 8, 5), labels=short, axes=("$a$", "$b$", "$c$"), categories=("_a", "$k$", "<i>")
    )
    shown = texts_of(plot_sorted(data, as_given(data), "$t$", layers=["$x_1$"]))
    assert {*short, *data.categories, "$a$", "$b$", "$c$: $x_1$", "$t$"} <= shown
    embedding = pd.DataFrame(np.arange(16.0).reshape(8, 2), short)
    assert {*short, "$t$"} <= texts_of(plot_embedding(embedding, "$t$"))
    assert {"$a$", "$c$", "$t$"} <= texts_of(plot_partition(as_given(data).boxes, "$t$", data.axes))


def test_the_surface_stands_beside_the_array(planted):
    data, heights = planted("binary", (9, 9)), np.arange(16.0).reshape(4, 4)
    figure = plot_sorted(data, as_given(data, surface=Surface(heights, "Theta")), "rfm")
    np.testing.assert_array_equal(figure.axes[1].images[0].get_array(), heights)


@pytest.mark.parametrize(("shape", "value"), [((1, 9), 0), ((9, 1), 3), ((1, 1, 1), -2), ((3, 3, 2, 2), 0)])
def test_constant_and_thin_arrays_are_drawn(planted, shape, value):
    data = planted("real", shape)
    data = replace(data, values=np.full(len(data.cells), value))
    assert plot_sorted(data, as_given(data), "title")._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "values",
    [[0, 0, 0, 1, 5, 900], [-1e6, -1, 0, 1, 2, 3], [-9, -5, -1], [1e-9, 2e-9, 3e-9], [280, 281, 283]],
)
def test_shades_keep_the_order_of_values(values):
    values = np.array(values, float)
    placed = shades(amount_scale(values, ""), values)
    np.testing.assert_array_equal(np.sign(np.diff(placed)), np.sign(np.diff(values)))


def test_a_square_is_drawn_block_by_block():
    boxes = sample(ndim=2, budget=3.0, seed=1)
    paths = plot_partition(boxes).axes[0].collections[0].get_paths()
    np.testing.assert_allclose([path.get_extents().get_points()[:, ::-1] for path in paths], boxes)


def test_a_partition_of_four_axes_is_refused():
    with pytest.raises(ArrayonError, match=r"not \(1, 2, 4\)"):
        plot_partition([[[0] * 4, [1] * 4]])


@pytest.mark.parametrize("dim", [0, 1, 2, 5])
def test_groups_colour_an_embedding_by_label(dim):
    embedding = pd.DataFrame(np.random.default_rng(0).normal(size=(4, dim)), list("abcd"))
    groups = pd.Series({"d": "x", "b": "y", "a": "x"})
    a, b, c, d = map(to_hex, plot_embedding(embedding, groups=groups).axes[0].collections[0].get_facecolors())
    assert a == d
    assert len({a, b, c}) == 3


def test_pyplot_is_left_alone():
    modules = "sys, arrayon.report.figures, arrayon.report.sorted_array"
    code = f"import {modules}; print('matplotlib.pyplot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
