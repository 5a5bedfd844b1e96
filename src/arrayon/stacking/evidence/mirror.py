"""The same pair the other way round."""

from collections.abc import Callable

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Query, Source


class Mirror(Source):
    marker = "mirror is"

    def __init__(self, data: RelationalArray, pool: Callable[[Cells], Floats]) -> None:
        self.data = data

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.shared is not None and not data.undirected

    def features(self, query: Query) -> Features:
        values = self.data.values_at(self.data.mirrored(query.cells))
        values[self.data.are_loops(query.cells)] = np.nan
        yield "mirror is one", (values == 1) * 1.0
        yield "mirror is zero", (values == 0) * 1.0
