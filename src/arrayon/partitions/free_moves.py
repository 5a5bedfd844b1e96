"""Moves on a freshly loaded tree that no likelihood can notice, and that are never refused."""

import math
from typing import Any

from arrayon.arrays import Floats, Rng
from arrayon.compiled import kernel
from arrayon.partitions.records import EXPOSURE, side_sum
from arrayon.partitions.tree import Node, Tree, pack

_DESCEND = 0.6


@kernel
def retime(trees: Any, rng: Rng) -> None:
    """Draw each jump's time given the others, and update the tally and the tape."""
    tree = trees[0]
    for index in range(tree.n_nodes - 1, -1, -1):
        for place in range(tree.nodes[index].n_jumps):
            _retime_jump(tree, tree.nodes[index], place, rng)
    pack(tree, 0)


@kernel
def mirror(trees: Any, axis: int, coordinates: Floats, rng: Rng) -> bool:
    """Turn a random node's stretch of an axis round, with its walls and its entities, and update the tape.

    This is how groups of entities pass each other. The prior is symmetric only under Mondrian cuts,
    so nothing happens if any other wall lies in the stretch.
    """
    tree = trees[0]
    node = tree.nodes[0]
    while node.n_children > 0 and rng.random() < _DESCEND:
        node = tree.nodes[node.first_child + int(rng.random() * node.n_children)]
    low, high = node.near[axis], node.far[axis]
    for index in range(tree.n_nodes):
        if _obstructs(tree, tree.nodes[index], axis, low, high):
            return False
    for index in range(tree.n_nodes - 1, -1, -1):
        node = tree.nodes[index]
        if node.n_jumps > 0 and low <= node.near[axis] and node.far[axis] <= high:
            _mirror_node(tree, node, axis, low, high)
    for entity in range(len(coordinates)):
        if low < coordinates[entity] < high:
            coordinates[entity] = _image(coordinates[entity], low, high)
    pack(tree, 0)
    return True


@kernel
def _retime_jump(tree: Tree, node: Node, place: int, rng: Rng) -> None:
    """The exposure is linear in the time, which is therefore a truncated exponential."""
    jump, is_last = tree.events[node.first_event + place], place + 1 == node.n_jumps
    earliest = tree.events[node.first_event + place - 1].time if place > 0 else node.start
    latest, after = 1.0, 0.0 if node.released else node.intensity
    if not is_last:
        following = tree.events[node.first_event + place + 1]
        latest, after = following.time, following.intensity
    stop = node.first_child + (node.n_children if is_last or tree.process.nested else 0)
    for index in range(node.first_child, stop):
        child = tree.nodes[index]
        if child.start == jump.time:
            after += side_sum(tree.process, child.near, child.far)
            if child.n_jumps > 0:
                latest = min(latest, tree.events[child.first_event].time)
    slope = jump.intensity - after
    time = earliest + (latest - earliest) * _tilted(tree.process.budget * slope * (latest - earliest), rng)
    if earliest < time < latest:
        for index in range(node.first_child, stop):
            if tree.nodes[index].start == jump.time:
                tree.nodes[index].start = time
        tree.tally[EXPOSURE] += slope * (time - jump.time)
        jump.time = time


@kernel
def _tilted(decay: float, rng: Rng) -> float:
    """A draw from 0 to 1 with density in proportion to `exp(-decay * x)`."""
    if abs(decay) < 1e-9:
        return rng.random()
    drawn = -math.log1p(rng.random() * math.expm1(-abs(decay))) / abs(decay)
    return drawn if decay > 0 else 1 - drawn


@kernel
def _obstructs(tree: Tree, node: Node, axis: int, low: float, high: float) -> bool:
    symmetric = node.n_jumps == 1 and node.released and low <= node.near[axis] and node.far[axis] <= high
    for event in range(node.first_event, node.first_event + node.n_jumps):
        jump = tree.events[event]
        if jump.axis == axis and low < jump.corner[axis] < high and not symmetric:
            return True
    return False


@kernel
def _mirror_node(tree: Tree, node: Node, axis: int, low: float, high: float) -> None:
    for event in range(node.first_event, node.first_event + node.n_jumps):
        jump = tree.events[event]
        jump.corner[axis] = _image(jump.corner[axis] if jump.axis == axis else node.near[axis], low, high)
        if jump.axis == axis:
            spare, far, near = tree.n_nodes, node.first_child, node.first_child + 1
            tree.nodes[spare] = tree.nodes[far]
            tree.nodes[far] = tree.nodes[near]
            tree.nodes[near] = tree.nodes[spare]


@kernel
def _image(at: float, low: float, high: float) -> float:
    return high if at == low else low + (high - at)
