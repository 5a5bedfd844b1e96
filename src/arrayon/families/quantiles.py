"""Quantiles of a mixture over draws."""

from collections.abc import Sequence

import numpy as np

from arrayon.arrays import Floats
from arrayon.families.laws import Law

_BISECTIONS = 40
_WIDENINGS = 200


def quantile(law: Law, level: float, whole: bool, atoms: Sequence[float] = ()) -> Floats:
    """The least value at which the mixture over draws reaches `level`, by bisection."""

    def reached(values: Floats) -> np.ndarray:
        return law.cdf(values).mean(axis=0) >= level

    centre = np.median(law.mean(), axis=0)
    width = np.abs(centre) + np.ptp(np.quantile(law.mean(), [0.1, 0.9], axis=0), axis=0) + whole
    width[width == 0] = 1.0
    for _ in range(_WIDENINGS):
        narrow = reached(centre - width) | ~reached(centre + width)
        if not narrow.any():
            break
        width[narrow] *= 4
    low, high = centre - width, centre + width
    for _ in range(_BISECTIONS):
        if whole and (high - low < 1).all():
            break
        middle = (low + high) / 2
        enough = reached(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    if whole:
        return np.floor(high)
    for atom in atoms:
        high = np.where((low < atom) & (high >= atom), atom, high)
    return high
