"""Observed cells that the rest of the data does not bear out."""

import numpy as np
import pandas as pd

from arrayon.answers.predictions import Fit
from arrayon.answers.selection import Region, Where
from arrayon.answers.tables import cell_table


def surprises(fit: Fit, k: int = 20, where: Where = None) -> pd.DataFrame:
    """Labels, `observed`, `expected` and the `probability` of what was observed, least likely first."""
    data = fit.data
    cells = data.cells[Region.of(data, where).holds(data.cells)]
    chance = np.exp(fit.log_predictive(cells, data.values_at(cells)))
    rows = np.argsort(chance)[:k]
    observed, expected = data.values_at(cells[rows]), fit.mean(cells[rows])
    if data.categories:
        names = np.array(data.categories, object)
        observed, expected = names[observed.astype(int)], names[expected.argmax(axis=1)]
    return cell_table(
        data, cells[rows], {"observed": observed, "expected": expected, "probability": chance[rows]}
    )
