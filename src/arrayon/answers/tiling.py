"""Simulated annealing over the partitions of a grid into boxes, hierarchical or not.

There are two moves. A *stamp* puts a box anywhere and keeps what is left of those under it; splits, merges
and the re-cutting of an L are stamps. A *slide* moves a wall with every face that rests on it.
"""

import math
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior

SPARE = 8
"""How far above the wanted number of boxes the search may go."""
_MOST_PIECES = 64
_PRICE_STEP = 1.002


class Tiling(NamedTuple):
    sums: Floats
    """A summed-area table, flattened to a row a grid point."""
    strides: Ints
    boxes: Ints
    scores: Floats
    """Each box's log marginal likelihood."""
    best: Ints
    pieces: Ints
    """The boxes that a move would add."""
    piece_scores: Floats
    doomed: Ints
    """The boxes that it would remove."""
    statistics: Floats


def anneal(
    table: Floats,
    boxes: Ints,
    prior: BlockPrior,
    most: int,
    prices: Floats,
    heat: float,
    steps: int,
    rng: Rng,
) -> Ints:
    """The best partition of at most `most` boxes that is met, starting from `boxes`.

    `prices` holds what a box costs, in nats, and the least that it may. The first is tuned in place to keep
    the count near `most`, and the temperature is `heat` times it.
    """
    width, room = table.shape[-1], np.zeros((most + SPARE + _MOST_PIECES, *boxes.shape[1:]), np.int64)
    room[: len(boxes)] = boxes
    strides = np.array([math.prod(table.shape[axis + 1 : -1]) for axis in range(table.ndim - 1)])
    scores, doomed = np.zeros(len(room)), np.zeros(len(room), np.int64)
    sums = table.reshape(-1, width)
    tiling = Tiling(
        sums, strides, room, scores, room.copy(), room.copy(), scores.copy(), doomed, np.zeros(width)
    )
    return tiling.best[: _anneal(tiling, len(boxes), prior, int(most), prices, heat, steps, rng)]


@kernel
def _anneal(
    tiling: Tiling,
    count: int,
    prior: BlockPrior,
    most: int,
    prices: Floats,
    heat: float,
    steps: int,
    rng: Rng,
) -> int:
    for box in range(count):
        tiling.scores[box] = _score(tiling, prior, tiling.boxes[box])
    best_count, ahead = count, 0.0
    for _ in range(steps):
        prices[0] = max(prices[1], prices[0] * _PRICE_STEP ** (1.0 if count > most else -0.5))
        removed, added = _slide(tiling, count, rng) if rng.random() < 0.25 else _stamp(tiling, count, rng)
        if added == 0 or count + added - removed > most + SPARE:
            continue
        gain = _gain(tiling, prior, removed, added)
        if gain - prices[0] * (added - removed) > heat * prices[0] * math.log(rng.random()):
            count = _apply(tiling, count, removed, added)
            ahead += gain - prices[1] * (added - removed)
            if ahead > 1e-6 and count <= most:
                best_count, ahead = count, 0.0
                for box in range(count):
                    _copy(tiling.boxes[box], tiling.best[box])
    return best_count


@kernel
def _stamp(tiling: Tiling, count: int, rng: Rng) -> tuple[int, int]:
    """Propose a stamp; return how many boxes it removes and adds. None added means no proposal."""
    stamp, removed, added = tiling.pieces[0], 0, 1
    if not _choose_stamp(tiling.boxes, count, stamp, rng):
        return 0, 0
    for box in range(count):
        if _overlap(tiling.boxes[box], stamp, -1):
            if added + 2 * stamp.shape[1] >= _MOST_PIECES:
                return 0, 0
            tiling.doomed[removed] = box
            removed += 1
            added = _peel(tiling.boxes[box], stamp, tiling.pieces, added, _below(stamp.shape[1], rng))
    added = _coalesce(tiling.pieces, added)
    return (removed, added) if added - removed <= 2 else (0, 0)


@kernel
def _choose_stamp(boxes: Ints, count: int, stamp: Ints, rng: Rng) -> bool:
    """A box with one face or more moved: inwards, or to where some other box has a wall."""
    _copy(boxes[_below(count, rng)], stamp)
    while True:
        axis, side, way = _below(stamp.shape[1], rng), _below(2, rng), rng.random()
        if way < 0.25:
            stamp[side, axis] = stamp[0, axis] + _below(stamp[1, axis] - stamp[0, axis], rng)
        elif way < 0.45:
            stamp[side, axis] = boxes[_below(count, rng), _below(2, rng), axis]
        else:
            _push(boxes, count, stamp, axis, side, _below(count, rng))
        if stamp[0, axis] >= stamp[1, axis]:
            return False
        if rng.random() < 0.7:
            return True


@kernel
def _push(boxes: Ints, count: int, stamp: Ints, axis: int, side: int, first: int) -> None:
    """Move a face to the far side of a box that it touches."""
    for step in range(count):
        other = boxes[(first + step) % count]
        if other[1 - side, axis] == stamp[side, axis] and _overlap(other, stamp, axis):
            stamp[side, axis] = other[side, axis]
            return


