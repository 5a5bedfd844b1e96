"""The scale of an array's values, so that a fit is the same in any unit."""

from typing import NamedTuple, Self

import numpy as np

from arrayon.data.relational import RelationalArray


class Units(NamedTuple):
    centre: float = 0.0
    scale: float = 1.0
    rounding: float = 0.0
    """The variance, in standard units, that rounding has hidden: a floor for data with ties."""

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        """Real values: their mean and deviation. Counts: the mean of the nonzero ones, as the scale."""
        if data.kind not in ("count", "real"):
            return cls()
        hurdle = data.kind == "count" or data.unlisted == "zero"
        values = data.values[data.values != 0] if hurdle else data.values
        if len(values) == 0:
            return cls()
        if data.kind == "count":
            return cls(scale=float(values.mean()))
        levels = np.unique(values)
        largest = float(np.abs(levels).max()) or 1.0  # divided out first, or squares could overflow
        if len(levels) == 1:
            return cls(float(levels[0]), largest / 10, 1e-6)
        scale = float((values / largest).std()) * largest
        step = min(float(np.median(np.diff(levels))) / scale, 1.0)
        return cls(float(values.mean()), scale, max(step**2 / 12, 1e-12))
