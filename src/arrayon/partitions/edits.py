"""Reversible-jump proposals on one process's history.

Each opens a draft, changes it, settles it, and returns the log of its Hastings ratio, or `INVALID`.
Those that act at a jump leave the earlier jumps alone: `tree.prefix` holds the layout after them.
"""

import math

import numpy as np

from arrayon.arrays import Rng
from arrayon.compiled import kernel
from arrayon.partitions import jumps
from arrayon.partitions.records import MERGE, Event, Layout, copy_layout, copy_point, same_point
from arrayon.partitions.tree import Node, Tree, add_event, follow_slide, open_draft, settle

INVALID = -np.inf
_SHORTEST_SLIDE = 0.01


@kernel
def birth(tree: Tree, node: Node, rng: Rng) -> float:
    """Insert a jump."""
    draft, place = open_draft(tree, node), jumps.played(tree.prefix)
    if node.n_jumps == 0:
        draft.released = rng.random() >= tree.process.coupling
    _insert_jump(tree, draft, tree.prefix, rng)
    return -_log_offer(tree, draft, place) if settle(tree, True) else INVALID


@kernel
def death(tree: Tree, node: Node) -> float:
    """Delete a jump."""
    draft, place = open_draft(tree, node), jumps.played(tree.prefix)
    _remove_event(tree, draft, place)
    draft.n_jumps -= 1
    draft.released &= draft.n_jumps > 0
    return _log_offer(tree, node, place) if settle(tree, True) else INVALID


@kernel
def slide(tree: Tree, node: Node, rng: Rng) -> float:
    """Move a wall, and with it every footprint, aligned wall and merge that refers to it."""
    draft = open_draft(tree, node)
    jump = _edited_jump(tree, draft)
    reach = (node.far[jump.axis] - node.near[jump.axis]) * _SHORTEST_SLIDE ** rng.random()
    tree.slid_axis, tree.slid_from = jump.axis, jump.corner[jump.axis]
    tree.slid_to = tree.slid_from + reach * (rng.random() - 0.5)
    if jump.aligned:
        return INVALID
    follow_slide(tree, draft)
    return 0.0 if settle(tree, True) else INVALID


@kernel
def realign(tree: Tree, node: Node, rng: Rng) -> float:
    """Draw a jump's thickness anew, which can align it with an earlier wall or free it."""
    jump, old = _edited_jump(tree, open_draft(tree, node)), _edited_jump(tree, node)
    jumps.draw_thickness(tree.prefix, tree.process, rng, jump)
    return math.log(old.offer / jump.offer) if settle(tree, True) else INVALID


@kernel
def refoot(tree: Tree, node: Node, rng: Rng, extra: int) -> float:
    """Change a jump's footprint, and with it insert (`extra` 1) or delete (-1) the jump that follows.

    A narrower footprint makes whole a block that the wall ran through, where the next jump had only cut
    off the piece. That turns a hierarchical partition into a pinwheel without a worse one in between.
    """
    draft, place = open_draft(tree, node), jumps.played(tree.prefix)
    jump, old = _edited_jump(tree, draft), _edited_jump(tree, node)
    jumps.draw_footprint(tree.prefix, tree.process, rng, jump)
    if same_point(jump.corner, old.corner) or (extra < 0 and place + 1 == node.n_jumps):
        return INVALID
    if extra > 0:
        copy_layout(tree.layout, tree.prefix)
        if not jumps.play(tree.layout, tree.process, jump):
            return INVALID
        _insert_jump(tree, draft, tree.layout, rng)
    elif extra < 0:
        _remove_event(tree, draft, place + 1)
        draft.n_jumps -= 1
    if not settle(tree, True):
        return INVALID
    ratio = math.log(old.rate / jump.rate)
    return ratio if extra == 0 else ratio - extra * _log_offer(tree, draft if extra > 0 else node, place + 1)


@kernel
def flip_release(tree: Tree, node: Node) -> float:
    draft = open_draft(tree, node)
    draft.released = not node.released
    return 0.0 if settle(tree, True) else INVALID


@kernel
def flip_merge(tree: Tree, node: Node, rng: Rng) -> float:
    """Turn over the coin of a random block and axis. The prefix must hold all the jumps."""
    draft = open_draft(tree, node)
    upper = tree.prefix.blocks[int(rng.random() * tree.prefix.n_blocks)]
    axis = int(rng.random() * tree.process.n_axes)
    if upper.near[axis] == node.near[axis]:
        return INVALID
    for place in range(draft.n_jumps, draft.n_jumps + draft.n_merges):
        merge = tree.events[draft.first_event + place]
        if merge.axis == axis and same_point(merge.corner, upper.far):
            _remove_event(tree, draft, place)
            draft.n_merges -= 1
            return 0.0 if settle(tree, True) else INVALID
    merge = tree.events[add_event(tree)]
    merge.kind, merge.axis = MERGE, axis
    copy_point(merge.corner, upper.far)
    draft.n_merges += 1
    return 0.0 if settle(tree, True) else INVALID


@kernel
def _edited_jump(tree: Tree, node: Node) -> Event:
    return tree.events[node.first_event + jumps.played(tree.prefix)]


@kernel
def _insert_jump(tree: Tree, draft: Node, before: Layout, rng: Rng) -> None:
    place = jumps.played(before)
    for event in range(add_event(tree), draft.first_event + place, -1):
        tree.events[event] = tree.events[event - 1]
    draft.n_jumps += 1
    jump = tree.events[draft.first_event + place]
    earliest, latest = _time_slot(tree, draft, place)
    jump.time = earliest + rng.random() * (latest - earliest)
    jumps.offer_jump(before, tree.process, rng, jump)


@kernel
def _remove_event(tree: Tree, draft: Node, place: int) -> None:
    tree.n_events -= 1
    for event in range(draft.first_event + place, tree.n_events):
        tree.events[event] = tree.events[event + 1]


@kernel
def _time_slot(tree: Tree, node: Node, place: int) -> tuple[float, float]:
    """The times of the jumps on either side of one."""
    event = node.first_event + place
    earliest = tree.events[event - 1].time if place > 0 else node.start
    return earliest, tree.events[event + 1].time if place + 1 < node.n_jumps else 1.0


@kernel
def _log_offer(tree: Tree, node: Node, place: int) -> float:
    """The log density with which `birth` proposes this jump of a settled node."""
    earliest, latest = _time_slot(tree, node, place)
    density = tree.events[node.first_event + place].offer / (latest - earliest)
    if node.n_jumps == 1:
        density *= 1 - tree.process.coupling if node.released else tree.process.coupling
    return math.log(density)
