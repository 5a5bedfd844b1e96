"""Finds the blocks at a point or along a line, by intersecting one bit set for each axis."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.models.blocks.boxes.ranks import place_cell

trailing_zeros: Any = numbers.trailing_zeros


class Cover(NamedTuple):
    """Blocks on the grid that their walls draw."""

    walls: Floats
    """Where each interval begins. Each axis has one more, where its last interval ends."""
    spans: Ints
    """`(blocks, 2, 3)`: the intervals at which each block starts and stops."""
    bits: np.ndarray
    """For each interval, the set of blocks that reach into it."""
    intervals: Ints
    """The interval of each entity."""
    first: Ints
    """Where each axis begins in `walls` and `bits`."""


def make_cover(frame: Any, corners: np.ndarray, positions: np.ndarray) -> Cover:
    """Index blocks by their corners, measured as the entities' positions are. Tied axes share walls."""
    tied = frame.tied.tolist()
    walls: list[Floats] = []
    spans, intervals = np.empty(corners.shape, np.int32), np.zeros(len(positions), np.int32)
    first = np.zeros(4, np.int64)
    for axis, (offset, size) in enumerate(zip(frame.offset.tolist(), frame.sizes.tolist(), strict=True)):
        walls.append(np.unique(corners[:, :, tied if axis in tied else axis]))
        spans[:, :, axis] = walls[axis].searchsorted(corners[:, :, axis])
        entities = slice(offset, offset + size)
        intervals[entities] = walls[axis].searchsorted(positions[entities], "right") - 1
        first[axis + 1] = first[axis] + len(walls[axis])
    bits = np.zeros((first[3], (len(corners) + 63) // 64), np.uint64)
    _mark(spans, first, bits)
    return Cover(np.concatenate(walls, dtype=float), spans, bits, intervals, first)


@kernel
def locate(frame: Any, cover: Cover, cells: Cells, blocks: Ints) -> None:
    """Each cell's block. The search is shortest if the largest blocks come first."""
    bits, first = cover.bits, cover.first
    for row in range(len(cells)):
        x, y, z = place_cell(frame, cells, row, cover.intervals)
        for word in range(bits.shape[1]):
            found = bits[first[0] + x, word] & bits[first[1] + y, word] & bits[first[2] + z, word]
            if found:
                blocks[row] = 64 * word + np.int64(trailing_zeros(found))
                break


@kernel
def cross(cover: Cover, one: int, other: int, blocks: Ints) -> int:
    """List the blocks that reach into two intervals, given by their rows in `bits`; return how many."""
    count = 0
    for word in range(cover.bits.shape[1]):
        found = cover.bits[one, word] & cover.bits[other, word]
        while found:
            blocks[count] = 64 * word + np.int64(trailing_zeros(found))
            found &= found - np.uint64(1)
            count += 1
    return count


@kernel
def _mark(spans: Ints, first: Ints, bits: np.ndarray) -> None:
    for block in range(len(spans)):
        bit = np.uint64(1) << np.uint64(block % 64)
        for axis in range(3):
            bits[first[axis] + spans[block, 0, axis], block // 64] ^= bit
            bits[first[axis] + spans[block, 1, axis], block // 64] ^= bit
    for interval in range(1, len(bits)):
        for word in range(bits.shape[1]):
            bits[interval, word] ^= bits[interval - 1, word]
