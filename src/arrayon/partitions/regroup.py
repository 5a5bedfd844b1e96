"""Proposals that keep the blocks and change who made them: one process, or a cut and two released ones.

A hierarchical partition is also a single history: the far side, then the cut, then the near side.
Only within one history can a wall stop short and so make a partition that is not hierarchical.
"""

import math

from arrayon.arrays import Rng
from arrayon.compiled import kernel
from arrayon.partitions.edits import INVALID
from arrayon.partitions.records import Point, copy_point
from arrayon.partitions.tree import Node, Tree, add_event, add_node, open_draft, settle

MAX_JUMPS = 12


@kernel
def can_flatten(tree: Tree, node: Node) -> bool:
    if node.n_jumps != 1 or not node.released:
        return False
    far, near = tree.nodes[node.first_child], tree.nodes[node.first_child + 1]
    return 0 < far.n_jumps + near.n_jumps < MAX_JUMPS and _is_twig(tree, far) and _is_twig(tree, near)


@kernel
def can_unflatten(tree: Tree, node: Node) -> bool:
    return 1 < node.n_jumps <= MAX_JUMPS and _is_twig(tree, node)


@kernel
def flatten(tree: Tree, node: Node, rng: Rng) -> float:
    """Make one history of a released cut and its two children's. The times are kept, in order."""
    far, near = tree.nodes[node.first_child], tree.nodes[node.first_child + 1]
    draft = open_draft(tree, node)
    _disown_children(tree, draft)
    _disown_children_of(tree, far)
    _disown_children_of(tree, near)
    draft.first_event, draft.n_jumps, draft.released = tree.n_events, 0, rng.random() < 0.5
    _append_jumps(tree, draft, far.first_event, far.n_jumps)
    _append_jumps(tree, draft, node.first_event, node.n_jumps)
    _append_jumps(tree, draft, near.first_event, near.n_jumps)
    for later in range(draft.first_event + 1, tree.n_events):
        for place in range(later, draft.first_event, -1):
            first, second = tree.events[place - 1], tree.events[place]
            first.time, second.time = min(first.time, second.time), max(first.time, second.time)
    return _log_unflatten_odds(far.n_jumps, near.n_jumps) if settle(tree, False) else INVALID


@kernel
def unflatten(tree: Tree, node: Node, rng: Rng) -> float:
    """Make a random jump the cut, if it spans the box, and deal the later times out to its two sides."""
    n_far = int(rng.random() * node.n_jumps)
    n_near = node.n_jumps - 1 - n_far
    draft, cut = open_draft(tree, node), tree.events[node.first_event + n_far]
    for axis in range(3):
        if axis != cut.axis and cut.corner[axis] != node.far[axis]:
            return INVALID
    _disown_children(tree, draft)
    draft.first_event, draft.n_jumps, draft.released = tree.n_events, 0, True
    _append_jumps(tree, draft, node.first_event + n_far, 1)
    tree.events[draft.first_event].time = tree.events[node.first_event].time
    draft.first_child, draft.n_children = tree.n_nodes, 2
    far = _side(tree, node.far, node.first_event, n_far, rng)
    near = _side(tree, cut.corner, node.first_event + n_far + 1, n_near, rng)
    to_far = 0
    for dealt in range(node.n_jumps - 1):
        time = tree.events[node.first_event + 1 + dealt].time
        if rng.random() * (node.n_jumps - 1 - dealt) < n_far - to_far:
            tree.events[far.first_event + to_far].time = time
            to_far += 1
        else:
            tree.events[near.first_event + dealt - to_far].time = time
    return -_log_unflatten_odds(n_far, n_near) if settle(tree, False) else INVALID


@kernel
def _log_unflatten_odds(n_far: int, n_near: int) -> float:
    """How much likelier `unflatten` is to give a certain result than `flatten` is to undo it."""
    deals = math.lgamma(n_far + n_near + 1.0) - math.lgamma(n_far + 1.0) - math.lgamma(n_near + 1.0)
    extra_coins = 1 if n_far > 0 and n_near > 0 else 0
    return -deals - math.log(n_far + n_near + 1) - extra_coins * math.log(2)


@kernel
def _is_twig(tree: Tree, node: Node) -> bool:
    jumps = 0
    for child in range(node.first_child, node.first_child + node.n_children):
        jumps += tree.nodes[child].n_jumps
    return jumps == 0


@kernel
def _side(tree: Tree, far: Point, first: int, count: int, rng: Rng) -> Node:
    side = tree.nodes[add_node(tree)]
    copy_point(side.far, far)
    side.first_event, side.released = tree.n_events, count > 0 and rng.random() < 0.5
    _append_jumps(tree, side, first, count)
    return side


@kernel
def _append_jumps(tree: Tree, node: Node, first: int, count: int) -> None:
    for event in range(first, first + count):
        tree.events[add_event(tree)] = tree.events[event]
    node.n_jumps += count


@kernel
def _disown_children(tree: Tree, draft: Node) -> None:
    _disown_children_of(tree, draft)
    draft.n_children = 0


@kernel
def _disown_children_of(tree: Tree, node: Node) -> None:
    for child in range(node.first_child, node.first_child + node.n_children):
        tree.change -= tree.nodes[child].log_prior + tree.nodes[child].score
