"""An array with new entities added, and their cells."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from arrayon.arrays import Cells
from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.errors import ArrayonError, check_choice
from arrayon.reading.arrow import as_pandas
from arrayon.reading.lookup import NamedCells, find_values, split_values

MAX_NEW_CELLS = 50_000_000


def add_entities(
    data: RelationalArray, cells: Any, values: Any, unlisted: Unlisted | None
) -> RelationalArray:
    """`cells` must each have a new label. Without `values` they are in a last column, or else all 1."""
    cells = as_pandas(cells)
    cells = list(cells) if isinstance(cells, Iterator) else cells
    if values is None:
        cells, values = split_values(data, cells)
    if values is None and not data.family.is_link:
        raise ArrayonError(f"Cells of {data.kind} data need values: a last column, or values=.")
    asked = NamedCells(data, cells)
    named = asked.labels
    if len(named[0]) == 0:
        raise ArrayonError('No cell is given. For an entity without cells, predict with unknown="prior".')
    if any("" in own for own in named):
        raise ArrayonError("A cell has an empty label.")
    sets = {own: own for own in data.entities}
    for own, labels in zip(data.entities, named, strict=True):
        sets[own] = sets[own].extended(labels)
    grown = replace(data, entities=tuple(sets[own] for own in data.entities))
    if (time := data.side.time) is not None and grown.shape[time] > data.shape[time]:
        raise ArrayonError(f"{grown.labels[time][-1]!r} is a new period. To learn from it, fit again.")
    found = asked.positions(grown)
    if (old := (found < data.shape).all(axis=1)).any():
        raise ArrayonError(
            f"Cell {grown.name_cell(found[old][0])} has no new entity. To learn from it, fit again."
        )
    stored = np.ones(len(found)) if values is None else find_values(grown, found, values)
    # An undirected pair may come in both orders, if both say the same.
    rows = np.unique(np.column_stack([grown.canonical(found), stored]), axis=0, return_index=True)[1]
    replace(grown, cells=found[rows], values=stored[rows], unlisted="missing")  # refuses any other repeat
    return _with_cells(data, grown, found[rows], stored[rows], _settle(data, stored, unlisted))


def with_labels(data: RelationalArray, axis: int, labels: pd.Index, unlisted: Unlisted) -> RelationalArray:
    """With those of the labels that are new to an axis, and no cell of theirs listed."""
    if labels.isin(data.labels[axis]).all():
        return data
    more = data.entities[axis].extended(labels)
    grown = replace(
        data,
        entities=tuple(more if own is data.entities[axis] else own for own in data.entities),
        originals=(),
    )
    return _with_cells(data, grown, data.cells[:0], data.values[:0], unlisted)


def cells_of_new_entities(data: RelationalArray, grown: RelationalArray) -> Cells:
    """Those that are observed, zeros included."""
    if grown.unlisted == "missing":
        return grown.cells[(grown.cells >= data.shape).any(axis=1)]
    cells = _every_new_cell(data, grown)
    return cells[~np.isnan(grown.values_at(cells))]


def _settle(data: RelationalArray, stored: np.ndarray, unlisted: Unlisted | None) -> Unlisted:
    """By default a list of links means what it did in the data: that there are no others."""
    if unlisted is None:
        return "zero" if data.unlisted == "zero" and not data.zeros_given and stored.all() else "missing"
    check_choice("meaning of unlisted cells", unlisted, get_args(Unlisted))
    if unlisted == "zero" and data.unlisted != "zero":
        raise ArrayonError(
            "The fitted data has no unlisted zeros, so neither can new entities: drop unlisted."
        )
    return unlisted


def _with_cells(
    data: RelationalArray, grown: RelationalArray, cells: Cells, values: np.ndarray, unlisted: Unlisted
) -> RelationalArray:
    if data.unlisted == "zero" and unlisted == "missing":
        every = _every_new_cell(data, grown)
        given = replace(grown, cells=cells, values=values, unlisted="missing").values_at(every)
        grown = grown.hide(every[np.isnan(given)])
    listed = (values != 0) | (not data.zeros_given)
    return replace(
        grown,
        cells=np.concatenate([data.cells, cells[listed]]),
        values=np.append(data.values, values[listed]),
    )


def _every_new_cell(data: RelationalArray, grown: RelationalArray) -> Cells:
    if grown.volume - data.volume > MAX_NEW_CELLS:
        raise ArrayonError(
            f"The new entities have {grown.volume - data.volume:,} cells, zeros included; "
            f"the limit is {MAX_NEW_CELLS:,}. Add fewer at a time, or fit again."
        )
    slabs = []
    for axis in range(data.ndim):
        shape = (*data.shape[:axis], grown.shape[axis] - data.shape[axis], *grown.shape[axis + 1 :])
        slabs.append(np.indices(shape, np.int32).reshape(data.ndim, math.prod(shape)).T)
        slabs[-1][:, axis] += data.shape[axis]
    cells = np.concatenate(slabs)
    return cells[(grown.canonical(cells) == cells).all(axis=1)]
