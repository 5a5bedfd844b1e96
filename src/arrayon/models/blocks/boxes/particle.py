"""Particle Gibbs: conditional sequential Monte Carlo regrows the future of one process.

At the root and time 0 this is the whole-partition sampler of Nakano et al. (2021). A step is one jump, chosen
among several draws from the prior in proportion to the likelihood; the particle's weight is then the mean of
their likelihoods. Particle 0 retraces the current tree.

A new particle seldom beats a long future, so a sweep also regrows the short ones all over the tree. That is
a move on the posterior restricted to short futures: a particle that grows past the limit weighs nothing.
"""

import math
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.compiled import kernel, struct
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.boxes.counter import Counter, score
from arrayon.partitions import growth, jumps
from arrayon.partitions.growth import Growth
from arrayon.partitions.records import EVENT, JUMP, LAYOUT, MAX_NODES, Event, Layout, copy_point
from arrayon.partitions.tree import Node, Tree, pack, push_children, reload, unpack

PARTICLES = 6
_CANDIDATES = 6
_WHOLE_SHARE = 0.02
_VISITED_SHARE = 0.1
_SHORT_FUTURE = 10
"""In events: a cut of a block into two that go no further is four."""

SWARM = struct(
    most_events=np.int64,
    log_weights=(np.float64, PARTICLES),
    offspring=(np.int64, PARTICLES),
    candidates=(EVENT, _CANDIDATES),
    gains=(np.float64, _CANDIDATES),
    trial=LAYOUT,
    particles=(growth.GROWTH, PARTICLES),
)
type Swarm = Any


@kernel
def sweep(trees: Any, swarms: Any, counter: Counter, prior: BlockPrior, rng: Rng) -> int:
    """Move the freshly loaded tree, and leave it so. Returns how often a new particle won."""
    tree, swarm, stack = trees[0], swarms[0], trees[0].stack
    time = 0.0 if rng.random() < _WHOLE_SHARE else rng.random()
    renewed = _regrow(tree, 0, time, MAX_NODES, swarm, counter, prior, rng)
    stack[0], depth = 0, 1
    while depth > 0:
        depth -= 1
        index = stack[depth]
        node = tree.nodes[index]
        if rng.random() < _VISITED_SHARE:
            time = node.start + (1 - node.start) * rng.random() * (rng.random() < tree.process.coupling / 2)
            renewed += _regrow(tree, index, time, _SHORT_FUTURE, swarm, counter, prior, rng)
        depth = push_children(tree, node, depth)
    pack(tree, 0)
    reload(tree)
    return renewed


@kernel
def _regrow(
    tree: Tree,
    index: int,
    time: float,
    most: int,
    swarm: Swarm,
    counter: Counter,
    prior: BlockPrior,
    rng: Rng,
) -> int:
    """Draw anew what a running process does after `time`, if that is at most `most` events."""
    node = tree.nodes[index]
    if node.released and tree.events[node.first_event + node.n_jumps - 1].time < time:
        return 0
    pack(tree, index)
    past = 0
    while tree.tape[past].kind == JUMP and tree.tape[past].time < time:
        past += 1
    swarm.most_events = past + most
    if tree.n_tape > swarm.most_events:
        return 0
    _rewind(tree, node, past, time, swarm, counter, prior)
    winner = _filter(tree, swarm, counter, prior, rng)
    if winner > 0:
        particle = swarm.particles[winner]
        for place in range(particle.n_events):
            tree.tape[place] = particle.tape[place]
        unpack(tree, node)
    return int(winner > 0)


@kernel
def _rewind(
    tree: Tree, node: Node, past: int, time: float, swarm: Swarm, counter: Counter, prior: BlockPrior
) -> None:
    """Make every particle the node's process as it was at this time, after `past` jumps."""
    first = swarm.particles[0]
    growth.plant(first, tree.process, node.near, node.far, node.start)
    for place in range(past):
        first.tape[place] = tree.tape[place]
        growth.take_jump(first, tree.process)
    first.just_jumped, first.clock = False, time
    _rescore(first.layout, counter, prior)
    for other in range(PARTICLES):
        swarm.log_weights[other] = 0.0
        if other > 0:
            growth.copy_growth(swarm.particles[other], first)


@kernel
def _filter(tree: Tree, swarm: Swarm, counter: Counter, prior: BlockPrior, rng: Rng) -> int:
    """Run the particles to their end, and draw one."""
    while True:
        running = False
        for number in range(PARTICLES):
            swarm.log_weights[number] += _step(tree, swarm, number, counter, prior, rng)
            running |= swarm.particles[number].running
        if not running:
            return _draw(swarm.log_weights, rng)
        if _effective_size(swarm.log_weights) < PARTICLES / 2:
            _resample(swarm, rng)


