"""The cubic partitioning process and the Mondrian process, as models of arrays."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from arrayon.arrays import Cells, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_choice, check_positive
from arrayon.models.blocks.boxes.counter import make_frame, pad_cells
from arrayon.models.blocks.boxes.cover import locate, make_cover
from arrayon.models.blocks.boxes.sampler import BoxSampler
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.model import BlockModel
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure
from arrayon.partitions.prior import PartitionPrior

PartitionSampler = Literal["reversible-jump", "particle"]
Start = Literal["data", "prior"]

# Chains keep the orders that they start near, so many short ones predict better than a few long ones.
_BUDGET = Budget(45e9, chains=16, short=60, long=60, least=40, pilot=6)
_ONE_PROCESS_BUDGET = Budget(45e9, chains=8, short=13, long=13, least=13, pilot=3)
_MANY_CELLS = 100_000
"""On more, a fully coupled process has so long a history that each sweep of it is slow."""


class BoxModel(BlockModel):
    """Entities have uniform coordinates. The cells in a box of a random partition share a distribution."""

    sampler: PartitionSampler
    concentration: float | None
    start: Start

    @abstractmethod
    def partitions(self, ndim: int) -> PartitionPrior: ...

    def __post_init__(self) -> None:
        self.partitions(3)
        check_choice("sampler", self.sampler, get_args(PartitionSampler))
        check_choice("start", self.start, get_args(Start))
        check_positive("concentration", self.concentration)

    def check(self, data: RelationalArray) -> None:
        if data.ndim > 3:
            raise UnsupportedError(f"It takes 2 or 3 axes, and the data has {data.ndim}.")

    def budget_for(self, data: RelationalArray) -> Budget:
        is_slow = self.partitions(data.ndim).coupling == 1 and data.n_observed > _MANY_CELLS
        budget = _ONE_PROCESS_BUDGET if is_slow else _BUDGET
        return budget._replace(work=budget.work * _by_axes(data))

    def iteration_work(self, data: RelationalArray) -> float:
        # The blocks grow as about the root of the cells.
        cells = len(data.cells) + len(data.unobserved) / 4
        return _by_axes(data) * (1e6 + 3e5 * cells**0.5 + 200 * cells + 1.5e4 * sum(data.shape))

    def draw_bytes(self, data: RelationalArray) -> int:
        blocks = min(data.volume, 10 + len(data.cells) // 5, 5000)
        return 4 * sum(data.shape) + blocks * (24 + 8 * BlockLikelihood(data.family).width)

    def bind(self, data: RelationalArray) -> BoxSampler:
        return BoxSampler(
            data,
            self.partitions(data.ndim),
            BlockLikelihood(data.family, self.concentration),
            particles=self.sampler == "particle",
            from_prior=self.start == "prior",
        )

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        likelihood = BlockLikelihood(data.family, self.concentration)
        sampler = BoxSampler(data, self.partitions(data.ndim), likelihood, from_prior=True)
        # The vague prior on the concentration would often give an array of all zeros.
        return sampler.record(replace(sampler.start(rng), prior=likelihood.prior()))

    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        frame, blocks = make_frame(data), np.empty(len(cells), np.int64)
        locate(frame, make_cover(frame, draw["boxes"], draw["ranks"]), pad_cells(cells), blocks)
        return blocks

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        # The best fit alone would be a draw with blocks to spare, often in a worse order.
        price = 0.5 * np.log(data.n_observed + 1)
        draw = max(draws, key=lambda draw: draw["log_likelihood"] - price * draw["blocks"])
        orders = map(np.argsort, _ranks_by_axis(data, draw)[: data.ndim])
        return Structure(tuple(orders), draw["boxes"][:, :, : data.ndim])

    def tied_axes(self, data: RelationalArray) -> tuple[int, ...]:
        return data.tied

    def copy_entities(self, data: RelationalArray, draw: Draw, donors: Sequence[Ints]) -> Draw:
        ranks, boxes = _ranks_by_axis(data, draw), draw["boxes"].copy()
        for axis, copied in enumerate(donors):
            beside = np.append(ranks[axis], ranks[axis][copied])
            ranks[axis] = beside.argsort(kind="stable").argsort()
            boxes[:, :, axis] = np.append(0, np.bincount(beside).cumsum())[boxes[:, :, axis]]
        padded = np.concatenate([np.append(own, 0) for own in ranks])
        return {"boxes": boxes, "ranks": padded.astype(draw["ranks"].dtype)}


def _ranks_by_axis(data: RelationalArray, draw: Draw) -> list[Ints]:
    frame = make_frame(data)
    return [
        draw["ranks"][first : first + size] for first, size in zip(frame.offset, frame.sizes, strict=True)
    ]


@dataclass(frozen=True)
class CubicPartition(BoxModel):
    """The cubic partitioning process (Nakano et al. 2021), whose blocks need not be hierarchical.

    Args:
        budget: How long the process runs; more gives more blocks. Learned if None, as are `coupling`
            and `concentration`.
        coupling: The chance that the blocks go on as one process after a jump. 1 is the paper's process.
        nested: Add the aligned jumps, merges and recursion that make every partition possible.
        sampler: "reversible-jump" or "particle".
        concentration: The Dirichlet parameter of each block's categories.
        start: "data" starts a chain from sorted entities and a greedy partition; "prior" from a prior draw.
    """

    budget: float | None = None
    coupling: float | None = None
    nested: bool = False
    sampler: PartitionSampler = "reversible-jump"
    concentration: float | None = field(default=None, kw_only=True)
    start: Start = field(default="data", kw_only=True)

    def partitions(self, ndim: int) -> PartitionPrior:
        return PartitionPrior(ndim, self.nested, self.budget, self.coupling)


@dataclass(frozen=True)
class Mondrian(BoxModel):
    """The Mondrian process (Roy and Teh 2009): hierarchical blocks. The arguments are `CubicPartition`'s."""

    budget: float | None = None
    sampler: PartitionSampler = "reversible-jump"
    concentration: float | None = field(default=None, kw_only=True)
    start: Start = field(default="data", kw_only=True)

    def partitions(self, ndim: int) -> PartitionPrior:
        return PartitionPrior(ndim, budget=self.budget, coupling=0.0)


def _by_axes(data: RelationalArray) -> float:
    """An iteration's cost beside that of a matrix with as many cells."""
    return (data.ndim / 2) ** 1.3
