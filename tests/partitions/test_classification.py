import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from partitions.shapes import PINWHEEL, THREE_BARS, grid_partitions

from arrayon import ArrayonError
from arrayon.partitions import classify, sample


@pytest.mark.parametrize(
    ("shape", "total", "hierarchical"), [((3, 3), 322, 320), ((2, 2, 2), 154, 146), ((2, 2, 3), 3408, 3016)]
)
def test_the_classes_of_all_partitions_of_a_small_grid(shape, total, hierarchical):
    grids = 2 ** (sum(shape) - len(shape))  # each inner wall is there or not
    found = Counter(classify(list(partition)) for partition in grid_partitions(shape))
    assert found == {"grid": grids, "hierarchical": hierarchical - grids, "neither": total - hierarchical}


def test_the_smallest_examples():
    assert classify([[[0, 0], [1, 1]]]) == "grid"
    assert classify([[[0, 0], [1, 2]], [[1, 0], [2, 1]], [[1, 1], [2, 2]]]) == "hierarchical"
    assert classify(PINWHEEL) == classify(THREE_BARS) == "neither"


def test_one_thin_knot_among_thousands_of_blocks_is_found():
    corners = sample(budget=20, coupling=0, seed=0)
    assert len(corners) > 2000
    assert classify(corners) == "hierarchical"
    near, far = corners[0]
    walls = np.array([near, np.nextafter(near, far), far])
    assert classify(np.concatenate([corners[1:], walls[np.array(THREE_BARS), np.arange(3)]])) == "neither"


def test_a_hierarchy_thousands_of_cuts_deep():
    size = 1500
    columns = [[[step, step], [step + 1, size + 1]] for step in range(size)]
    rows = [[[step + 1, step], [size + 1, step + 1]] for step in range(size)]
    assert classify([*columns, *rows, [[size, size], [size + 1, size + 1]]]) == "hierarchical"


@given(st.integers(2, 3), st.integers(0, 2**32))
def test_the_class_survives_shuffling_mirroring_and_swapping_axes(ndim, seed):
    rng = np.random.default_rng(seed)
    corners = sample(ndim, budget=6 / ndim, nested=True, seed=rng)
    assert classify(-rng.permutation(corners)[:, ::-1, rng.permutation(ndim)]) == classify(corners)


def test_just_the_sets_of_boxes_that_cover_each_cell_once_are_accepted():
    spans = [(0, 1), (1, 2), (0, 2)]
    every_box = [np.transpose(sides) for sides in itertools.product(spans, repeat=2)]
    for count in range(1, 5):
        for chosen in map(np.array, itertools.combinations_with_replacement(every_box, count)):
            cover = np.zeros((2, 2))
            for near, far in chosen:
                cover[*map(slice, near, far, strict=True)] += 1
            if (
                cover[*map(slice, chosen[:, 0].min(axis=0), chosen[:, 1].max(axis=0), strict=True)] == 1
            ).all():
                assert classify(chosen) != "neither"
            else:
                with pytest.raises(ArrayonError, match="overlap or leave a gap"):
                    classify(chosen)


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([*THREE_BARS[:-1], THREE_BARS[-2]], "overlap or leave a gap"),
        ([[[0, 0], [1e-300, 1]], [[2e-300, 0], [1, 1]]], "overlap or leave a gap"),
        ([[[0, 0], [1, 1]], [[1, 0], [1, 1]]], "Block 1 runs from"),
        ([[[1, 1], [0, 0]]], "first below the second"),
        ([[[0, 0], [1, np.nan]]], "finite"),
        ([[[0, 0], [1, np.inf]]], "finite"),
        (np.empty((0, 2, 2)), "at least one block"),
        ([[0, 0], [1, 1]], r"not \(2, 2\)"),
        ([[[0] * 4, [1] * 4]], r"not \(1, 2, 4\)"),
        ([[[0, 0], [1]]], "array of numbers"),
        ("grid", "array of numbers"),
        (None, "array of numbers"),
    ],
)
def test_what_is_not_a_partition_is_refused(corners, cause):
    with pytest.raises(ArrayonError, match=cause):
        classify(corners)
