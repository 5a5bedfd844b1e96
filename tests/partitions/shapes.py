"""Slow, plain references for partitions. A box is a pair of tuples, its near and far corners."""

import itertools
from functools import cache

import numpy as np

PINWHEEL = [((0, 0), (2, 1)), ((2, 0), (3, 2)), ((1, 2), (3, 3)), ((0, 1), (1, 3)), ((1, 1), (2, 2))]
THREE_BARS = [
    ((0, 0, 0), (2, 1, 1)),
    ((0, 0, 1), (1, 2, 2)),
    ((1, 1, 0), (2, 2, 2)),
    ((0, 1, 0), (1, 2, 1)),
    ((1, 0, 1), (2, 1, 2)),
]
"""The smallest partition of a cube that is not hierarchical: three bars and two cubes."""
CUBE_AT_ORIGIN = [
    ((x, 2 - far_y, z), (far_x, 2 - y, far_z)) for (x, y, z), (far_x, far_y, far_z) in THREE_BARS
]
"""Its mirror image, which no run of jumps can make without a merge."""


def boxes(corners):
    return frozenset((tuple(near), tuple(far)) for near, far in corners.tolist())


def assert_tiles_the_unit_cube(corners):
    near, far = corners[:, 0], corners[:, 1]
    assert ((near >= 0) & (near < far) & (far <= 1)).all()
    assert abs((far - near).prod(axis=1).sum() - 1) < 1e-12
    for block in range(len(corners)):
        assert ((near < far[block]) & (near[block] < far)).all(axis=1).sum() == 1


@cache
def grid_partitions(shape):
    """Every way to fill a grid with boxes: try each box that starts at the first free cell."""

    def fill(free):
        if not free:
            yield frozenset()
            return
        near = min(free)
        for last in free:
            far = tuple(index + 1 for index in last)
            cells = set(itertools.product(*map(range, near, far, strict=True)))
            if cells and cells <= free:
                yield from (rest | {(near, far)} for rest in fill(free - cells))

    return frozenset(fill(set(np.ndindex(shape))))
