"""A sweep of reversible-jump moves over every process of a partition.

It goes down the tree, and in each process along the history. A move at a jump leaves the jumps before it
and the node's ancestors as they were, so whether its turn comes does not depend on anything it changes.
"""

import math
from typing import Any

import numpy as np

from arrayon.arrays import Ints, Rng
from arrayon.compiled import kernel
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.boxes.counter import Counter, score
from arrayon.partitions import edits, jumps, regroup
from arrayon.partitions.tree import Node, Tree, close_draft, pack, push_children, reload, unpack

MOVES = (
    "birth",
    "death",
    "slide",
    "refoot",
    "fuse",
    "split",
    "realign",
    "release",
    "merge",
    "flatten",
    "unflatten",
)
BIRTH, DEATH, SLIDE, REFOOT, FUSE, SPLIT, REALIGN, RELEASE, MERGE, FLATTEN, UNFLATTEN = range(len(MOVES))

_PASS, _NEXT = -1, -2

_FIRST_JUMP_TRIES = 3
_FOOTPRINT_SHARE = 0.5
_BLOCKS_PER_MERGE_TRY = 4
_GARBAGE_NODES = 20_000


@kernel
def sweep(trees: Any, counter: Counter, prior: BlockPrior, sweeps: int, accepted: Ints, rng: Rng) -> None:
    """Move the freshly loaded tree, and leave it freshly loaded. `accepted` counts the moves by kind."""
    tree, stack = trees[0], trees[0].stack
    for _ in range(sweeps):
        score_leaves(tree, counter, prior, 0)
        stack[0], depth = 0, 1
        while depth > 0:
            depth -= 1
            index = stack[depth]
            _visit(tree, index, counter, prior, accepted, rng)
            depth = push_children(tree, tree.nodes[index], depth)
        pack(tree, 0)
        reload(tree)


@kernel
def score_leaves(tree: Tree, counter: Counter, prior: BlockPrior, first: int) -> float:
    """Score the nodes from `first` on that need it, and return the sum of those scores."""
    total = 0.0
    for index in range(first, tree.n_nodes):
        node = tree.nodes[index]
        if np.isnan(node.score):
            node.score = score(counter, prior, node.near, node.far)
            total += node.score
    return total


@kernel
def _visit(tree: Tree, index: int, counter: Counter, prior: BlockPrior, accepted: Ints, rng: Rng) -> None:
    node, process = tree.nodes[index], tree.process
    own_nodes, own_events, garbage = tree.n_nodes, tree.n_events, _GARBAGE_NODES
    jumps.begin(tree.prefix, process, node.near, node.far, node.start)
    turn = 0
    while True:
        place = jumps.played(tree.prefix)
        move = _choose(tree, node, place, turn, rng)
        turn += 1
        if move == _NEXT:
            if place == node.n_jumps:
                return
            jumps.play(tree.prefix, process, tree.events[node.first_event + place])
            turn = 0
        elif move != _PASS:
            ratio = _propose(tree, node, move, rng)
            keep = ratio > edits.INVALID
            if keep:
                ratio += tree.change + score_leaves(tree, counter, prior, tree.draft)
                keep = ratio >= 0 or rng.random() < math.exp(ratio)
            close_draft(tree, index, keep)
            accepted[move] += keep
        if tree.n_nodes - own_nodes > garbage:
            # Everything made since the visit began belongs to this node, or is left over from its drafts.
            pack(tree, index)
            tree.n_nodes, tree.n_events = own_nodes, own_events
            unpack(tree, node)
            score_leaves(tree, counter, prior, own_nodes)
            if node.n_jumps == 0:
                node.score = score(counter, prior, node.near, node.far)
            garbage = _GARBAGE_NODES + 2 * (tree.n_nodes - own_nodes)


@kernel
def _choose(tree: Tree, node: Node, place: int, turn: int, rng: Rng) -> int:
    """The move for this turn at a place in the history. A move and its reverse are chosen equally often."""
    process = tree.process
    # Histories of several jumps are rare under a weak coupling, and so are the moves that make them.
    coupled = rng.random() < 5 * process.coupling
    turn -= _FIRST_JUMP_TRIES if place == 0 else 1
    if turn < 0:
        if rng.random() < 0.5:
            return BIRTH if node.n_jumps == 0 or coupled else _PASS
        return DEATH if place < node.n_jumps and (node.n_jumps == 1 or coupled) else _PASS
    if turn == 0:
        if place > 0 or process.nested or not (coupled and process.coupling < 1):
            return _PASS
        if regroup.can_flatten(tree, node):
            return FLATTEN
        return UNFLATTEN if regroup.can_unflatten(tree, node) else _PASS
    if place == node.n_jumps:
        if place > 0 and turn == 1:
            return RELEASE if coupled and process.coupling < 1 else _PASS
        merge_tries = 1 + tree.prefix.n_blocks // _BLOCKS_PER_MERGE_TRY if process.nested and place > 0 else 0
        return MERGE if turn < 2 + merge_tries and place > 0 else _NEXT
    if turn == 1:
        return SLIDE
    if turn == 2 and place > 0 and rng.random() < _FOOTPRINT_SHARE:
        return REFOOT + int(rng.random() * (4 if process.nested else 3))
    return _NEXT


@kernel
def _propose(tree: Tree, node: Node, move: int, rng: Rng) -> float:
    if move == BIRTH:
        return edits.birth(tree, node, rng)
    if move == DEATH:
        return edits.death(tree, node)
    if move == SLIDE:
        return edits.slide(tree, node, rng)
    if move == REALIGN:
        return edits.realign(tree, node, rng)
    if move == RELEASE:
        return edits.flip_release(tree, node)
    if move == MERGE:
        return edits.flip_merge(tree, node, rng)
    if move == FLATTEN:
        return regroup.flatten(tree, node, rng)
    if move == UNFLATTEN:
        return regroup.unflatten(tree, node, rng)
    return edits.refoot(tree, node, rng, (move == SPLIT) - (move == FUSE))
