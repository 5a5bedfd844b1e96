"""A chain over a partition, the entities' coordinates and the hyperparameters."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import new
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.boxes import coordinates, particle, reversible_jump, seriation
from arrayon.models.blocks.boxes.counter import Counter, arrange, census, make_counter, make_frame, pad_cells
from arrayon.models.blocks.boxes.cover import locate, make_cover
from arrayon.models.blocks.boxes.greedy import greedy_tape
from arrayon.models.blocks.likelihood import BlockLikelihood, draw_natural
from arrayon.models.blocks.model import record_blocks
from arrayon.models.blocks.tails import Tails, redraw_tails
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.contract import Draw
from arrayon.models.sampled import Sampler
from arrayon.partitions import free_moves
from arrayon.partitions.prior import PartitionPrior, workspace
from arrayon.partitions.records import Process, Tape

_MOST_TABLE_VALUES = 8_000_000
# Work is counted in nodes swept. A small tree is swept again and again, since the rest of a step costs
# as much; and a cheap iteration is repeated, if the data can tell the outcomes apart.
_STEP_WORK = 300
_ITERATION_WORK = 5000
_CELLS_PER_NODE = 200
_CELLS_PER_ROUND = 500


@dataclass
class BoxState:
    tape: Tape
    coordinates: Floats
    """Of the entities of all axes, as the frame's offsets lay them out."""
    process: Process
    prior: BlockPrior
    accepted: Ints
    """Reversible-jump moves by kind, then regrown processes and mirrored stretches."""
    sweeps: int = 0
    """Of the partition, before each axis. Until warm-up sets it, an iteration updates everything once."""
    rounds: int = 1
    tails: Tails = field(default_factory=Tails)


