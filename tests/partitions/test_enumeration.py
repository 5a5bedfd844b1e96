from collections import Counter

import numpy as np
import pytest
from partitions.shapes import assert_tiles_the_unit_cube

from arrayon import ArrayonError
from arrayon.partitions import classify, rectangulations


def up_to_sliding(corners):
    """Who touches whom, and on which side, with blocks numbered by a walk from the one at the origin."""
    near, far = corners[:, 0], corners[:, 1]

    def after(block, axis):
        along = 1 - axis
        beside = (near[:, along] < far[block, along]) & (near[block, along] < far[:, along])
        touching = np.flatnonzero(beside & (near[:, axis] == far[block, axis]))
        return sorted(touching, key=lambda other: near[other, along])

    walk = [np.argmin(near.sum(axis=1))]
    for block in walk:
        walk += [other for axis in range(2) for other in after(block, axis) if other not in walk]
    assert len(walk) == len(corners)
    return tuple(tuple(map(walk.index, after(block, axis))) for block in walk for axis in range(2))


@pytest.mark.parametrize(("n", "count"), list(enumerate([1, 2, 6, 24, 116, 642, 3938], start=1)))
def test_each_generic_rectangulation_comes_once(n, count):
    found = list(rectangulations(n))
    assert len(found) == len({up_to_sliding(corners) for corners in found}) == count
    for corners in found:
        assert corners.shape == (n, 2, 2)
        assert_tiles_the_unit_cube(corners)
        vertices = Counter((x, y) for block in corners for x in block[:, 0] for y in block[:, 1])
        assert max(vertices.values()) <= 2


def test_the_comparison_sees_through_a_slid_wall_but_not_past_another_wall():
    def columns(left, right):
        return np.array(
            [[[0, 0], [1, left]], [[0, left], [1, 9]], [[1, 0], [2, right]], [[1, right], [2, 9]]]
        )

    assert up_to_sliding(columns(2, 5)) == up_to_sliding(columns(6, 7)[::-1]) != up_to_sliding(columns(5, 2))


def test_the_two_pinwheels_are_the_first_that_are_not_hierarchical():
    assert [sum(classify(corners) == "neither" for corners in rectangulations(n)) for n in (4, 5)] == [0, 2]


def test_the_first_of_very_many_comes_without_the_rest():
    assert_tiles_the_unit_cube(next(rectangulations(100)))


@pytest.mark.parametrize("n", [0, -1, 2.5, "3", None, True, 101])
def test_a_bad_count_is_refused_at_the_call(n):
    with pytest.raises(ArrayonError, match="n must be a whole number from 1 to 100"):
        rectangulations(n)
