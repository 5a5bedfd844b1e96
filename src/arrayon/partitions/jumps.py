"""One jump of the cubic partitioning process (Nakano et al. 2021, sections 3 and 4.1), and its density."""

import math

import numpy as np

from arrayon.arrays import Rng
from arrayon.compiled import kernel
from arrayon.partitions.records import (
    ALIGNED,
    CONTINUED,
    EXPOSURE,
    FRESH,
    GEOMETRY,
    JUMP,
    JUMPS,
    MAX_PROCESS_BLOCKS,
    N_TERMS,
    RELEASED,
    Block,
    Event,
    Layout,
    Point,
    Process,
    TooManyBlocksError,
    copy_point,
    side_sum,
)

_CORNER_SHARE = 0.5
"""How often an offered jump just cuts the corner block, which leaves the rest of a history valid."""


@kernel
def begin(layout: Layout, process: Process, near: Point, far: Point, time: float) -> None:
    """Make the layout an uncut box."""
    copy_point(layout.near, near)
    copy_point(layout.far, far)
    layout.time, layout.intensity, layout.n_blocks = time, 0.0, 0
    for term in range(N_TERMS):
        layout.tally[term] = 0.0
    for axis in range(3):
        layout.n_wall[axis] = layout.n_stops[axis] = 0
    _new_block(layout, near, far)
    enlist_last(layout, process)


@kernel
def play(layout: Layout, process: Process, jump: Event) -> bool:
    """Apply a jump and tally its density. If it is impossible here, change nothing and return False."""
    axis, at = jump.axis, jump.corner[jump.axis]
    rate, room = survey(layout, process, jump)
    if rate == 0 or not layout.near[axis] < at < room or not layout.time < jump.time < 1:
        return False
    stops = _count_stops(layout, axis, room)
    if jump.aligned and not _is_stop(layout, axis, at):
        return False
    density = 1 / stops if jump.aligned else 1 / (room - layout.near[axis])
    coin = 1.0
    if stops > 0:
        coin = process.align if jump.aligned else 1 - process.align
        layout.tally[ALIGNED if jump.aligned else FRESH] += 1
    jump.intensity, jump.rate = layout.intensity, rate
    jump.offer = _footprint_offer(layout, process, jump) * coin * density
    layout.tally[JUMPS] += 1
    layout.tally[EXPOSURE] += layout.intensity * (jump.time - layout.time)
    layout.tally[GEOMETRY] += math.log(rate * density)
    layout.time = jump.time
    if process.nested and not jump.aligned:
        layout.stops[axis, layout.n_stops[axis]] = at
        layout.n_stops[axis] += 1
    insert(layout, process, jump)
    return True


@kernel
def played(layout: Layout) -> int:
    return int(layout.tally[JUMPS])


@kernel
def end(layout: Layout, released: bool) -> None:
    """Tally how the process ends, and set when each block's own process starts."""
    layout.tally[CONTINUED] += layout.tally[JUMPS] - released
    if released:
        layout.tally[RELEASED] += 1
        for block in range(layout.n_blocks):
            layout.blocks[block].start = min(layout.blocks[block].start, layout.time)
    else:
        layout.tally[EXPOSURE] += layout.intensity * (1 - layout.time)


@kernel
def survey(layout: Layout, process: Process, jump: Event) -> tuple[float, float]:
    """A footprint's rate, and the least far end of the wall blocks under it, which go in `layout.shaved`."""
    axis, j, k = jump.axis, (jump.axis + 1) % 3, (jump.axis + 2) % 3
    at_j, at_k = jump.corner[j], jump.corner[k]
    rate, room, shaved = 0.0, np.inf, 0
    if at_j <= layout.near[j] or at_k <= layout.near[k]:
        return rate, room
    for place in range(layout.n_wall[axis]):
        block = layout.blocks[layout.wall[axis, place]]
        if (block.near[j] > at_j) | (block.near[k] > at_k):
            continue
        if block.near[j] < at_j and block.near[k] < at_k:
            room = min(room, block.far[axis])
            layout.shaved[shaved] = place
            shaved += 1
        on_j = at_j == block.far[j] or (process.n_axes == 3 and at_j == block.near[j])
        if on_j and (at_k == block.far[k] or (process.n_axes == 3 and at_k == block.near[k])):
            rate += block.far[axis] - layout.near[axis]
    layout.n_shaved = shaved
    return rate, room


@kernel
def insert(layout: Layout, process: Process, jump: Event) -> None:
    """Shave the surveyed blocks, fill the blanks that they leave, and add the new corner block."""
    axis, at = jump.axis, jump.corner[jump.axis]
    for hit in range(layout.n_shaved - 1, -1, -1):  # from the end, so that removals keep earlier places
        place = layout.shaved[hit]
        block = layout.blocks[layout.wall[axis, place]]
        layout.n_wall[axis] -= 1
        layout.wall[axis, place] = layout.wall[axis, layout.n_wall[axis]]
        for other in range(3):
            if other != axis and block.far[other] > jump.corner[other]:
                blank = layout.blocks[_new_block(layout, block.near, block.far)]
                blank.near[other], blank.far[axis], blank.filler = jump.corner[other], at, True
                enlist_last(layout, process)
        layout.intensity -= _intensity(layout, process, block)
        block.near[axis], block.score = at, np.nan
        remaining = _intensity(layout, process, block)
        layout.intensity += remaining
        if process.nested and block.filler and remaining == 0:
            block.start = jump.time
    _new_block(layout, layout.near, jump.corner)
    enlist_last(layout, process)


