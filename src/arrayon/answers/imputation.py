"""The data with its unobserved cells filled in, laid out as its source was."""

from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.selection import CHUNK_CELLS, Region
from arrayon.answers.tables import cell_table
from arrayon.arrays import Cells
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.fit import Fit
from arrayon.reading.labels import text_index

MAX_IMPUTED_CELLS = 50_000_000


def impute(fit: Fit, layout: str | None = None) -> Any:
    data, layout = fit.data, layout or fit.data.layout
    cells = _cells_to_show(data, every=layout != "long")
    values = data.values_at(cells)
    gaps = np.flatnonzero(np.isnan(values))
    for rows in np.array_split(gaps, 1 + len(gaps) // CHUNK_CELLS):
        mean = fit.mean(cells[rows])
        values[rows] = data.family.best_guess(mean)
    if layout == "long":
        imputed = np.isin(np.arange(len(cells)), gaps)
        return cell_table(data, cells, {"value": data.family.as_given(values), "imputed": imputed})
    # A diagonal that cannot be observed is no gap: a graph has no links there.
    grid = np.full(data.shape, 0.0 if data.unlisted == "zero" else np.nan)
    grid[tuple((data.mirrored(cells) if data.undirected else cells).T)] = grid[tuple(cells.T)] = values
    return _labelled(data, data.family.as_given(grid), layout)


def _cells_to_show(data: RelationalArray, every: bool) -> Cells:
    if not (every or data.zeros_given or data.unlisted == "missing"):
        return data.distinct(np.concatenate([data.cells, data.unobserved]))[0]
    if data.volume > MAX_IMPUTED_CELLS:
        raise ArrayonError(
            f"Filling in would list {data.volume:,} cells; the limit is {MAX_IMPUTED_CELLS:,}. "
            "Ask predict for the cells that you need, or suggest for the highest."
        )
    cells = np.concatenate(list(Region.of(data).chunks()))
    return cells if data.self_loops else cells[~data.are_loops(cells)]


def _source_labels(data: RelationalArray, axis: int) -> pd.Index:
    """As the source had them, so that pandas and xarray can align the result with it."""
    original = data.originals[axis] if data.originals else []
    by_text = dict(zip(text_index(original), original, strict=True))
    return pd.Index(
        [by_text.get(label, label) for label in data.labels[axis]], name=data.axes[axis], tupleize_cols=False
    )


def _labelled(data: RelationalArray, grid: np.ndarray, layout: str) -> Any:
    labels = [_source_labels(data, axis) for axis in range(data.ndim)]
    if layout == "matrix":
        return pd.DataFrame(grid, *labels)
    if layout == "xarray":
        import xarray

        return xarray.DataArray(grid, labels, data.axes)
    return grid
