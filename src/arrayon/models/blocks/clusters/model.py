"""The infinite relational model (Kemp et al. 2006), its degree-corrected form, and the latent class model."""

import math
from abc import abstractmethod
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial import distance

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_choice, check_flag, check_whole
from arrayon.families.laws import Law
from arrayon.models.blocks.clusters import workload
from arrayon.models.blocks.clusters.emissions import DegreeBlocks, UniformBlocks, rate_posterior
from arrayon.models.blocks.clusters.grid import GROUP, Clustering, Grid, SetAxes, set_axes
from arrayon.models.blocks.clusters.priors import GroupPrior, initial_concentration
from arrayon.models.blocks.clusters.sampler import ClusterSampler
from arrayon.models.blocks.clusters.view import blocks_from
from arrayon.models.blocks.clusters.workload import count_blocks, likely_blocks
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.model import BlockModel, generator_for, grid_boxes
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure, best_draw
from arrayon.models.intensities import law_of, link_of, mean_value

Start = Literal["data", "prior"]

MAX_GROUPS = 1000
MAX_STATISTICS = 2**20
"""The most numbers that a grid's blocks may hold."""


class ClusterModel(BlockModel):
    """A model whose draws hold each entity's group."""

    start: Start

    @abstractmethod
    def group_prior(self, data: RelationalArray) -> GroupPrior:
        """The prior of each of the data's `set_axes`, at the concentration that chains start from."""

    def groups(self, data: RelationalArray, draw: Draw, axis: int) -> Ints:
        """The group of each entity of an axis, numbered from 0 afresh in every draw."""
        return _grid(data, draw).clusterings[_set_of(data, axis)].groups.astype(np.intp)

    def budget_for(self, data: RelationalArray) -> Budget:
        return workload.budget_for(data, self.group_prior(data).degrees)

    def iteration_work(self, data: RelationalArray) -> float:
        prior = self.group_prior(data)
        return workload.iteration_work(data, prior.most, prior.degrees)

    def draw_bytes(self, data: RelationalArray) -> int:
        statistics = likely_blocks(data, self.group_prior(data).most) * _width(data)
        return 8 * statistics + 6 * sum(entities.size for entities in set_axes(data))

    def bind(self, data: RelationalArray) -> ClusterSampler:
        emission = UniformBlocks(data, BlockLikelihood(data.family))
        return ClusterSampler(data, set_axes(data), self.group_prior(data), emission, self.start == "prior")

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        sampler = self.bind(data)
        return sampler.record(sampler.draw_prior(rng))

    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        return _grid(data, draw).place(cells)[0]

    def activities(self, data: RelationalArray, draw: Draw) -> list[Floats]:
        return [_grid(data, draw).clusterings[_set_of(data, axis)].weights for axis in range(data.ndim)]

    def copy_entities(self, data: RelationalArray, draw: Draw, donors: Sequence[Ints]) -> Draw:
        sets = set_axes(data)
        rows = np.split(np.arange(len(draw["groups"])), np.cumsum([entities.size for entities in sets[:-1]]))
        taken = [
            np.append(own, own[donors[entities.first]]) for own, entities in zip(rows, sets, strict=True)
        ]
        return {name: draw[name][np.concatenate(taken)] for name in ("groups", "activities") if name in draw}

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        draw = best_draw(draws)
        grid = _grid(data, draw)
        laid_out = [_lay_out(grid, index, draw["statistics"]) for index in range(len(grid.sets))]
        orders, edges = zip(*(laid_out[_set_of(data, axis)] for axis in range(data.ndim)), strict=True)
        return Structure(orders, grid_boxes(edges))


