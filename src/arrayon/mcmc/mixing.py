"""How well chains agree, by ArviZ."""

import numpy as np

from arrayon.arrays import Floats

_LEAST_DRAWS = 4


def mixing(values: Floats) -> tuple[Floats, Floats]:
    """Effective draws and R-hat, from `(quantities, chains, draws)`. NaN where they cannot be told."""
    from arviz_stats.base import array_stats  # slow to import

    found, moving = np.full((2, len(values)), np.nan), np.ptp(values, axis=(1, 2)) > 0
    if moving.any() and values.shape[2] >= _LEAST_DRAWS:
        with np.errstate(divide="ignore", invalid="ignore"):
            found[0, moving] = array_stats.ess(values[moving])
            if values.shape[1] > 1:
                found[1, moving] = array_stats.rhat(values[moving])
    return found[0], found[1]