@kernel
def _peel(box: Ints, stamp: Ints, pieces: Ints, added: int, first_axis: int) -> int:
    """Add the parts of a box that lie outside the stamp."""
    _copy(box, pieces[added])
    for step in range(box.shape[1]):
        axis = (first_axis + step) % box.shape[1]
        for side in range(2):
            if pieces[added, 0, axis] < stamp[side, axis] < pieces[added, 1, axis]:
                _copy(pieces[added], pieces[added + 1])
                pieces[added, 1 - side, axis] = pieces[added + 1, side, axis] = stamp[side, axis]
                added += 1
    return added


@kernel
def _coalesce(pieces: Ints, added: int) -> int:
    """Join leftovers that share a whole face."""
    for later in range(added - 1, 1, -1):
        for earlier in range(1, later):
            if _join(pieces[earlier], pieces[later]):
                added -= 1
                _copy(pieces[added], pieces[later])
                break
    return added


@kernel
def _join(box: Ints, other: Ints) -> bool:
    along, differing = 0, 0
    for axis in range(box.shape[1]):
        if box[0, axis] != other[0, axis] or box[1, axis] != other[1, axis]:
            along, differing = axis, differing + 1
    for side in range(2):
        if differing == 1 and box[side, along] == other[1 - side, along]:
            box[side, along] = other[side, along]
            return True
    return False


@kernel
def _slide(tiling: Tiling, count: int, rng: Rng) -> tuple[int, int]:
    """Propose to move a wall. A box that it flattens is gone."""
    boxes, axis = tiling.boxes, _below(tiling.boxes.shape[2], rng)
    tiling.doomed[0] = _below(count, rng)
    wall = boxes[tiling.doomed[0], 1, axis]
    removed, low, high = _resting_on(boxes, count, tiling.doomed, axis, wall), 0, 2**62
    if removed == 1:
        return 0, 0
    for row in range(removed):
        start, stop = boxes[tiling.doomed[row], 0, axis], boxes[tiling.doomed[row], 1, axis]
        low, high = (max(low, start), high) if stop == wall else (low, min(high, stop))
    moved = wall + (2 * _below(2, rng) - 1) * int((high - low) ** rng.random())
    added = 0
    for row in range(removed):
        piece = tiling.pieces[added]
        _copy(boxes[tiling.doomed[row]], piece)
        piece[1 if piece[1, axis] == wall else 0, axis] = min(max(moved, low), high)
        added += piece[0, axis] < piece[1, axis]
    return removed, added


@kernel
def _resting_on(boxes: Ints, count: int, found: Ints, axis: int, wall: int) -> int:
    """List, after `found[0]`, the boxes that touch it or one another across the wall."""
    total, done = 1, 0
    while done < total:
        box = boxes[found[done]]
        facing = 0 if box[1, axis] == wall else 1
        for other in range(count):
            fresh = boxes[other, facing, axis] == wall and _overlap(boxes[other], box, axis)
            for row in range(total if fresh else 0):
                fresh &= found[row] != other
            if fresh:
                found[total] = other
                total += 1
        done += 1
    return total


@kernel
def _gain(tiling: Tiling, prior: BlockPrior, removed: int, added: int) -> float:
    gain = 0.0
    for piece in range(added):
        tiling.piece_scores[piece] = _score(tiling, prior, tiling.pieces[piece])
        gain += tiling.piece_scores[piece]
    for row in range(removed):
        gain -= tiling.scores[tiling.doomed[row]]
    return gain


@kernel
def _apply(tiling: Tiling, count: int, removed: int, added: int) -> int:
    """Make the move, and return the new count."""
    for row in range(removed):
        tiling.scores[tiling.doomed[row]] = math.inf
    for box in range(count - 1, -1, -1):
        if tiling.scores[box] == math.inf:
            count -= 1
            _copy(tiling.boxes[count], tiling.boxes[box])
            tiling.scores[box] = tiling.scores[count]
    for piece in range(added):
        _copy(tiling.pieces[piece], tiling.boxes[count + piece])
        tiling.scores[count + piece] = tiling.piece_scores[piece]
    return count + added


@kernel
def _score(tiling: Tiling, prior: BlockPrior, box: Ints) -> float:
    statistics = tiling.statistics
    for k in range(len(statistics)):
        statistics[k] = 0.0
    for corner in range(1 << box.shape[1]):
        row, sign = 0, 1.0
        for axis in range(box.shape[1]):
            side = (corner >> axis) & 1
            row, sign = row + box[side, axis] * tiling.strides[axis], sign * (2 * side - 1)
        for k in range(len(statistics)):
            statistics[k] += sign * tiling.sums[row, k]
    return conjugate.log_marginal(prior, statistics)


@kernel
def _overlap(box: Ints, other: Ints, ignored_axis: int) -> bool:
    meet = True
    for axis in range(box.shape[1]):
        meet &= (axis == ignored_axis) | ((box[0, axis] < other[1, axis]) & (other[0, axis] < box[1, axis]))
    return meet


@kernel
def _copy(source: Ints, target: Ints) -> None:
    for axis in range(source.shape[1]):
        target[0, axis], target[1, axis] = source[0, axis], source[1, axis]


@kernel
def _below(count: int, rng: Rng) -> int:
    return int(rng.random() * count)
