"""Whole fibres at once: the cells that differ from an *anchor* on one axis alone."""

from collections.abc import Iterator

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit

_CELLS_AT_ONCE = 40_000_000
"""160 MB. A stack shares its work among the fibres that it is given together."""


def by_fibre(fit: Fit, cells: Cells, axis: int) -> Iterator[tuple[Cells, Floats]]:
    """Runs of anchors, one for each fibre that these cells lie in, with `Fit.fibres` of them."""
    anchors = cells[np.unique(_keys(fit.data, cells, axis), return_index=True)[1]]
    step = max(1, _CELLS_AT_ONCE // fit.data.shape[axis])
    for first in range(0, len(anchors), step):
        yield anchors[first : first + step], fit.fibres(anchors[first : first + step], axis)


def in_fibres(data: RelationalArray, anchors: Cells, cells: Cells, axis: int) -> tuple[Ints, Ints]:
    """Which of the cells lie in the fibres of a run of anchors, and in which."""
    rows = find_keys(_keys(data, anchors, axis), _keys(data, cells, axis))
    return np.flatnonzero(rows < len(anchors)), rows[rows < len(anchors)]


def leave_out(data: RelationalArray, anchors: Cells, strengths: Floats, cells: Cells, axis: int) -> None:
    places, rows = in_fibres(data, anchors, cells := data.both_ways(cells), axis)
    strengths[rows, cells[places, axis]] = -np.inf


def _keys(data: RelationalArray, cells: Cells, axis: int) -> Ints:
    """Layers first, so that a run has few of them."""
    others = sorted(set(range(data.ndim)) - {axis}, key=lambda other: other in data.link_ends)
    return keys_of(data.shape, cells, others)
