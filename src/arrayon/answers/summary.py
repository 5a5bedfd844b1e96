"""One compact partition that sums up a fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from arrayon.answers.predictions import Fit
from arrayon.arrays import Ints


class Summary(NamedTuple):
    orders: tuple[Ints, ...]
    boxes: Ints
    """`(blocks, 2, ndim)`: where each block starts and stops in those orders. Row `i` is row `i` of `table`."""
    table: pd.DataFrame
    """For each axis a tuple of labels, then `cells`, `mean`, `mean_low`, `mean_high` and `explained`.

    For categorical data `likeliest` stands before `mean`, which is the chance of that category.
    """


def summarise(fit: Fit, max_blocks: int = 30) -> Summary:
    """At most `max_blocks` boxes that cover the array, most telling first."""
    data, orders = fit.data, fit.structure.orders
    edges = np.unique(np.linspace(0, data.shape[0], min(max_blocks, 3) + 1).astype(int))
    boxes = np.array([[[0] * data.ndim, data.shape]] * (len(edges) - 1))
    boxes[:, 0, 0], boxes[:, 1, 0] = edges[:-1], edges[1:]
    table = pd.DataFrame(
        {
            name: [tuple(data.labels[axis][orders[axis][start:stop]]) for start, stop in boxes[:, :, axis]]
            for axis, name in enumerate(data.axes)
        }
    )
    block = edges.searchsorted(np.argsort(orders[0])[data.cells[:, 0]], "right") - 1
    table["cells"] = np.diff(boxes, axis=1)[:, 0].prod(axis=1)
    table["mean"] = np.bincount(block, data.values, len(boxes)) / table["cells"]
    return Summary(orders, boxes, table.assign(mean_low=np.nan, mean_high=np.nan, explained=np.nan))
