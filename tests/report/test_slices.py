import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from arrayon.errors import ArrayonError
from arrayon.models.contract import Structure
from arrayon.report.slices import SortedArray


def shuffled(data, boxes=None):
    orders = [np.random.default_rng(size).permutation(size) for size in data.shape]
    return SortedArray(data, Structure(tuple(orders), boxes))


def dense_slice(array, layer):
    rows, columns = (array.orders[axis] for axis in array.plane)
    return np.moveaxis(array.data.to_numpy(), array.plane, (0, 1))[:, :, *layer][np.ix_(rows, columns)]


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
@pytest.mark.parametrize("shape", [(7, 9), (7, 3, 9), (2, 7, 3, 9)])
def test_pixels_are_the_sorted_cells(planted, kind, shape):
    array = shuffled(planted(kind, shape))
    assert array.shape == (7, 9)
    for layer in array.fullest(6):
        np.testing.assert_array_equal(array.pixels(layer), dense_slice(array, layer))


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize("size", [20, 401])
def test_a_pixel_is_the_mean_of_its_observed_cells(sparse_graph, undirected, self_loops, size):
    data = sparse_graph(size, 2, 5 * size, undirected=undirected, self_loops=self_loops)
    array = shuffled(data.hide(np.random.default_rng(1).integers(data.shape, size=(size, 3))))
    dense = dense_slice(array, (1,))

    def binned(values):
        return np.add.reduceat(np.add.reduceat(values, array.edges[0][:-1]), array.edges[1][:-1], axis=1)

    with np.errstate(invalid="ignore"):
        expected = binned(np.nan_to_num(dense)) / binned(np.isfinite(dense) * 1)
    assert array.binned == (size == 401)
    np.testing.assert_allclose(array.pixels((1,)), expected)


def test_a_binned_pixel_shows_its_commonest_category(planted):
    data = planted("categorical", (960, 2))
    data = replace(data, values=np.where(data.cells[:, 0] % 3 == 0, 2, 1))
    array = SortedArray(data, Structure((np.arange(960), np.arange(2))))
    whole = np.isfinite(data.to_numpy()).reshape(320, 3, 2).all(axis=1)
    assert set(array.pixels(())[whole]) == {1}


def test_a_huge_sparse_array_is_never_made_dense(sparse_graph):
    data = sparse_graph(40_000, 11, 170_000)
    tracemalloc.start()
    array = shuffled(data)
    pixels = [array.pixels(layer) for layer in array.fullest(11)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert np.sum(pixels) * np.prod(array.steps) == pytest.approx(len(data.cells))


def test_a_slice_has_only_the_blocks_that_it_cuts(planted):
    boxes = np.array([[[0, 0, 0], [4, 5, 1]], [[0, 0, 1], [2, 5, 3]], [[2, 0, 1], [4, 5, 3]]])
    array = shuffled(planted("binary", (4, 5, 3)), boxes)
    assert [array.rectangles((at,))[0].tolist() for at in array.orders[2]] == [[0], [1, 2], [1, 2]]


def test_undirected_outlines_mirror_the_upper_triangle(sparse_graph):
    boxes = np.array([[[0, 0, 0], [6, 2, 1]], [[0, 2, 0], [6, 6, 1]]])
    array = shuffled(sparse_graph(6, 1, 20, undirected=True), boxes)
    lines = {tuple(line.ravel()) for line in array.outlines((0,), array.pixels((0,))).segments}
    assert {line for line in lines if line[0] == line[2] == 2} == {(2, 0, 2, 2)}
    assert lines == {(y0, x0, y1, x1) for x0, y0, x1, y1 in lines}


def test_of_thousands_of_blocks_those_that_stand_out_are_outlined(planted):
    data = planted("binary", (100, 100))
    data = replace(data, values=((data.cells >= 40) & (data.cells < 44)).all(axis=1))
    starts = 2 * np.indices((50, 50)).reshape(2, -1).T
    array = SortedArray(data, Structure((np.arange(100),) * 2, np.stack([starts, starts + 2], axis=1)))
    outlines = array.outlines((), array.pixels(()))
    assert (outlines.drawn, outlines.blocks) == (4, 2500)
    assert (outlines.segments.min(), outlines.segments.max()) == (40, 44)


def test_telling_layers_hold_the_fullest_and_no_empty_one(sparse_graph):
    data = sparse_graph(30, 40, 2000)
    kept = data.cells[:, 2] % 2 == 0
    data = replace(data, cells=data.cells[kept], values=data.values[kept])
    sizes = np.bincount(data.cells[:, 2])[np.ravel(shuffled(data).telling(6))]
    assert len(sizes) == 6
    assert 0 < sizes.min() <= sizes.max() == np.bincount(data.cells[:, 2]).max()


def test_layers_are_found_by_label(planted):
    assert shuffled(planted("binary", (5, 3, 5))).find("n2") == [(2,)]
    assert shuffled(planted("binary", (5, 3, 5, 2))).find([("n2", "n0"), ("n0", "n1")]) == [(2, 0), (0, 1)]


@pytest.mark.parametrize(
    ("shape", "layers", "message"),
    [
        ((5, 5), ["n0"], "two axes"),
        ((5, 5, 3), [], "empty"),
        ((5, 5, 3), ["n7"], "Unknown label 'n7' on axis 'c'"),
        ((5, 5, 3, 2), ["n0"], "one label for each of 'c', 'd'"),
    ],
)
def test_bad_layers_are_refused(planted, shape, layers, message):
    with pytest.raises(ArrayonError, match=message):
        shuffled(planted("binary", shape)).find(layers)
