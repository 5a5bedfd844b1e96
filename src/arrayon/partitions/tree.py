"""A tape unpacked into a tree of processes that can be edited.

An edit never touches the tree. It makes a draft: a copy of one node, followed by copies of just those
descendants whose boxes change. Keeping the draft overwrites that one node; dropping it frees the copies.
"""

from typing import Any

import numpy as np

from arrayon.arrays import Floats
from arrayon.compiled import kernel, struct
from arrayon.partitions import jumps, merges
from arrayon.partitions.records import (
    EVENT,
    EXPOSURE,
    JUMP,
    LAYOUT,
    MAX_NODES,
    MERGE,
    N_TERMS,
    POINT,
    PROCESS,
    RELEASE,
    STOP,
    TALLY,
    Block,
    Process,
    Tape,
    TooManyBlocksError,
    copy_layout,
    copy_point,
    log_density,
    same_point,
    side_sum,
)

# One process. It has a child for each of its blocks, unless it never jumped: then it is a leaf.
NODE = struct(
    near=POINT,
    far=POINT,
    start=np.float64,
    log_prior=np.float64,  # of its own events
    score=np.float64,  # a leaf's log-likelihood, or NaN until a caller fills it in; otherwise 0
    intensity=np.float64,  # after its last jump
    first_event=np.int32,
    n_jumps=np.int32,
    n_merges=np.int32,
    first_child=np.int32,
    n_children=np.int32,
    released=np.bool_,
    stale=np.bool_,
    claimed=np.bool_,
)

TREE = struct(
    process=PROCESS,
    tally=TALLY,  # of the nodes that were last unpacked
    n_nodes=np.int64,
    n_events=np.int64,
    n_tape=np.int64,
    draft=np.int64,
    draft_events=np.int64,
    change=np.float64,  # the draft's log prior, less the log prior and scores of what it replaces
    slid_axis=np.int64,  # a wall that the draft moves, and all that refers to it with it
    slid_from=np.float64,
    slid_to=np.float64,
    prefix=LAYOUT,  # the edited process, played up to the first jump that an edit may change
    layout=LAYOUT,
    nodes=(NODE, MAX_NODES),
    events=(EVENT, MAX_NODES),
    tape=(EVENT, MAX_NODES),
    queue=(np.int32, MAX_NODES),
    stack=(np.int64, MAX_NODES),  # for a caller that walks the tree
)
type Node = Any
type Tree = Any


@kernel
def load(trees: Any, process: Process, tape: Tape) -> bool:
    """Make the first of `trees` the partition of the unit cube that a tape spells, or return False."""
    tree = trees[0]
    tree.process = process
    for place in range(len(tape)):
        tree.tape[place] = tape[place]
    tree.n_tape = len(tape)
    return reload(tree)


@kernel
def reload(tree: Tree) -> bool:
    """Unpack `tree.tape` from the root. Until the next edit, every node is live and follows its parent."""
    tree.n_nodes, tree.n_events = 1, 0
    root = tree.nodes[0]
    for axis in range(3):
        root.near[axis], root.far[axis] = 0.0, 1.0
    root.start = 0.0
    return unpack(tree, tree.nodes[0])


@kernel
def unpack(tree: Tree, top: Node) -> bool:
    """Replace what grows in a node's box by `tree.tape`."""
    for term in range(N_TERMS):
        tree.tally[term] = 0.0
    tree.slid_axis = -1
    node, following, place = top, tree.n_nodes, 0
    while True:
        place = _read_events(tree, node, place)
        if not _replay(tree, node, False):
            return False
        if node.n_jumps == 0:
            tree.tally[EXPOSURE] += _leaf_exposure(tree.process, node)
        else:
            for term in range(N_TERMS):
                tree.tally[term] += tree.layout.tally[term]
        if following == tree.n_nodes:
            return True
        node = tree.nodes[following]
        following += 1


@kernel
def pack(tree: Tree, top: int) -> None:
    """Spell a node and its descendants on `tree.tape`."""
    tree.queue[0] = top
    head, tail, place = 0, 1, 0
    while head < tail:
        node = tree.nodes[tree.queue[head]]
        head += 1
        if place + node.n_jumps + node.n_merges >= MAX_NODES:
            raise TooManyBlocksError
        for event in range(node.first_event, node.first_event + node.n_jumps + node.n_merges):
            tree.tape[place] = tree.events[event]
            place += 1
        tree.tape[place].kind = RELEASE if node.released else STOP
        place += 1
        for child in range(node.first_child, node.first_child + node.n_children):
            if tree.nodes[child].start < 1:
                tree.queue[tail] = child
                tail += 1
    tree.n_tape = place


@kernel
def push_children(tree: Tree, node: Node, depth: int) -> int:
    """Put the children that run a process of their own on `tree.stack`, and return its new depth."""
    for child in range(node.first_child, node.first_child + node.n_children):
        if tree.nodes[child].start < 1:
            tree.stack[depth] = child
            depth += 1
    return depth


@kernel
def leaves(trees: Any, corners: Floats) -> int:
    """Write the near and far corners of a freshly loaded tree's blocks, and return how many there are."""
    tree, count = trees[0], 0
    for index in range(tree.n_nodes):
        node = tree.nodes[index]
        if node.n_jumps == 0:
            for axis in range(3):
                corners[count, 0, axis], corners[count, 1, axis] = node.near[axis], node.far[axis]
            count += 1
    return count