@kernel
def _step(tree: Tree, swarm: Swarm, number: int, counter: Counter, prior: BlockPrior, rng: Rng) -> float:
    """Take a particle through its next jump, and return the log of its weight for that."""
    particle, process, gain = swarm.particles[number], tree.process, 0.0
    while particle.running:
        if number == 0:
            particle.tape[particle.n_events] = tree.tape[particle.n_events]
        else:
            growth.draw_timing(particle, process, rng)
        if particle.tape[particle.n_events].kind == JUMP:
            gain += _choose_jump(tree, swarm, particle, number == 0, counter, prior, rng)
            growth.take_jump(particle, process)
            _rescore(particle.layout, counter, prior)
            break
        gain -= _rescore(particle.layout, counter, prior) if process.nested else 0.0
        if number == 0:
            growth.follow_ending(particle, process, tree.tape)
        else:
            growth.draw_ending(particle, process, rng)
        gain += _rescore(particle.layout, counter, prior) if process.nested else 0.0
        growth.hand_over(particle, process)
    if particle.n_events > swarm.most_events:
        particle.running = False
        return -np.inf
    return gain


@kernel
def _choose_jump(
    tree: Tree, swarm: Swarm, particle: Growth, retracing: bool, counter: Counter, prior: BlockPrior, rng: Rng
) -> float:
    jump = particle.tape[particle.n_events]
    for number in range(_CANDIDATES):
        swarm.candidates[number] = jump
        candidate = swarm.candidates[number]
        if number > 0 or not retracing:
            jumps.draw_jump(particle.layout, tree.process, rng, candidate)
        swarm.gains[number] = _gain(tree, particle.layout, swarm.trial, candidate, counter, prior)
    if not retracing:
        particle.tape[particle.n_events] = swarm.candidates[_draw(swarm.gains, rng)]
    return _log_sum(swarm.gains, 1.0) - math.log(_CANDIDATES)


@kernel
def _gain(
    tree: Tree, layout: Layout, trial: Layout, jump: Event, counter: Counter, prior: BlockPrior
) -> float:
    """What a jump would add to the log-likelihood, found by playing it on just the blocks that it shaves."""
    jumps.survey(layout, tree.process, jump)
    copy_point(trial.near, layout.near)
    trial.n_blocks = trial.n_wall[0] = trial.n_wall[1] = trial.n_wall[2] = 0
    trial.n_shaved, before = layout.n_shaved, 0.0
    for hit in range(layout.n_shaved):
        trial.blocks[hit] = layout.blocks[layout.wall[jump.axis, layout.shaved[hit]]]
        trial.shaved[hit] = hit
        trial.n_blocks += 1
        jumps.enlist_last(trial, tree.process)
        before += trial.blocks[hit].score
    jumps.insert(trial, tree.process, jump)
    return _rescore(trial, counter, prior) - before


@kernel
def _rescore(layout: Layout, counter: Counter, prior: BlockPrior) -> float:
    """Score the blocks that changed, and return the sum over all."""
    total = 0.0
    for place in range(layout.n_blocks):
        block = layout.blocks[place]
        if np.isnan(block.score):
            block.score = score(counter, prior, block.near, block.far)
        total += block.score
    return total


@kernel
def _resample(swarm: Swarm, rng: Rng) -> None:
    """Multinomial, with particle 0 kept. A particle that is drawn stays in its place, so few are copied."""
    for number in range(PARTICLES):
        swarm.offspring[number] = 0
    for _ in range(PARTICLES - 1):
        swarm.offspring[_draw(swarm.log_weights, rng)] += 1
    swarm.offspring[0] += 1
    parent = 0
    for number in range(PARTICLES):
        swarm.log_weights[number] = 0.0
        if swarm.offspring[number] == 0:
            while swarm.offspring[parent] < 2:
                parent += 1
            swarm.offspring[parent] -= 1
            growth.copy_growth(swarm.particles[number], swarm.particles[parent])


@kernel
def _log_sum(logs: Floats, power: float) -> float:
    highest, total = -np.inf, 0.0
    for value in logs:
        highest = max(highest, value)
    for value in logs:
        total += math.exp(power * (value - highest))
    return power * highest + math.log(total)


@kernel
def _effective_size(logs: Floats) -> float:
    return math.exp(2 * _log_sum(logs, 1.0) - _log_sum(logs, 2.0))


@kernel
def _draw(logs: Floats, rng: Rng) -> int:
    pick, whole = rng.random(), _log_sum(logs, 1.0)
    for number in range(len(logs) - 1):
        pick -= math.exp(logs[number] - whole)
        if pick < 0:
            return number
    return len(logs) - 1
