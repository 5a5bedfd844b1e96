"""The nested process's merges: when a process ends, blocks that share a whole face may become one."""

import numpy as np

from arrayon.compiled import kernel
from arrayon.partitions.records import MERGED, UNMERGED, Layout, Process, Tape

_ABSORBED = -2


@kernel
def play_merges(layout: Layout, process: Process, events: Tape, first: int, stop: int) -> bool:
    """Apply the merges `events[first:stop]`. False if one of them names no pair."""
    for axis in range(process.n_axes):
        link_faces(layout, axis)
        for place in range(first, stop):
            if events[place].axis == axis:
                corner = events[place].corner
                upper = _find(layout, corner[0], corner[1], corner[2])
                if upper < 0 or layout.blocks[upper].below < 0:
                    return False
                layout.blocks[upper].joins = True
        join_faces(layout, axis)
    return True


@kernel
def link_faces(layout: Layout, axis: int) -> None:
    """Give each block the one `below` it on this axis with which it shares a whole face, or -1."""
    _index_far_corners(layout)
    j, k = (axis + 1) % 3, (axis + 2) % 3
    for upper in range(layout.n_blocks):
        block = layout.blocks[upper]
        x = block.near[0] if axis == 0 else block.far[0]
        y = block.near[1] if axis == 1 else block.far[1]
        z = block.near[2] if axis == 2 else block.far[2]
        block.below, block.joins = -1, False
        lower = _find(layout, x, y, z)
        if lower >= 0:
            near = layout.blocks[lower].near
            if near[j] == block.near[j] and near[k] == block.near[k]:
                block.below = lower


@kernel
def join_faces(layout: Layout, axis: int) -> None:
    """Stretch each block marked `joins` over the one below it, and tally the coins."""
    for upper in range(layout.n_blocks):
        if layout.blocks[upper].below >= 0:
            layout.tally[MERGED if layout.blocks[upper].joins else UNMERGED] += 1
    for upper in range(layout.n_blocks):
        block = layout.blocks[upper]
        while block.joins:
            lower = layout.blocks[block.below]
            block.near[axis], block.joins, block.below = lower.near[axis], lower.joins, lower.below
            block.start, block.score = 1.0, np.nan
            lower.joins, lower.below = False, _ABSORBED
    kept = 0
    for upper in range(layout.n_blocks):
        if layout.blocks[upper].below != _ABSORBED:
            layout.blocks[kept] = layout.blocks[upper]
            kept += 1
    layout.n_blocks = kept


@kernel
def _index_far_corners(layout: Layout) -> None:
    size = 4 * layout.n_blocks
    for slot in range(size):
        layout.slots[slot] = -1
    for block in range(layout.n_blocks):
        far = layout.blocks[block].far
        slot = _home(far[0], far[1], far[2], size)
        while layout.slots[slot] >= 0:
            slot = slot + 1 if slot + 1 < size else 0
        layout.slots[slot] = block


@kernel
def _find(layout: Layout, x: float, y: float, z: float) -> int:
    size = 4 * layout.n_blocks
    slot = _home(x, y, z, size)
    while layout.slots[slot] >= 0:
        far = layout.blocks[layout.slots[slot]].far
        if far[0] == x and far[1] == y and far[2] == z:
            break
        slot = slot + 1 if slot + 1 < size else 0
    return layout.slots[slot]


@kernel
def _home(x: float, y: float, z: float, size: int) -> int:
    # The fractional part of a large multiple scatters even the slivers by the origin.
    mixed = 1234567.891 * x + 7654321.987 * y + 3141592.653 * z
    return int((mixed - int(mixed)) * size)