@kernel
def open_draft(tree: Tree, node: Node) -> Node:
    """A copy of a node whose events are the last in `tree.events`, so that they can grow or shrink."""
    tree.draft, tree.draft_events = tree.n_nodes, tree.n_events
    tree.change, tree.slid_axis = 0.0, -1
    index = add_node(tree)
    tree.nodes[index] = node
    _copy_events(tree, tree.nodes[index])
    return tree.nodes[index]


@kernel
def settle(tree: Tree, resume: bool) -> bool:
    """Replay the draft, from `tree.prefix` if `resume`, and what it changes below. False if it is invalid."""
    if not _replay(tree, tree.nodes[tree.draft], resume):
        return False
    index = tree.draft + 1
    while index < tree.n_nodes:
        node = tree.nodes[index]
        index += 1
        if node.stale:
            _copy_events(tree, node)
            if not _replay(tree, node, False):
                return False
    return True


@kernel
def close_draft(tree: Tree, index: int, keep: bool) -> None:
    if keep:
        tree.nodes[index] = tree.nodes[tree.draft]
    else:
        tree.n_nodes, tree.n_events = tree.draft, tree.draft_events


@kernel
def add_node(tree: Tree) -> int:
    """An empty node that weighs nothing yet."""
    if tree.n_nodes == MAX_NODES:
        raise TooManyBlocksError
    node = tree.nodes[tree.n_nodes]
    node.n_jumps = node.n_merges = node.n_children = 0
    node.log_prior = node.score = 0.0
    node.start, node.released, node.stale = np.nan, False, False
    tree.n_nodes += 1
    return tree.n_nodes - 1


@kernel
def add_event(tree: Tree) -> int:
    if tree.n_events == MAX_NODES:
        raise TooManyBlocksError
    tree.n_events += 1
    return tree.n_events - 1


@kernel
def follow_slide(tree: Tree, node: Node) -> None:
    if tree.slid_axis >= 0:
        for event in range(node.first_event, node.first_event + node.n_jumps + node.n_merges):
            if tree.events[event].corner[tree.slid_axis] == tree.slid_from:
                tree.events[event].corner[tree.slid_axis] = tree.slid_to


@kernel
def _copy_events(tree: Tree, node: Node) -> None:
    first = tree.n_events
    for event in range(node.first_event, node.first_event + node.n_jumps + node.n_merges):
        tree.events[add_event(tree)] = tree.events[event]
    node.first_event = first
    follow_slide(tree, node)


@kernel
def _read_events(tree: Tree, node: Node, place: int) -> int:
    node.first_event, node.released = tree.n_events, False
    node.n_jumps = node.n_merges = node.n_children = 0
    if node.start == 1:
        return place
    while tree.tape[place].kind == JUMP or tree.tape[place].kind == MERGE:
        tree.events[add_event(tree)] = tree.tape[place]
        node.n_jumps += tree.tape[place].kind == JUMP
        node.n_merges += tree.tape[place].kind == MERGE
        place += 1
    node.released = tree.tape[place].kind == RELEASE
    return place + 1


@kernel
def _leaf_exposure(process: Process, node: Node) -> float:
    return side_sum(process, node.near, node.far) * (1 - node.start)


@kernel
def _replay(tree: Tree, node: Node, resume: bool) -> bool:
    process, layout = tree.process, tree.layout
    tree.change -= node.log_prior + node.score
    node.stale = False
    if node.n_jumps == 0:
        node.log_prior, node.score = -process.budget * _leaf_exposure(process, node), np.nan
        tree.change += node.log_prior
        layout.n_blocks = 0
        return node.n_merges == 0 and _pass_on_children(tree, node)
    if resume:
        copy_layout(layout, tree.prefix)
    else:
        jumps.begin(layout, process, node.near, node.far, node.start)
    first_merge = node.first_event + node.n_jumps
    for event in range(node.first_event + jumps.played(layout), first_merge):
        if not jumps.play(layout, process, tree.events[event]):
            return False
    if process.nested:  # noqa: SIM102
        if not merges.play_merges(layout, process, tree.events, first_merge, first_merge + node.n_merges):
            return False
    jumps.end(layout, node.released)
    node.log_prior, node.score, node.intensity = log_density(process, layout.tally), 0.0, layout.intensity
    tree.change += node.log_prior
    return _pass_on_children(tree, node)


@kernel
def _pass_on_children(tree: Tree, node: Node) -> bool:
    """Give each block of the layout the old child with its far corner. Only leaves may be left over."""
    first, count = node.first_child, node.n_children
    for old in range(first, first + count):
        tree.nodes[old].claimed = False
    node.first_child, node.n_children = tree.n_nodes, tree.layout.n_blocks
    guess = 0
    for place in range(tree.layout.n_blocks):
        block, index = tree.layout.blocks[place], add_node(tree)
        for _ in range(count):  # blocks keep their order for the most part, so the guess is mostly right
            old = tree.nodes[first + guess]
            guess = guess + 1 if guess + 1 < count else 0
            if _is_heir(tree, old, block):
                tree.nodes[index] = old
                old.claimed = True
                break
        child = tree.nodes[index]
        unchanged = same_point(child.near, block.near) and same_point(child.far, block.far)
        child.stale = not (unchanged and child.start == block.start)
        copy_point(child.near, block.near)
        copy_point(child.far, block.far)
        child.start = block.start
    for index in range(first, first + count):
        old = tree.nodes[index]
        if not old.claimed:
            if old.n_jumps > 0:
                return False
            tree.change -= old.log_prior + old.score
    return True


@kernel
def _is_heir(tree: Tree, old: Node, block: Block) -> bool:
    for axis in range(3):
        slid = axis == tree.slid_axis and old.far[axis] == tree.slid_from
        if (tree.slid_to if slid else old.far[axis]) != block.far[axis]:
            return False
    return True
