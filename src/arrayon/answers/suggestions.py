"""The likeliest links that the data does not have."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.candidates import search_cells
from arrayon.answers.selection import Region, Where, best_cells, cell_keys, top_rows
from arrayon.answers.tables import cell_table
from arrayon.arrays import Bools, Cells, Floats
from arrayon.data import network
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit
from arrayon.reading.lookup import find_cells

MOST_TRIED_CELLS = 2_000_000
_SEARCH_DRAWS = 8
_SPARE_FINALISTS = 20_000


def suggest(fit: Fit, k: int = 20, where: Where = None, exclude: Any = None) -> pd.DataFrame:
    """Labels, `status` and `mean`, best first. `attrs["approximate"]` says if cells were left untried."""
    data, region = fit.data, Region.of(fit.data, where)
    known = find_cells(data, [] if exclude is None else exclude, unknown="keep")
    excluded = cell_keys(data, known[(known >= 0).all(axis=1)])

    def are_open(cells: Cells) -> Bools:
        return _lack_a_link(data, cells) & ~data.are_loops(cells) & ~np.isin(cell_keys(data, cells), excluded)

    count, approximate = 2 * k + _SPARE_FINALISTS, region.volume > MOST_TRIED_CELLS
    chunks: Iterable[Cells] = (cells[are_open(cells)] for cells in region.chunks())
    if approximate:
        chunks = [search_cells(fit, region, are_open, _scorer(fit.thinned(_SEARCH_DRAWS)), count)]
    cells, keys = best_cells(data, chunks, _scorer(fit), count)
    if Network.exists(data) and len(cells):
        paths = Network(data).paths(cells)
        nearness = paths[:, network.LINKED] + paths[:, network.RESOURCES] + paths[:, network.THREE_STEPS]
        cells = cells[top_rows(np.array([keys[0], nearness, keys[1]]), k)]
    cells = cells[:k]
    table = cell_table(
        data, cells, {"status": data.status(cells), **fit.family.link_strength(fit.mean(cells))}
    )
    table.attrs["approximate"] = approximate
    return table


def _lack_a_link(data: RelationalArray, cells: Cells) -> Bools:
    values = data.values_at(cells)
    return np.isnan(values) | (values == data.no_link)


def _scorer(fit: Fit) -> Callable[[Cells], Floats]:
    """The mean decides. The cells of a block tie in that, and then busier entities come first."""
    data = fit.data
    linked = data.links
    if data.undirected:
        linked = np.concatenate([linked, data.mirrored(linked)])
    degrees = [np.log1p(np.bincount(linked[:, axis], minlength=size)) for axis, size in enumerate(data.shape)]

    def score(cells: Cells) -> Floats:
        busy = sum(own[cells[:, axis]] for axis, own in enumerate(degrees))
        return np.array([busy, fit.family.link_strength(fit.mean(cells))["mean"]])

    return score
