"""Every way to divide a square into rectangles, by insertion (Nakano et al. 2021, section 2.3).

Walls stand at whole numbers here. Only their order matters, so they are renumbered after each insertion.
"""

from collections.abc import Iterator

import numpy as np

from arrayon.arrays import Floats, Ints
from arrayon.errors import check_whole

MAX_BLOCKS = 100
_NEW_WALL = 0.5


def rectangulations(n: int) -> Iterator[Floats]:
    """Generate the generic rectangulations of the unit square into `n` blocks, each as `(n, 2, 2)` corners.

    Generic means that no four blocks meet at a point. Two rectangulations are the same if sliding walls
    turns one into the other while every block keeps its neighbours. Each is generated once, when it is
    asked for: there are 1, 2, 6, 24, 116, 642 and 3,938 for 1 to 7 blocks, and over a million for 10.
    """
    check_whole("n", n, 1, MAX_BLOCKS)
    square = np.array([[[0, 0], [1, 1]]])
    return (blocks / blocks.max(axis=(0, 1)) for blocks in _descendants(square, n))


def _descendants(blocks: Ints, n: int) -> Iterator[Ints]:
    if len(blocks) == n:
        yield blocks
        return
    for axis in range(2):
        for last in blocks[blocks[:, 0, axis] == 0]:
            for edge in _edges(blocks, axis, last):
                yield from _descendants(_insert(blocks, axis, last, edge), n)


def _edges(blocks: Ints, axis: int, last: Ints) -> list[int]:
    """Where each stretch of a block's far side begins: one for each neighbour, or one for the border."""
    near = blocks[:, 0]
    neighbours = (near[:, 1 - axis] == last[1, 1 - axis]) & (near[:, axis] < last[1, axis])
    return near[neighbours, axis].tolist() or [0]


def _insert(blocks: Ints, axis: int, last: Ints, edge: int) -> Ints:
    """Add a corner block that pushes back those from the origin to `last`, and ends on the given edge."""
    reach = last[1, 1 - axis]
    grown = np.concatenate([blocks, np.zeros((1, 2, 2))]).astype(np.float64)
    grown[-1, 1, axis], grown[-1, 1, 1 - axis] = _NEW_WALL, reach
    walls, beyond = grown[:-1, :, axis], blocks[:, 0, 1 - axis] >= reach
    # The far side of `last` screens the walls beyond it, so those up to the edge can slide below the new one.
    walls[beyond[:, None] & (walls <= edge)] *= _NEW_WALL / (edge + 1)
    walls[~beyond & (walls[:, 0] == 0), 0] = _NEW_WALL
    return ranked(grown)


def ranked(corners: Floats) -> Ints:
    """The same blocks with each axis's distinct coordinates numbered from 0."""
    axes = np.moveaxis(corners, -1, 0)
    return np.stack([np.searchsorted(np.unique(walls), walls) for walls in axes], axis=-1)
