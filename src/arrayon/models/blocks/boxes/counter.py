"""The statistics of the cells in any box, for the entities' current coordinates.

Sorted by coordinate, the entities in a box have a range of ranks on each axis. The listed cells in those
ranges are summed by a summed-area table, or by a k-d tree where a table would be too large.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel, new, struct
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.boxes import kd_tree, summed_area
from arrayon.models.blocks.tally import CellStatistics
from arrayon.partitions.records import Point

_BUCKETS_PER_ENTITY = 4

FRAME = struct(
    sizes=(np.int64, 3),
    offset=(np.int64, 3),  # where each axis begins in arrays that hold all entities
    tied=(np.int64, 2),  # the axes of an undirected pair, or -1
    background=np.float64,
    dense=np.bool_,
    stride=(np.int64, 3),
    box=(np.int64, (2, 3)),  # the ranks that a query starts and stops at
)
type Frame = Any


class Counter(NamedTuple):
    frame: Frame
    ordered: Floats
    """Each axis's coordinates in rising order, then infinity."""
    buckets: Ints
    """For even steps along each axis, the rank there: a search starts from these."""
    sums: Floats
    """The table, or the sums of the tree's nodes and points."""
    nodes: Ints
    points: Ints
    statistics: Floats
    """The last query's answer."""


def make_frame(data: RelationalArray) -> Frame:
    """The array's axes, with a third of one entity if it has two."""
    frame, shape = new(FRAME), (*data.shape, 1)[:3]
    frame.sizes[:] = shape
    frame.offset[:] = 0, shape[0] + 1, shape[0] + shape[1] + 2
    frame.tied[:] = data.shared if data.undirected else -1
    return frame


def make_counter(frame: Frame, listed: CellStatistics, dense: bool) -> Counter:
    """Room for a counter, which `arrange` fills."""
    frame, shape, (count, width) = frame.copy(), frame.sizes.tolist(), listed.entries.shape
    frame.background, frame.dense = listed.background, dense
    n_nodes, n_points = (0, 0) if dense else (kd_tree.capacity(count), count)
    slots = sum(shape) + 3
    return Counter(
        frame,
        np.full(slots, np.inf),
        np.empty(_BUCKETS_PER_ENTITY * slots, np.int32),
        np.empty((width, math.prod(size + 1 for size in shape)) if dense else (n_nodes + count, width)),
        np.empty((n_nodes, kd_tree.NODE_COLUMNS), np.int32),
        np.empty((n_points, 4), np.int32),
        np.empty(width),
    )


def arrange(counter: Counter, listed: CellStatistics, coordinates: Floats, last_axis: int) -> Ints:
    """Sort the entities, rebuild the sums, and return the ranks. A table runs fastest along `last_axis`."""
    frame = counter.frame
    ranks = np.zeros(len(coordinates), np.int32)
    for first, size in zip(frame.offset.tolist(), frame.sizes.tolist(), strict=True):
        order = coordinates[first : first + size].argsort()
        counter.ordered[first : first + size] = coordinates[first : first + size][order]
        ranks[first : first + size][order] = np.arange(size)
    _fill_buckets(frame, counter.ordered, counter.buckets)
    if frame.dense:
        summed_area.build(frame, counter.sums, listed.cells, listed.entries, ranks, last_axis)
    else:
        kd_tree.build(frame, counter.sums, counter.nodes, counter.points, listed.cells, listed.entries, ranks)
    return ranks


def pad_cells(cells: Cells) -> Cells:
    """Cells of a matrix, as those of an array with one layer."""
    return cells if cells.shape[1] == 3 else np.column_stack([cells, np.zeros(len(cells), np.int32)])


@kernel
def score(counter: Counter, prior: BlockPrior, near: Point, far: Point) -> float:
    """The log marginal likelihood of the cells in a box."""
    if not aim(counter, near, far):
        return 0.0
    count(counter)
    return conjugate.log_marginal(prior, counter.statistics)


@kernel
def census(counter: Counter, corners: Floats, boxes: Ints, statistics: Floats) -> None:
    """Each block's ranks and statistics."""
    for block in range(len(corners)):
        filled = aim(counter, corners[block, 0], corners[block, 1])
        if filled:
            count(counter)
        for axis in range(3):
            boxes[block, 0, axis], boxes[block, 1, axis] = (
                counter.frame.box[0, axis],
                counter.frame.box[1, axis],
            )
        for k in range(len(counter.statistics)):
            statistics[block, k] = counter.statistics[k] if filled else 0.0


@kernel
def aim(counter: Counter, near: Point, far: Point) -> bool:
    """Set the query to a box, and say whether it has an entity on every axis."""
    box, filled = counter.frame.box, True
    for axis in range(3):
        box[0, axis], box[1, axis] = _rank(counter, axis, near[axis]), _rank(counter, axis, far[axis])
        filled &= box[0, axis] < box[1, axis]
    return filled


@kernel
def count(counter: Counter) -> None:
    """Answer the query in `frame.box`."""
    frame = counter.frame
    if frame.dense:
        summed_area.query(frame, counter.sums, counter.statistics)
    else:
        kd_tree.query(frame, counter.sums, counter.nodes, counter.points, counter.statistics)
    counter.statistics[0] += frame.background * volume(frame, frame.box, -1)


@kernel
def volume(frame: Frame, box: Ints, without: int) -> float:
    """How many cells a box of ranks holds, leaving out one axis if `without` is one that is not tied."""
    first, second = frame.tied[0], frame.tied[1]
    cells = 1.0
    for axis in range(3):
        if axis != without and axis != first and axis != second:
            cells *= box[1, axis] - box[0, axis]
    if first < 0:
        return cells
    low, high = box[0, first], box[1, first]
    return cells * (_pairs_below(low, high, box[1, second]) - _pairs_below(low, high, box[0, second]))


@kernel
def _pairs_below(low: int, high: int, stop: int) -> float:
    """The pairs `i <= j` with `low <= i < high` and `j < stop`."""
    longest, beyond = float(max(stop - low, 0)), float(max(stop - high, 0))
    return (longest * (longest + 1) - beyond * (beyond + 1)) / 2


@kernel
def _rank(counter: Counter, axis: int, at: float) -> int:
    first, steps = counter.frame.offset[axis], _BUCKETS_PER_ENTITY * counter.frame.sizes[axis]
    rank = np.int64(counter.buckets[_BUCKETS_PER_ENTITY * first + int(at * steps)])
    while counter.ordered[first + rank] < at:
        rank += 1
    return int(rank)


@kernel
def _fill_buckets(frame: Frame, ordered: Floats, buckets: Ints) -> None:
    for axis in range(3):
        first, steps, rank = frame.offset[axis], _BUCKETS_PER_ENTITY * frame.sizes[axis], 0
        for step in range(steps + 1):
            while ordered[first + rank] * steps < step:
                rank += 1
            buckets[_BUCKETS_PER_ENTITY * first + step] = rank
