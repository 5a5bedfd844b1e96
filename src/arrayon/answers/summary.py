"""One compact partition that sums up a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.box_search import search_boxes, tune
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.answers.tables import labelled_table
from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families import conjugate
from arrayon.models.blocks.likelihood import BlockLikelihood, draw_natural
from arrayon.models.blocks.model import record_blocks
from arrayon.models.blocks.single import SingleBlock
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.contract import Draw
from arrayon.models.fit import Fit, SampledFit

MAX_BLOCKS = 1000
_DRAWS = 40
_PARAMETERS_A_DRAW = 25
_INTERVAL = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Summary:
    orders: tuple[Ints, ...]
    boxes: Ints
    """`(blocks, 2, ndim)`: where each block starts and stops in those orders, as the rows of `table`."""
    table: pd.DataFrame
    """For each axis a tuple of labels, then `cells`, `mean`, `mean_low`, `mean_high` and `explained`.

    For categorical data `likeliest` stands before `mean`, which is the chance of that category.
    """
    fit: Fit
    """Predicts from these blocks alone."""


@dataclass(frozen=True)
class GivenBlocks(SingleBlock):
    """Blocks that are not sampled. It only predicts."""

    blocks: SortedBoxes

    def locate(self, data: RelationalArray, draw: Draw, cells: Cells) -> Ints:
        return self.blocks.locate(cells)


def summarise(fit: Fit, max_blocks: int = 30) -> Summary:
    """At most `max_blocks` boxes that hold every cell once, most telling first."""
    data, likelihood, rng = fit.data, BlockLikelihood(fit.data.family), np.random.default_rng(0)
    observed = CellStatistics.of(data.for_sampling)
    found = search_boxes(fit, likelihood, observed, max_blocks, rng)
    draws = _draws(likelihood, found.statistics(observed), observed, rng)
    columns = _figures(data, likelihood, draws, rng)
    rows = np.argsort(-columns["explained"], kind="stable")
    rows = rows[_have_cells(data, found)[rows]]
    spans = _trimmed(found)[rows]
    members = [
        [tuple(labels[order[start:stop]]) for start, stop in spans[:, :, axis]]
        for axis, (labels, order) in enumerate(zip(data.labels, found.orders, strict=True))
    ]
    table = labelled_table(data, members, {name: column[rows] for name, column in columns.items()})
    table = table.rename_axis("block_" if "block" in table else "block")
    return Summary(found.orders, found.boxes[rows], table, SampledFit(GivenBlocks(found), data, draws))


def _draws(likelihood: BlockLikelihood, statistics: Floats, observed: CellStatistics, rng: Rng) -> list[Draw]:
    prior, draws = likelihood.prior(), []
    for number in range(_DRAWS):
        tune(prior, statistics, observed.repeats, rng, steps=3 if number else 200)
        draws.append(record_blocks(prior, statistics, observed.repeats))
    return draws


def _figures(
    data: RelationalArray, likelihood: BlockLikelihood, draws: list[Draw], rng: Rng
) -> dict[str, Any]:
    statistics, priors = draws[0]["statistics"], [likelihood.prior(draw["hyper"]) for draw in draws]
    mean = data.family.predicted(
        np.mean([likelihood.means(prior, statistics, rng) for prior in priors], axis=0)
    )
    sampled = [likelihood.draw_parameters(prior, statistics, rng) for prior in priors * _PARAMETERS_A_DRAW]
    low, high = np.quantile(data.family.predicted(likelihood.law(sampled).mean()), _INTERVAL, axis=0)
    # A block that is all zeros has a mean above nearly every draw of it.
    figures = {"mean": mean, "mean_low": np.minimum(low, mean), "mean_high": np.maximum(high, mean)}
    if mean.ndim == 2:
        likeliest = mean.argmax(axis=1)
        figures = {name: figure[np.arange(len(mean)), likeliest] for name, figure in figures.items()}
        figures = {"likeliest": data.family.shown(likeliest), **figures}
    explained = _explained(priors[-1], statistics)
    return {"cells": statistics[:, 0].round().astype(np.int64), **figures, "explained": explained}


def _explained(prior: conjugate.BlockPrior, statistics: Floats) -> Floats:
    """Each block's share of what all the blocks gain, in log probability, over one block for everything."""
    whole, rng = statistics.sum(axis=0, keepdims=True), np.random.default_rng(0)
    natural = draw_natural(prior, whole.repeat(_DRAWS, axis=0), rng)
    own = np.array([conjugate.log_marginal(prior, row) for row in statistics])
    gains = np.maximum(own - statistics @ natural.mean(axis=0), 0) * (len(statistics) > 1)
    return gains / (gains.sum() or 1)


def _trimmed(found: SortedBoxes) -> Ints:
    """Without the entities that a box has only on the far side of an undirected array's diagonal."""
    boxes = found.boxes.copy()
    if found.tied:
        first, second = sorted(found.tied)
        boxes[:, 1, first] = boxes[:, 1, [first, second]].min(axis=1)
        boxes[:, 0, second] = boxes[:, 0, [first, second]].max(axis=1)
    return boxes


def _have_cells(data: RelationalArray, found: SortedBoxes) -> np.ndarray:
    """A box on the far side of an undirected array's diagonal has none."""
    if not found.tied:
        return np.ones(len(found.boxes), bool)
    return found.boxes[:, 0, min(found.tied)] < found.boxes[:, 1, max(found.tied)] - (not data.self_loops)
