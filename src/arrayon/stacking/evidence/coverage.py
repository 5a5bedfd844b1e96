"""How much of each entity's slice is observed, beside the rest of the array."""

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray


class Coverage:
    def __init__(self, data: RelationalArray) -> None:
        self.relative = [_relative(data, axis) for axis in range(data.ndim)]

    def at(self, cells: Cells) -> Floats:
        """A row a cell, a column an axis: 1 for an entity with the average share, 0 for a blank one."""
        return np.column_stack([own[cells[:, axis]] for axis, own in enumerate(self.relative)])


def _relative(data: RelationalArray, axis: int) -> Floats:
    ends, size = data.ends_of(axis) if data.undirected else (axis,), data.shape[axis]
    counted = data.cells if data.unlisted == "missing" else data.unobserved
    seen = np.bincount(counted[:, ends].ravel(), minlength=size).astype(float)
    if data.unlisted == "zero":
        seen = len(ends) * (data.n_observed + len(counted)) / size - seen
    return seen / (seen.mean() or 1)
