"""Cells sorted into a few classes by their rank, so that blocks can be judged whatever the noise is like."""

import math

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.families.categorical import Categorical
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.tally import CellStatistics

_MOST_RANGES, _MOST_CATEGORIES = 6, 12
_CONCENTRATION = 0.5
"""Jeffreys's."""


def binned(data: RelationalArray) -> CellStatistics:
    """A count of cells, and then one for each class but the first, which is that of unlisted zeros."""
    classes = _classes(data) + (data.unlisted == "zero")
    entries = np.zeros((len(classes), max(2, classes.max(initial=0) + 1)))
    entries[:, 0] = entries[np.arange(len(classes)), classes] = 1
    return CellStatistics.given(data, entries)


def prior_for(listed: CellStatistics) -> BlockPrior:
    return BlockLikelihood(Categorical(tuple(range(listed.entries.shape[1])), ()), _CONCENTRATION).prior()


def class_counts(statistics: Floats) -> Floats:
    rest = statistics[..., 1:]
    return np.concatenate([statistics[..., :1] - rest.sum(axis=-1, keepdims=True), rest], axis=-1).clip(0)


def log_evidence(statistics: Floats) -> float:
    """Of the blocks' cells, under that prior."""
    counts, width = class_counts(statistics), statistics.shape[-1]
    within = special.gammaln(counts + _CONCENTRATION) - math.lgamma(_CONCENTRATION)
    totals = special.gammaln(counts.sum(axis=-1) + width * _CONCENTRATION) - math.lgamma(
        width * _CONCENTRATION
    )
    return float(within.sum() - totals.sum())


def _classes(data: RelationalArray) -> Ints:
    values, rows, counts = np.unique(data.values, return_inverse=True, return_counts=True)
    if not data.family.ordered:
        return np.argsort(np.argsort(-counts, kind="stable")).clip(0, _MOST_CATEGORIES - 1)[rows]
    ranges = int(np.clip(math.log2(len(rows) + 1) / 2 - 1, 2, _MOST_RANGES))
    if len(values) <= ranges + 1:
        return rows
    middles = (counts.cumsum() - counts / 2) / len(rows)
    return np.unique((middles * ranges).astype(int), return_inverse=True)[1][rows]
