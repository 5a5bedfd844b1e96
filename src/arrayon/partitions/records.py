"""The records that the partition kernels share. docs/partitions.md explains the terms.

Boxes always have three axes; a square is a cube that is never cut on its last. Time runs from 0 to 1.
Coordinates are only ever copied, never recomputed, so two walls are the same wall if they compare equal.
"""

from typing import Any

import numpy as np

from arrayon.compiled import kernel, struct
from arrayon.errors import ArrayonError

MAX_PROCESS_BLOCKS = 2**15
MAX_NODES = 2**20
POINT = (np.float64, 3)


class TooManyBlocksError(ArrayonError):
    def __init__(self) -> None:
        super().__init__(
            f"The partition outgrew its limit of about {MAX_NODES // 2:,} blocks, or {MAX_PROCESS_BLOCKS:,} "
            "in one process. Use a smaller budget."
        )


# A tally counts what the prior's density depends on: the log density is a sum of tallies times `log_terms`.
JUMPS, EXPOSURE, CONTINUED, RELEASED, ALIGNED, FRESH, MERGED, UNMERGED, GEOMETRY = range(9)
N_TERMS = 9
TALLY = (np.float64, N_TERMS)

PROCESS = struct(
    n_axes=np.int64,
    nested=np.bool_,
    budget=np.float64,
    coupling=np.float64,
    align=np.float64,
    merge=np.float64,
    log_terms=TALLY,
)

# A tape spells out a whole tree of processes, breadth first. Each is its jumps, its merges, and how it ends.
JUMP, MERGE, STOP, RELEASE = range(4)
EVENT = struct(
    kind=np.int8,
    axis=np.int8,
    aligned=np.bool_,
    time=np.float64,
    corner=POINT,  # the far corner of the block that a jump adds, or of the upper block of a merge
    # Noted whenever a jump is played, for the moves that edit it:
    intensity=np.float64,  # of the process just before
    rate=np.float64,  # of its footprint
    offer=np.float64,  # the density with which `offer_jump` proposes it
)

BLOCK = struct(
    near=POINT,
    far=POINT,
    start=np.float64,  # when its own process begins; 1 if never
    score=np.float64,  # a caller's cached number, set to NaN whenever the block changes
    filler=np.bool_,
    joins=np.bool_,
    below=np.int32,
)

# The state of one process.
LAYOUT = struct(
    near=POINT,
    far=POINT,
    time=np.float64,
    intensity=np.float64,
    tally=TALLY,
    n_blocks=np.int64,
    n_wall=(np.int64, 3),
    n_stops=(np.int64, 3),
    n_shaved=np.int64,
    blocks=(BLOCK, MAX_PROCESS_BLOCKS),
    wall=(np.int32, (3, MAX_PROCESS_BLOCKS)),  # for each axis, the blocks that touch the near face
    stops=(np.float64, (3, MAX_PROCESS_BLOCKS)),  # for each axis, the coordinates that jumps have made
    shaved=(np.int32, MAX_PROCESS_BLOCKS),  # places in `wall` of the blocks under the surveyed footprint
    slots=(np.int32, 4 * MAX_PROCESS_BLOCKS),  # a hash table of blocks by far corner
)

type Process = Any
type Event = Any
type Block = Any
type Layout = Any
type Point = Any
type Tape = np.ndarray


@kernel
def copy_point(target: Point, source: Point) -> None:
    for axis in range(3):
        target[axis] = source[axis]


@kernel
def same_point(first: Point, second: Point) -> bool:
    return first[0] == second[0] and first[1] == second[1] and first[2] == second[2]


@kernel
def side_sum(process: Process, near: Point, far: Point) -> float:
    """The intensity of an uncut box."""
    total = 0.0
    for axis in range(process.n_axes):
        total += far[axis] - near[axis]
    return total


@kernel
def log_density(process: Process, tally: Any) -> float:
    total = 0.0
    for term in range(N_TERMS):
        if tally[term] != 0:
            total += tally[term] * process.log_terms[term]
    return total


@kernel
def copy_layout(target: Layout, source: Layout) -> None:
    copy_point(target.near, source.near)
    copy_point(target.far, source.far)
    target.time, target.intensity, target.n_blocks = source.time, source.intensity, source.n_blocks
    for term in range(N_TERMS):
        target.tally[term] = source.tally[term]
    for block in range(source.n_blocks):
        target.blocks[block] = source.blocks[block]
    for axis in range(3):
        target.n_wall[axis], target.n_stops[axis] = source.n_wall[axis], source.n_stops[axis]
        for place in range(source.n_wall[axis]):
            target.wall[axis, place] = source.wall[axis, place]
        for place in range(source.n_stops[axis]):
            target.stops[axis, place] = source.stops[axis, place]