@kernel
def enlist_last(layout: Layout, process: Process) -> None:
    """Put the newest block on the walls that it touches."""
    block = layout.blocks[layout.n_blocks - 1]
    layout.intensity += _intensity(layout, process, block)
    for axis in range(process.n_axes):
        if block.near[axis] == layout.near[axis]:
            layout.wall[axis, layout.n_wall[axis]] = layout.n_blocks - 1
            layout.n_wall[axis] += 1


@kernel
def draw_jump(layout: Layout, process: Process, rng: Rng, jump: Event) -> None:
    """Draw a jump's axis, footprint and thickness from the prior."""
    pick = rng.random() * layout.intensity
    axis = 0
    while axis < process.n_axes - 1:
        pick -= _wall_intensity(layout, process, axis)
        if pick < 0:
            break
        axis += 1
    jump.kind, jump.axis = JUMP, axis
    draw_footprint(layout, process, rng, jump)
    draw_thickness(layout, process, rng, jump)


@kernel
def offer_jump(layout: Layout, process: Process, rng: Rng, jump: Event) -> None:
    """Propose a jump for a history. `play` notes the density of the proposal."""
    if layout.n_blocks > 1 and rng.random() > _CORNER_SHARE:
        draw_jump(layout, process, rng, jump)
        return
    corner = layout.blocks[layout.n_blocks - 1].far
    pick = rng.random() * side_sum(process, layout.near, corner)
    axis = 0
    while axis < process.n_axes - 1 and pick >= corner[axis] - layout.near[axis]:
        pick -= corner[axis] - layout.near[axis]
        axis += 1
    jump.kind, jump.axis = JUMP, axis
    copy_point(jump.corner, corner)
    draw_thickness(layout, process, rng, jump)


@kernel
def draw_footprint(layout: Layout, process: Process, rng: Rng, jump: Event) -> None:
    """Draw a corner on the wall of the jump's axis, in proportion to its rate."""
    axis = jump.axis
    pick = rng.random() * _wall_intensity(layout, process, axis)
    place = 0
    while place < layout.n_wall[axis] - 1:
        pick -= _candidates(layout, process, layout.blocks[layout.wall[axis, place]], axis)
        if pick < 0:
            break
        place += 1
    block = layout.blocks[layout.wall[axis, place]]
    for other in range(3):
        if other != axis:
            has_two = process.n_axes == 3 and block.near[other] > layout.near[other]
            jump.corner[other] = block.near[other] if has_two and rng.random() < 0.5 else block.far[other]


@kernel
def draw_thickness(layout: Layout, process: Process, rng: Rng, jump: Event) -> None:
    """Draw where the new wall stands: afresh, or in the nested process perhaps where an earlier one does."""
    axis = jump.axis
    _, room = survey(layout, process, jump)
    stops = _count_stops(layout, axis, room)
    jump.aligned = stops > 0 and rng.random() < process.align
    if not jump.aligned:
        jump.corner[axis] = layout.near[axis] + rng.random() * (room - layout.near[axis])
        return
    pick = int(rng.random() * stops)
    for place in range(layout.n_stops[axis]):
        pick -= layout.stops[axis, place] < room
        if pick < 0:
            jump.corner[axis] = layout.stops[axis, place]
            return


@kernel
def _new_block(layout: Layout, near: Point, far: Point) -> int:
    if layout.n_blocks == MAX_PROCESS_BLOCKS:
        raise TooManyBlocksError
    block = layout.blocks[layout.n_blocks]
    copy_point(block.near, near)
    copy_point(block.far, far)
    block.start, block.score, block.filler = 1.0, np.nan, False
    layout.n_blocks += 1
    return layout.n_blocks - 1


@kernel
def _candidates(layout: Layout, process: Process, block: Block, axis: int) -> float:
    """The summed rates of a wall block's candidate corners: its height for each."""
    total = block.far[axis] - layout.near[axis]
    if process.n_axes == 3:
        for other in range(3):
            total *= 1 + (block.near[other] > layout.near[other])
    return total


@kernel
def _intensity(layout: Layout, process: Process, block: Block) -> float:
    total = 0.0
    for axis in range(process.n_axes):
        if block.near[axis] == layout.near[axis]:
            total += _candidates(layout, process, block, axis)
    return total


@kernel
def _wall_intensity(layout: Layout, process: Process, axis: int) -> float:
    total = 0.0
    for place in range(layout.n_wall[axis]):
        total += _candidates(layout, process, layout.blocks[layout.wall[axis, place]], axis)
    return total


@kernel
def _footprint_offer(layout: Layout, process: Process, jump: Event) -> float:
    chance = (1 - _CORNER_SHARE) * jump.rate / layout.intensity
    corner = layout.blocks[layout.n_blocks - 1].far
    j, k = (jump.axis + 1) % 3, (jump.axis + 2) % 3
    if jump.corner[j] == corner[j] and jump.corner[k] == corner[k]:
        side = corner[jump.axis] - layout.near[jump.axis]
        chance += _CORNER_SHARE * side / side_sum(process, layout.near, corner)
    return chance


@kernel
def _count_stops(layout: Layout, axis: int, room: float) -> int:
    stops = 0
    for place in range(layout.n_stops[axis]):
        stops += layout.stops[axis, place] < room
    return stops


@kernel
def _is_stop(layout: Layout, axis: int, at: float) -> bool:
    found = False
    for place in range(layout.n_stops[axis]):
        found |= layout.stops[axis, place] == at
    return found
