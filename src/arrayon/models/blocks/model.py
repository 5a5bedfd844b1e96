"""Predictions of every model in which the cells of a block share one distribution."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import cast

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.families.laws import Law
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.contract import Draw
from arrayon.models.newcomers import Blends
from arrayon.models.sampled import SampledModel
from arrayon.models.scatter import scatter


class BlockModel(SampledModel):
    """A model whose draws hold the fields of `record_blocks`, and can say which block a cell is in."""

    @abstractmethod
    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        """Each cell's row in the draw's `statistics`."""

    def copy_entities(self, data: RelationalArray, draw: Draw, donors: Sequence[Ints]) -> Draw:
        """The fields that change when each axis gains copies of some of its entities."""
        return {}

    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        return {**draw, **self.copy_entities(data, draw, [blend.donors for blend in blends])}

    def activities(self, data: RelationalArray, draw: Draw) -> list[Floats]:
        """For each axis, what its entities multiply their blocks' rates by."""
        return list(map(np.ones, data.shape))

    def draw_nonzeros(self, data: RelationalArray, draw: Draw, rng: Rng) -> Cells:
        (orders, boxes, *_), weights = self.structure(data, [draw]), self.activities(data, draw)
        boxes = cast(Ints, boxes).astype(np.intp)
        boxes = boxes[(boxes[:, 0] < boxes[:, 1]).all(axis=1)]
        # Each box's rate is read off a corner that lies above the diagonal, if any does.
        last = [axis == max(data.shared or [-1]) for axis in range(data.ndim)]
        corners = np.column_stack(
            [
                order[own]
                for order, own in zip(orders, np.where(last, boxes[:, 1] - 1, boxes[:, 0]).T, strict=True)
            ]
        )
        scales = np.prod([own[column] for own, column in zip(weights, corners.T, strict=True)], axis=0)
        cells = scatter(boxes, self.hazards(data, draw, corners) / scales, orders, weights, rng)
        if not data.tied:
            return cells
        first, second = (np.argsort(orders[axis])[cells[:, axis]] for axis in data.tied)
        return cells[first <= second]

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        # Blocks' exact means, which have none of the noise of sampled parameters.
        likelihood, total = BlockLikelihood(data.family), np.array(0.0)
        for number, draw in enumerate(draws):
            prior, rng = likelihood.prior(draw["hyper"]), generator_for(number, draw)
            means = likelihood.means(prior, draw["statistics"], rng)
            total = total + means[self.locate(data, draw, cells)]
        return total / len(draws)

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        likelihood, parameters = BlockLikelihood(data.family), []
        for number, draw in enumerate(draws):
            rng = generator_for(number, draw)
            blocks = likelihood.draw_parameters(likelihood.prior(draw["hyper"]), draw["statistics"], rng)
            parameters.append(blocks[self.locate(data, draw, cells)])
        return likelihood.law(parameters)


def grid_boxes(edges: Sequence[Ints]) -> Ints:
    """`(blocks, 2, ndim)`: every box between each axis's edges."""
    corners = [np.meshgrid(*(own[part] for own in edges), indexing="ij") for part in np.s_[:-1, 1:]]
    return np.moveaxis(np.reshape(corners, (2, len(edges), -1)), -1, 0)


def generator_for(number: int, draw: Draw) -> Rng:
    """Seeded by the draw, so that a cell's answer does not depend on which others are asked."""
    return np.random.default_rng([number, *np.ascontiguousarray(draw["hyper"]).view(np.uint32)])


def record_blocks(prior: BlockPrior, statistics: Floats, repeats: Floats, surplus: float = 0.0) -> Draw:
    """The part of a draw that all block models have. `blocks` counts those with an observed cell."""
    return {
        "statistics": statistics.copy(),
        "hyper": prior.hyper[: prior.n_hyper].copy(),
        "log_likelihood": conjugate.log_likelihood(prior, statistics, repeats) + surplus,
        "blocks": int(np.count_nonzero(statistics[:, 0] > 0.5)),
    }
