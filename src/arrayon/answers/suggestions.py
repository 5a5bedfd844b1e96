"""The likeliest links that the data does not have."""

from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.predictions import Fit
from arrayon.answers.selection import Region, Where, are_loops, best_cells, cell_keys
from arrayon.answers.tables import cell_table
from arrayon.arrays import Cells, Floats
from arrayon.data.lookup import find_cells


def suggest(fit: Fit, k: int = 20, where: Where = None, exclude: Any = None) -> pd.DataFrame:
    """Labels, `status` and `mean`, best first. `attrs["approximate"]` says whether cells were left untried."""
    data, region = fit.data, Region.of(fit.data, where)
    known = cell_keys(data, find_cells(data, [] if exclude is None else exclude))

    def score(cells: Cells) -> Floats:
        mean = fit.mean(cells)
        return 1 - mean[:, 0] if mean.ndim == 2 else mean

    chunks = (
        c[(np.nan_to_num(data.values_at(c)) == 0) & ~are_loops(data, c) & ~np.isin(cell_keys(data, c), known)]
        for c, _ in zip(region.chunks(), range(2), strict=False)
    )
    cells = best_cells(data, chunks, score, k)
    table = cell_table(data, cells, {"status": data.status(cells), "mean": score(cells)})
    table.attrs["approximate"] = region.volume > 2_000_000
    return table