class BoxSampler(Sampler[BoxState]):
    def __init__(
        self,
        data: RelationalArray,
        partitions: PartitionPrior,
        likelihood: BlockLikelihood,
        *,
        particles: bool = False,
        from_prior: bool = False,
        dense: bool | None = None,
    ) -> None:
        self.data, self.partitions, self.likelihood = data, partitions, likelihood
        self.particles, self.from_prior = particles, from_prior
        listed = CellStatistics.of(data)
        self.listed = listed._replace(cells=pad_cells(listed.cells))
        self.frame = make_frame(data)
        self.tied = data.tied
        self.axes = [axis for axis in range(data.ndim) if axis not in self.tied[1:]]
        small = data.volume * likelihood.width <= _MOST_TABLE_VALUES or data.volume <= 4 * len(listed.cells)
        self.dense = small if dense is None else dense
        self.links = {
            axis: coordinates.incidence(self.listed.cells, self._moved_with(axis), data.shape[axis])
            for axis in self.axes
            if axis in self.tied or not self.dense
        }

    @cached_property
    def profiles(self) -> list[Floats]:
        return seriation.profiles(self.data)

    def start(self, rng: Rng) -> BoxState:
        state = self.draw_prior(rng)
        if not self.from_prior:
            state.prior = self.likelihood.prior()
            for axis in self.axes:
                order = seriation.seriate(self.profiles[axis], rng)
                self._axis(state, axis)[order] = np.sort(self._axis(state, axis))
            self._tie(state)
            self._grow_greedily(state, rng)
        return state

    def adopt(self, state: BoxState) -> BoxState:
        return replace(state, tails=Tails())

    def draw_prior(self, rng: Rng) -> BoxState:
        process = self.partitions.draw_process(rng)
        tape, places = workspace.draw_tape(process, rng), rng.random(self.frame.sizes.sum() + 3)
        accepted = np.zeros(len(reversible_jump.MOVES) + 2, np.int64)
        state = BoxState(tape, places, process, self.likelihood.draw_prior(rng), accepted)
        self._tie(state)
        return state

    def advance(self, state: BoxState, rng: Rng, warmed: float) -> BoxState:
        """For each axis in turn: move the partition, then the axis's entities, then the hyperparameters."""
        counter = self._counter()
        if conjugate.has_tails(state.prior):
            self._move_tails(state, counter, rng)
        listed = state.tails.weigh(self.listed)
        for step, axis in enumerate(self.axes * state.rounds):
            ranks = arrange(counter, listed, state.coordinates, axis)
            workspace.load(state.process, state.tape)
            self._move_partition(state, counter, max(state.sweeps, int(step == 0)), rng)
            self._move_entities(state, counter, listed, ranks, axis, rng)
            self._move_process(state, axis, rng)
        if warmed < 1:
            self._tune(state, int(workspace.field("n_nodes")))
        return state

    def record(self, state: BoxState) -> Draw:
        counter = self._counter()
        ranks, boxes, statistics = self._census(state, counter)
        volumes = (boxes[:, 1] - boxes[:, 0]).prod(axis=1, dtype=float)
        kept = np.argsort(-volumes, kind="stable")[: np.count_nonzero(volumes)]
        learned = ("budget", "coupling", "align", "merge")[: 4 if self.partitions.nested else 2]
        return {
            **record_blocks(state.prior, statistics[kept], self.listed.repeats, state.tails.surplus),
            **{name: float(state.process[name]) for name in learned},
            "boxes": boxes[kept],
            "ranks": ranks,
        }

    def _census(self, state: BoxState, counter: Counter) -> tuple[Ints, Ints, Floats]:
        """The entities' ranks, and the blocks' ranks and statistics."""
        ranks = arrange(counter, state.tails.weigh(self.listed), state.coordinates, self.axes[-1])
        workspace.load(state.process, state.tape)
        return ranks, *self._blocks(counter)[1:]

    def _move_tails(self, state: BoxState, counter: Counter, rng: Rng) -> None:
        ranks, boxes, statistics = self._census(state, counter)
        blocks = np.empty(len(self.listed.cells), np.int64)
        locate(self.frame, make_cover(self.frame, boxes, ranks), self.listed.cells, blocks)
        state.tails = redraw_tails(state.prior, self.listed, blocks, statistics, rng)

    def _tune(self, state: BoxState, nodes: int) -> None:
        state.sweeps = max(1, _STEP_WORK // (10 + nodes))
        sweep_work = nodes * (1 + nodes // 50 if self.partitions.coupling == 1 else 1)
        work = max(sweep_work, _STEP_WORK) + self.data.volume // _CELLS_PER_NODE
        state.rounds = max(1, min(_ITERATION_WORK // work, self.data.n_observed // _CELLS_PER_ROUND))

    def _grow_greedily(self, state: BoxState, rng: Rng) -> None:
        counter, coupled = self._counter(), self.partitions.coupling == 1
        arrange(counter, self.listed, state.coordinates, self.axes[-1])
        # The first tree only serves to learn the concentration, which decides where cuts pay.
        for _ in range(2):
            state.tape = greedy_tape(counter, state.prior, coupled=coupled, rng=rng)
            workspace.load(state.process, state.tape)
            statistics = self._blocks(counter)[2]
            for _ in range(10):
                conjugate.update_hyperparameters(state.prior, statistics, self.listed.repeats, rng)
        if coupled and len(state.tape) > 1:
            waits = 1 / np.append(
                workspace.field("events")["intensity"][: len(state.tape) - 1],
                workspace.field("nodes")[0]["intensity"],
            )
            state.tape["time"] = waits.cumsum() / waits.sum()
        for _ in range(20):
            workspace.load(state.process, state.tape)
            self._retime(state, rng)
            state.tape = workspace.tape()

    def _move_partition(self, state: BoxState, counter: Counter, sweeps: int, rng: Rng) -> None:
        if self.particles:
            for _ in range(sweeps):
                state.accepted[-2] += particle.sweep(
                    workspace.trees, _swarm.swarms, counter, state.prior, rng
                )
        else:
            reversible_jump.sweep(workspace.trees, counter, state.prior, sweeps, state.accepted, rng)

    def _move_entities(
        self, state: BoxState, counter: Counter, listed: CellStatistics, ranks: Ints, axis: int, rng: Rng
    ) -> None:
        corners, boxes, statistics = self._blocks(counter)
        conjugate.update_hyperparameters(state.prior, statistics, self.listed.repeats, rng)
        blocks = coordinates.Blocks(corners, boxes, draw_natural(state.prior, statistics, rng))
        if axis in self.links:
            links = self.links[axis]
            coordinates.redraw_from_cells(counter.frame, listed, links, blocks, axis, state.coordinates, rng)
        else:
            coordinates.redraw_from_table(counter, blocks, axis, ranks, state.coordinates, rng)

    def _move_process(self, state: BoxState, axis: int, rng: Rng) -> None:
        self._retime(state, rng)
        if not self.partitions.nested and axis not in self.tied:
            state.accepted[-1] += free_moves.mirror(workspace.trees, axis, self._axis(state, axis), rng)
        state.tape = workspace.tape()

    def _retime(self, state: BoxState, rng: Rng) -> None:
        free_moves.retime(workspace.trees, rng)
        state.process = self.partitions.draw_process(rng, workspace.field("tally"))

    def _blocks(self, counter: Counter) -> tuple[Floats, Ints, Floats]:
        corners = workspace.corners()
        boxes, statistics = np.empty(corners.shape, np.int32), np.empty((len(corners), self.likelihood.width))
        census(counter, corners, boxes, statistics)
        return corners, boxes, statistics

    def _counter(self) -> Counter:
        return make_counter(self.frame, self.listed, self.dense)

    def _axis(self, state: BoxState, axis: int) -> Floats:
        first = self.frame.offset[axis]
        return state.coordinates[first : first + self.frame.sizes[axis]]

    def _moved_with(self, axis: int) -> tuple[int, ...]:
        return self.tied if axis in self.tied else (axis,)

    def _tie(self, state: BoxState) -> None:
        if self.tied:
            self._axis(state, self.tied[1])[:] = self._axis(state, self.tied[0])


class _Swarm(threading.local):
    @cached_property
    def swarms(self) -> Any:
        return new(particle.SWARM, 1).view(np.ndarray)


_swarm = _Swarm()
