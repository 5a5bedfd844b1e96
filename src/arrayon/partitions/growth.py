"""A tree of processes grown forwards, one event at a time: a draw from the prior, or one particle."""

from typing import Any

import numpy as np

from arrayon.arrays import Rng
from arrayon.compiled import kernel, struct
from arrayon.partitions import jumps, merges
from arrayon.partitions.records import (
    BLOCK,
    EVENT,
    JUMP,
    LAYOUT,
    MAX_NODES,
    MERGE,
    RELEASE,
    STOP,
    Event,
    Point,
    Process,
    Tape,
    TooManyBlocksError,
    copy_layout,
    copy_point,
)

GROWTH = struct(
    running=np.bool_,
    just_jumped=np.bool_,
    clock=np.float64,  # the running process has had no jump since its last until this time
    head=np.int64,
    tail=np.int64,
    n_events=np.int64,
    layout=LAYOUT,
    waiting=(BLOCK, MAX_NODES),  # blocks whose processes have yet to run
    tape=(EVENT, MAX_NODES),
)
type Growth = Any


@kernel
def grow(growths: Any, process: Process, rng: Rng) -> None:
    """Draw a whole tape from the prior, into the first of `growths`."""
    growth = growths[0]
    whole = growth.waiting[0]
    for axis in range(3):
        whole.near[axis], whole.far[axis] = 0.0, 1.0
    plant(growth, process, whole.near, whole.far, 0.0)
    while growth.running:
        event = draw_timing(growth, process, rng)
        if event.kind == JUMP:
            jumps.draw_jump(growth.layout, process, rng, event)
            take_jump(growth, process)
        else:
            draw_ending(growth, process, rng)
            hand_over(growth, process)


@kernel
def plant(growth: Growth, process: Process, near: Point, far: Point, time: float) -> None:
    growth.head = growth.tail = growth.n_events = 0
    _run(growth, process, near, far, time)


@kernel
def draw_timing(growth: Growth, process: Process, rng: Rng) -> Event:
    """Draw whether and when the running process jumps again. Returns the tape's next place, filled so far."""
    event = _next_event(growth)
    if growth.just_jumped and rng.random() >= process.coupling:
        event.kind = RELEASE
    else:
        event.time = growth.clock - np.log1p(-rng.random()) / (process.budget * growth.layout.intensity)
        event.kind = JUMP if event.time < 1 else STOP
    growth.just_jumped = False
    return event


@kernel
def take_jump(growth: Growth, process: Process) -> None:
    """Play the jump in the tape's next place. One too thin for floating point is passed over."""
    jump = growth.tape[growth.n_events]
    growth.clock = jump.time
    growth.just_jumped = jumps.play(growth.layout, process, jump)
    growth.n_events += growth.just_jumped


@kernel
def draw_ending(growth: Growth, process: Process, rng: Rng) -> None:
    """End the running process as the tape's next place says, after drawing its merges."""
    layout, kind = growth.layout, growth.tape[growth.n_events].kind
    if process.nested:
        for axis in range(process.n_axes):
            merges.link_faces(layout, axis)
            for upper in range(layout.n_blocks):
                block = layout.blocks[upper]
                block.joins = block.below >= 0 and rng.random() < process.merge
                if block.joins:
                    merge = _next_event(growth)
                    merge.kind, merge.axis = MERGE, axis
                    copy_point(merge.corner, block.far)
                    growth.n_events += 1
            merges.join_faces(layout, axis)
    _end(growth, kind)


@kernel
def follow_ending(growth: Growth, process: Process, script: Tape) -> None:
    """End the running process as another tape does at the same place."""
    first = growth.n_events
    while script[growth.n_events].kind == MERGE:
        growth.tape[growth.n_events] = script[growth.n_events]
        growth.n_events += 1
    if process.nested:
        merges.play_merges(growth.layout, process, script, first, growth.n_events)
    _end(growth, script[growth.n_events].kind)


@kernel
def hand_over(growth: Growth, process: Process) -> None:
    """Queue the blocks of the ended process that go on by themselves, and run the next in line."""
    layout = growth.layout
    if growth.tail + layout.n_blocks > MAX_NODES - 1:
        raise TooManyBlocksError
    for block in range(layout.n_blocks):
        if layout.blocks[block].start < 1:
            growth.waiting[growth.tail] = layout.blocks[block]
            growth.tail += 1
    growth.running = growth.head < growth.tail
    if growth.running:
        block = growth.waiting[growth.head]
        growth.head += 1
        _run(growth, process, block.near, block.far, block.start)
        layout.blocks[0].score = block.score


@kernel
def copy_growth(target: Growth, source: Growth) -> None:
    target.running, target.just_jumped, target.clock = source.running, source.just_jumped, source.clock
    target.head, target.tail, target.n_events = source.head, source.tail, source.n_events
    copy_layout(target.layout, source.layout)
    for place in range(source.head, source.tail):
        target.waiting[place] = source.waiting[place]
    for place in range(source.n_events):
        target.tape[place] = source.tape[place]


@kernel
def _run(growth: Growth, process: Process, near: Point, far: Point, time: float) -> None:
    jumps.begin(growth.layout, process, near, far, time)
    growth.running, growth.just_jumped, growth.clock = True, False, time


@kernel
def _end(growth: Growth, kind: int) -> None:
    jumps.end(growth.layout, kind == RELEASE)
    _next_event(growth).kind = kind
    growth.n_events += 1


@kernel
def _next_event(growth: Growth) -> Event:
    if growth.n_events >= MAX_NODES - 1:
        raise TooManyBlocksError
    return growth.tape[growth.n_events]