@dataclass(frozen=True)
class InfiniteRelational(ClusterModel):
    """Each axis's entities fall in groups, whose number is learned. A block is one group from each axis.

    Args:
        degrees: Give each entity an activity that scales its cells, so that groups are not spent on
            telling hubs from the rest. For binary and count data.
        start: Start chains from a spectral clustering of the data, or from the prior.
    """

    degrees: bool = False
    start: Start = "data"

    def __post_init__(self) -> None:
        check_flag("degrees", self.degrees)
        check_choice("start", self.start, get_args(Start))

    def check(self, data: RelationalArray) -> None:
        if self.degrees:
            link_of(data)

    def group_prior(self, data: RelationalArray) -> GroupPrior:
        limits = range(2, MAX_GROUPS + 1)
        fitting = bisect(limits, MAX_STATISTICS, key=lambda most: count_blocks(data, most) * _width(data))
        return GroupPrior(initial_concentration(), math.inf, 1 + fitting, bool(self.degrees))

    def bind(self, data: RelationalArray) -> ClusterSampler:
        if not self.degrees:
            return super().bind(data)
        sets, emission = set_axes(data, _loop_weight(data)), DegreeBlocks(data, mean_value(data))
        return ClusterSampler(data, sets, self.group_prior(data), emission, self.start == "prior")

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        if not self.degrees:
            return super().expect(data, draws, cells)
        total = np.zeros(len(cells))
        for draw in draws:
            blocks, weights = _grid(data, draw).place(cells)
            shapes, scales = rate_posterior(draw["hyper"], draw["statistics"])
            total += link_of(data).expect(shapes[blocks], scales[blocks] * weights)
        return total / len(draws)

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        if not self.degrees:
            return super().law(data, draws, cells)
        intensities = np.empty((len(draws), len(cells)))
        for number, draw in enumerate(draws):
            rng = generator_for(number, draw)
            blocks, weights = _grid(data, draw).place(cells)
            intensities[number] = (
                rng.gamma(*rate_posterior(draw["hyper"], draw["statistics"]))[blocks] * weights
            )
        return law_of(data, intensities, np.array([draw["hyper"][-1] for draw in draws]))

    def intensities(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        """With degrees: the cells' mean intensities."""
        return sum(_intensities(draw, _grid(data, draw), cells) for draw in draws) / np.array(len(draws))

    def intensities_along(
        self, data: RelationalArray, draws: Sequence[Draw], anchors: Cells, axis: int
    ) -> Callable[[Ints], Floats]:
        """The same for the whole fibres of any rows of the anchors, but for self-loops."""
        index, by_group, members = _set_of(data, axis), [], []
        for draw in draws:
            # One more entity of weight one in each group stands for all its members.
            grid = _grid(data, draw)
            groups, weights = grid.clusterings[index]
            count, clusterings = grid.counts[index], list(grid.clusterings)
            clusterings[index] = Clustering(
                np.append(groups, np.arange(count, dtype=GROUP)), np.append(weights, np.ones(count))
            )
            cells = anchors.repeat(count, axis=0)
            cells[:, axis] = len(groups) + np.arange(len(cells)) % count
            by_group.append(_intensities(draw, Grid(grid.sets, clusterings), cells).reshape(-1, count))
            members.append(
                sparse.csr_array((weights, groups, np.arange(len(groups) + 1)), (len(groups), count))
            )
        rates, weighted = (
            np.hstack(by_group, dtype=np.float32) / len(draws),
            sparse.hstack(members, dtype=np.float32),
        )
        return lambda rows: np.ascontiguousarray((weighted @ rates[rows].T).T)


@dataclass(frozen=True)
class LatentClass(ClusterModel):
    """Each axis's entities fall in a fixed number of classes, of which some may stay empty.

    Args:
        classes: How many classes each axis has.
        start: Start chains from a spectral clustering of the data, or from the prior.
    """

    classes: int = 10
    start: Start = "data"

    def __post_init__(self) -> None:
        check_whole("classes", self.classes, 1, MAX_GROUPS)
        check_choice("start", self.start, get_args(Start))

    def check(self, data: RelationalArray) -> None:
        needed = count_blocks(data, self.classes) * _width(data)
        if needed > MAX_STATISTICS:
            raise UnsupportedError(
                f"With {self.classes} classes on {data.ndim} axes its blocks need {needed:,} numbers; "
                f"the limit is {MAX_STATISTICS:,}."
            )

    def group_prior(self, data: RelationalArray) -> GroupPrior:
        return GroupPrior(initial_concentration(), float(self.classes), int(self.classes), False)


def _intensities(draw: Draw, grid: Grid, cells: Cells) -> Floats:
    blocks, weights = grid.place(cells)
    return np.multiply(*rate_posterior(draw["hyper"], draw["statistics"]))[blocks] * weights


def _width(data: RelationalArray) -> int:
    return BlockLikelihood(data.family).width


def _set_of(data: RelationalArray, axis: int) -> int:
    return data.axes_by_set.index(data.ends_of(axis))


def _loop_weight(data: RelationalArray) -> float:
    """How many times the mean cell a self-loop is, so that one prior can serve the rates of both."""
    if data.shared is None or not data.self_loops:
        return 1.0
    loops = data.values[data.are_loops(data.cells)]
    cells = len(loops) if data.unlisted == "missing" else data.volume // data.shape[data.shared[0]]
    return float(loops.sum() + 1) / (cells * mean_value(data) + 1)


def _grid(data: RelationalArray, draw: Draw) -> Grid:
    sets: Sequence[SetAxes] = set_axes(data, float(draw.get("loop_weight", [0])[0]))
    cuts = np.cumsum([entities.size for entities in sets])
    groups, weights = draw["groups"].astype(GROUP), draw.get("activities", np.ones(cuts[-1])).astype(float)
    return Grid(
        sets, list(map(Clustering, np.split(groups, cuts[:-1]), np.split(weights, cuts[:-1]), strict=True))
    )


def _lay_out(grid: Grid, index: int, statistics: Floats) -> tuple[Ints, Ints]:
    """A set's entities, similar groups side by side and the most active first; and where groups start."""
    (groups, weights), blocks = grid.clusterings[index], blocks_from(grid, index, statistics)
    if grid.sets[index].undirected:
        blocks = blocks[:, :-1] + blocks[:, :-1].swapaxes(0, 1)
    means = blocks[..., 1:] / np.maximum(blocks[..., :1], 1)
    profiles = np.column_stack([np.zeros(len(means)), means.reshape(len(means), -1)])
    order = np.zeros(1, np.intp)
    if len(profiles) > 1:
        order = hierarchy.leaves_list(
            hierarchy.linkage(distance.pdist(profiles), "ward", optimal_ordering=True)
        )
    return np.lexsort([-weights, np.argsort(order)[groups]]), np.append(
        0, np.bincount(groups)[order].cumsum()
    )
