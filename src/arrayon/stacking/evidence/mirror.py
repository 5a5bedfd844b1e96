"""The same pair the other way round."""

import numpy as np

from arrayon.arrays import Ints
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, fact


class Mirror(Source):
    title, marker = "the mirrored cell", "mirror is"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data = data

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.family.is_link and data.shared is not None and not data.undirected

    def features(self, query: Query) -> Features:
        values = self.data.values_at(self.data.mirrored(query.cells))
        values[self.data.are_loops(query.cells)] = np.nan
        yield "mirror is one", (values == 1) * 1.0
        yield "mirror is zero", (values == 0) * 1.0

    def reason(self, cell: Ints) -> str:
        value = self.data.values_at(mirrored := self.data.mirrored(cell[None]))
        if np.isnan(value[0]) or self.data.are_loops(mirrored)[0]:
            return ""
        return f"{fact(self.data, mirrored[0])} is {self.data.family.shown(value)[0]}"


class MirrorResiduals(Mirror):
    """How far the mirrored cell is from what the members expect of it."""

    title, marker, needs_pool = Mirror.title, "mirrored residual", True

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.pool = data, pool

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return not data.family.is_link and data.shared is not None and not data.undirected

    def features(self, query: Query) -> Features:
        values = self.data.values_at(mirrored := self.data.mirrored(query.cells))
        seen = ~np.isnan(values) & ~self.data.are_loops(mirrored)
        for channel, residuals in enumerate(self.pool.residuals(mirrored[seen])):
            feature = np.zeros(len(values))
            feature[seen] = residuals
            yield f"mirrored residual {channel}", feature
