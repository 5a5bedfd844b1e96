"""A hierarchical partition grown greedily on the sorted training cells, and spelled as a tape."""

from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.compiled import kernel, new, struct
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.boxes.counter import Counter, count
from arrayon.partitions.records import EVENT, JUMP, RELEASE, STOP, Tape

_MOST_CUTS_TRIED = 128
_LEAST_GAIN = -2.0
"""A cut that loses a little may open the way to better ones. Pruning undoes it if not."""
_FORCED_CUTS = 3
"""No one cut of a chequerboard pays, so the first boxes are halved if they have no better cut."""

_SPLIT = struct(
    box=(np.int64, (2, 3)),
    far=(np.float64, 3),
    axis=np.int64,
    at=np.float64,
    child=np.int64,  # the far side, followed by the near side; 0 in a leaf
    score=np.float64,
    best=np.float64,  # the score of its pruned subtree, less penalties
    blocks=np.int64,
    height=np.int64,
)


def greedy_tape(counter: Counter, prior: BlockPrior, *, coupled: bool, rng: Rng) -> Tape:
    """With `coupled` the tape is one history, and its times are evenly spaced."""
    # What each cut must earn, in nats. A long history costs its square to sweep, so it starts leaner.
    penalty, most_blocks = (3.0, 1200) if coupled else (1.0, 3000)
    splits = new(_SPLIT, 8 * most_blocks).view(np.ndarray)
    splits = splits[: _grow(counter, prior, splits, np.empty((2, len(counter.statistics))), rng)]
    while _prune(splits, penalty) > most_blocks:
        penalty = 1 + 1.2 * penalty
    return _as_history(splits) if coupled else _as_tree(splits)


def _as_tree(splits: np.ndarray) -> Tape:
    child, height = splits["child"].tolist(), splits["height"].tolist()
    queue, starts, cuts, places, length = [0], [0.0], [], [], 0
    for index, start in zip(queue, starts, strict=False):
        if child[index]:
            time = start + (1 - start) / (height[index] + 1)
            cuts.append((index, time))
            places.append(length)
            queue += [child[index], child[index] + 1]
            starts += [time, time]
        length += 2 if child[index] else 1
    tape = np.zeros(length, EVENT)
    tape["kind"] = STOP
    if cuts:
        indices, times = zip(*cuts, strict=True)
        tape[places] = _jumps(splits[list(indices)], np.array(times))
        tape["kind"][np.add(places, 1)] = RELEASE
    return tape


def _as_history(splits: np.ndarray) -> Tape:
    """The far side first, then the cut, then the near side."""
    pending: list[int] = []
    child, order, index = splits["child"].tolist(), [], 0
    while child[index] or pending:
        if child[index]:
            pending.append(index)
            index = child[index]
        else:
            order.append(pending.pop())
            index = child[order[-1]] + 1
    ending = np.zeros(1, EVENT)
    ending["kind"] = STOP
    return np.append(_jumps(splits[order], np.linspace(0, 1, len(order) + 2)[1:-1]), ending)


def _jumps(splits: np.ndarray, times: Floats) -> Tape:
    jumps = np.zeros(len(splits), EVENT)
    jumps["kind"], jumps["axis"], jumps["time"], jumps["corner"] = JUMP, splits["axis"], times, splits["far"]
    jumps["corner"][np.arange(len(splits)), splits["axis"]] = splits["at"]
    return jumps


@kernel
def _grow(counter: Counter, prior: BlockPrior, splits: Any, scratch: Floats, rng: Rng) -> int:
    for axis in range(3):
        splits[0].box[1, axis], splits[0].far[axis] = counter.frame.sizes[axis], 1.0
    index, total = 0, 1
    while index < total:
        split = splits[index]
        index += 1
        gain, axis, rank = _best_cut(counter, prior, split, scratch, rng)
        if gain <= _LEAST_GAIN and index <= _FORCED_CUTS:
            gain, axis, rank = _middle_cut(split)
        if gain > _LEAST_GAIN and total + 2 <= len(splits):
            beyond = counter.frame.offset[axis] + rank
            below, above = counter.ordered[beyond - 1], counter.ordered[beyond]
            splits[total] = split
            splits[total + 1] = split
            split.axis, split.at, split.child = (
                axis,
                below + (0.01 + 0.98 * rng.random()) * (above - below),
                total,
            )
            splits[total].box[0, axis] = splits[total + 1].box[1, axis] = rank
            splits[total + 1].far[axis] = split.at
            total += 2
    return total


@kernel
def _best_cut(
    counter: Counter, prior: BlockPrior, split: Any, scratch: Floats, rng: Rng
) -> tuple[float, int, int]:
    box, whole, rest = counter.frame.box, scratch[0], scratch[1]
    for axis in range(3):
        box[0, axis], box[1, axis] = split.box[0, axis], split.box[1, axis]
    count(counter)
    for k in range(len(whole)):
        whole[k] = counter.statistics[k]
    split.score = conjugate.log_marginal(prior, whole)
    best, best_axis, best_rank = -np.inf, 0, 0
    for axis in range(3 if conjugate.is_mixed(prior, whole) else 0):
        low, high = split.box[0, axis], split.box[1, axis]
        stride = 1 + (high - low) // _MOST_CUTS_TRIED
        for rank in range(low + 1 + int(rng.random() * stride), high, stride):
            box[1, axis] = rank
            count(counter)
            for k in range(len(whole)):
                rest[k] = whole[k] - counter.statistics[k]
            gain = conjugate.log_marginal(prior, counter.statistics) + conjugate.log_marginal(prior, rest)
            if gain > best and min(rest[0], counter.statistics[0]) > 0.5:
                best, best_axis, best_rank = gain, axis, rank
        box[1, axis] = high
    return best - split.score, best_axis, best_rank


@kernel
def _middle_cut(split: Any) -> tuple[float, int, int]:
    longest, axis = 0, 0
    for other in range(3):
        if split.box[1, other] - split.box[0, other] > longest:
            longest, axis = split.box[1, other] - split.box[0, other], other
    return 0.0 if longest > 1 else -np.inf, axis, split.box[0, axis] + longest // 2


@kernel
def _prune(splits: Any, penalty: float) -> int:
    """Undo the cuts whose subtrees do not pay for themselves, and return how many blocks are left."""
    for index in range(len(splits) - 1, -1, -1):
        split = splits[index]
        split.best, split.blocks, split.height = split.score, 1, 0
        if split.child > 0:
            far, near = splits[split.child], splits[split.child + 1]
            if far.best + near.best - penalty > split.score:
                split.best, split.blocks = far.best + near.best - penalty, far.blocks + near.blocks
                split.height = 1 + max(far.height, near.height)
            else:
                split.child = 0
    return splits[0].blocks
