"""Exhaustive search over a small grid: which of its partitions can the jump and merge kernels make?"""

import itertools

import numpy as np
import pytest
from numba import njit
from partitions.shapes import CUBE_AT_ORIGIN, THREE_BARS, grid_partitions

from arrayon.compiled import new
from arrayon.partitions import jumps, merges
from arrayon.partitions.prior import PartitionPrior
from arrayon.partitions.records import EVENT, JUMP, LAYOUT, copy_layout

MAX_DEPTH = 20


# A layout is too large to pass from Python, so these take a stack of them and a depth.
@njit
def begin(stack, process, far):
    jumps.begin(stack[0], process, np.zeros(3), far, 0.0)


@njit
def push_jump(stack, depth, process, events):
    copy_layout(stack[depth + 1], stack[depth])
    return jumps.play(stack[depth + 1], process, events[0])


@njit
def link(stack, depth, axis):
    merges.link_faces(stack[depth], axis)


@njit
def push_merges(stack, depth, axis, joins):
    copy_layout(stack[depth + 1], stack[depth])
    for block in range(len(joins)):
        stack[depth + 1].blocks[block].joins = joins[block]
    merges.join_faces(stack[depth + 1], axis)


class Search:
    def __init__(self, shape, nested):
        self.shape, self.ndim, self.nested = shape, len(shape), nested
        self.process = PartitionPrior(self.ndim, nested, 1, 1, 0.5, 0.5).draw_process(
            np.random.default_rng(0)
        )
        self.stack = new(LAYOUT, MAX_DEPTH).view(np.ndarray)
        # The partitions that jumps reach, and then those after the merges of each axis.
        self.stages = [set() for _ in range(self.ndim + 1)]
        begin(self.stack, self.process, np.array([*shape, 1.0][:3], float))
        self.jump(0, frozenset())

    def blocks(self, depth):
        return self.stack["blocks"][depth, : self.stack["n_blocks"][depth]]

    def is_new(self, stage, depth):
        near, far = (self.blocks(depth)[end][:, : self.ndim].tolist() for end in ("near", "far"))
        known = len(self.stages[stage])
        self.stages[stage].add(frozenset(zip(map(tuple, near), map(tuple, far), strict=True)))
        return len(self.stages[stage]) > known

    def jump(self, depth, walls):
        if not self.is_new(0, depth):
            return
        if self.nested:
            self.merge(depth, 0)
        event = np.zeros(1, EVENT)
        event["kind"], event["time"] = JUMP, (depth + 1) / MAX_DEPTH
        for axis, cell in itertools.product(range(self.ndim), np.ndindex(self.shape)):
            # A fresh wall is drawn from a density, so it never falls where an earlier one stands.
            wall = axis, cell[axis]
            event["axis"], event["aligned"], event["corner"] = axis, wall in walls, np.add([*cell, 0][:3], 1)
            if push_jump(self.stack, depth, self.process, event):
                self.jump(depth + 1, walls | {wall})

    def merge(self, depth, axis):
        link(self.stack, depth, axis)
        coins = [(False, True) if below >= 0 else (False,) for below in self.blocks(depth)["below"]]
        for joins in itertools.product(*coins):
            push_merges(self.stack, depth, axis, np.array(joins))
            if self.is_new(axis + 1, depth + 1) and axis + 1 < self.ndim:
                self.merge(depth + 1, axis + 1)


@pytest.mark.parametrize(
    ("shape", "by_jumps", "total"), [((3, 3), 322, 322), ((2, 2, 2), 152, 154), ((2, 2, 3), 3272, 3408)]
)
def test_the_nested_process_reaches_every_partition(shape, by_jumps, total):
    stages = Search(shape, nested=True).stages
    assert stages[-1] == grid_partitions(shape)
    assert (len(stages[0]), len(stages[-1])) == (by_jumps, total)


@pytest.mark.parametrize(("shape", "count"), [((3, 3), 131), ((2, 2, 2), 58), ((2, 2, 3), 392)])
def test_the_simplified_process_reaches_fewer(shape, count):
    reached = Search(shape, nested=False).stages[0]
    assert reached < grid_partitions(shape)
    assert len(reached) == count


def test_three_bars_and_two_cubes_need_a_merge_if_a_cube_is_at_the_origin():
    assert frozenset(THREE_BARS) in Search((2, 2, 2), nested=False).stages[0]
    missed = grid_partitions((2, 2, 2)) - Search((2, 2, 2), nested=True).stages[0]
    assert frozenset(CUBE_AT_ORIGIN) in missed
    assert all(len(partition) == 5 and ((0, 0, 0), (1, 1, 1)) in partition for partition in missed)
