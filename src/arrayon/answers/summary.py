"""One compact partition that sums up a fit's data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from arrayon.answers.bins import binned, class_counts
from arrayon.answers.box_search import resorted, search_boxes
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.answers.tables import in_natural_order, labelled_table
from arrayon.arrays import Bools, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.tally import CellStatistics, statistics_of
from arrayon.models.contract import Structure
from arrayon.models.fit import Fit

MAX_BLOCKS = 1000
_TAIL = 0.05
_FOLDS, _MOST_FOLDED = 8, 2_000_000
"""Past so many cells, the first folds are enough."""


@dataclass(frozen=True, eq=False)
class Summary:
    found: SortedBoxes
    boxes: Ints
    """Those of `found` that have cells, as the rows of `table`."""
    table: pd.DataFrame
    """For each axis a tuple of labels, then `cells`, `mean`, `mean_low`, `mean_high` and `explained`.

    For categorical data `likeliest` stands before `mean`, which is the share of that category.
    """

    @property
    def structure(self) -> Structure:
        return Structure(self.found.orders, self.boxes)

    @property
    def spans(self) -> Ints:
        """Without the entities that a box has only on the far side of an undirected array's diagonal."""
        return _trimmed(self.boxes, self.found.tied)


def summarise(fit: Fit, max_blocks: int = 30) -> Summary:
    """At most `max_blocks` boxes that hold every cell once, most telling first."""
    data, rng = fit.data.for_sampling, np.random.default_rng(0)
    listed, start = binned(data), SortedBoxes.one_box(data, fit.structure.orders)
    found = search_boxes(start, listed, data.n_observed, max_blocks, rng)
    columns = _figures(data, found, listed, rng) | {"explained": _explained(found.statistics(listed))}
    rows = np.argsort(-columns["explained"], kind="stable")
    rows = rows[_have_cells(data, found)[rows]]
    spans, members = _trimmed(found.boxes[rows], found.tied), []
    for axis, (labels, order) in enumerate(zip(data.labels, found.orders, strict=True)):
        arranged = in_natural_order(labels)
        members.append([tuple(labels[arranged(order[start:stop])]) for start, stop in spans[:, :, axis]])
    table = labelled_table(data, members, {name: column[rows] for name, column in columns.items()})
    return Summary(found, found.boxes[rows], table.rename_axis("block_" if "block" in table else "block"))


def _figures(data: RelationalArray, found: SortedBoxes, listed: CellStatistics, rng: Rng) -> dict[str, Any]:
    """Each block's average. Its interval also holds that of cells which had no say in where they fell."""
    is_share, unit = (
        not data.family.ordered or bool(data.categories),
        float(np.abs(data.values).max(initial=0)) or 1.0,
    )
    entries = (
        statistics_of(data.family, data.values) if is_share else (data.values[:, None] / unit) ** np.arange(3)
    )
    values = CellStatistics.given(data, entries)
    sums = np.stack([found.statistics(values), _cross_fitted(found, listed, values, rng)])
    cells, figures = sums[0, :, 0].copy(), dict[str, Any]()
    sums[1, sums[1, :, 0] < 0.5] = sums[0, sums[1, :, 0] < 0.5]
    sums /= np.maximum(sums[..., :1], 1e-9)
    if is_share:
        likeliest = np.ones(len(cells), int)
        if data.categories:
            likeliest = class_counts(sums[0]).argmax(axis=1)
            figures["likeliest"] = data.family.shown(np.array(data.family.levels)[likeliest])  # type: ignore[attr-defined]
        means = class_counts(sums)[:, np.arange(len(cells)), likeliest]
        low, high = (
            special.betaincinv(means * cells + 0.5, (1 - means) * cells + 0.5, own)
            for own in (_TAIL, 1 - _TAIL)
        )
    else:
        means, variances = sums[..., 1], (sums[0, :, 2] - sums[0, :, 1] ** 2).clip(0)
        # One cell's worth of the usual spread, so that a few equal cells do not pass for certain.
        variances = (cells * variances + np.average(variances, weights=cells + 1e-9)) / np.maximum(cells, 1)
        margins = special.stdtrit(np.maximum(cells, 1), 1 - _TAIL) * np.sqrt(variances / np.maximum(cells, 1))
        seen = np.append(data.values, [0.0] * (len(data.values) < data.n_observed or not len(data.values)))
        means, low, high = unit * means, unit * (means - margins), unit * (means + margins)
        low, high = low.clip(seen.min()), high.clip(None, seen.max())
    ends = {
        "mean_low": np.minimum(low.min(axis=0), means[0]),
        "mean_high": np.maximum(high.max(axis=0), means[0]),
    }
    figures |= {name: np.where(cells > 0.5, own, np.nan) for name, own in {"mean": means[0], **ends}.items()}
    return {"cells": cells.round().astype(np.int64), **figures}


def _cross_fitted(found: SortedBoxes, listed: CellStatistics, values: CellStatistics, rng: Rng) -> Floats:
    """The blocks' sums of `values`, with each cell where the other cells would put its entities."""
    sums, folds = found.statistics(values), rng.integers(_FOLDS, size=len(listed.cells))
    are_holes = listed.entries[:, 0] < 0
    count = int(np.clip(_FOLDS * _MOST_FOLDED // max(len(folds), 1), 1, _FOLDS)) * (len(found.boxes) > 1)
    for fold in range(count):
        held = folds == fold
        rest = listed._replace(
            entries=listed.entries * np.where(are_holes, 1, ~held / (1 - 1 / _FOLDS))[:, None]
        )
        part = values._replace(entries=values.entries * np.where(are_holes, 1, held * _FOLDS)[:, None])
        moved = resorted(found, rest)
        if len(moved.boxes) == len(found.boxes):
            # Only the cells of entities that moved count, so that where none did there is no noise.
            sums += (moved.statistics(part) - found.statistics(part)) / count
    return sums


def _explained(statistics: Floats) -> Floats:
    """Each block's share of what all the blocks gain, in log probability, over one block for everything."""
    counts = class_counts(statistics)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / max(float(counts.sum()), 1))
    gains = special.rel_entr(counts, expected).sum(axis=1).clip(0) * (len(statistics) > 1)
    return gains / (gains.sum() or 1)


def _trimmed(boxes: Ints, tied: tuple[int, ...]) -> Ints:
    boxes = boxes.copy()
    if tied:
        first, second = sorted(tied)
        boxes[:, 1, first] = boxes[:, 1, [first, second]].min(axis=1)
        boxes[:, 0, second] = boxes[:, 0, [first, second]].max(axis=1)
    return boxes


def _have_cells(data: RelationalArray, found: SortedBoxes) -> Bools:
    """A box on the far side of an undirected array's diagonal has none."""
    if not found.tied:
        return np.ones(len(found.boxes), bool)
    return found.boxes[:, 0, min(found.tied)] < found.boxes[:, 1, max(found.tied)] - (not data.self_loops)
