"""Side information as evidence, which is how models with blocks gain from it."""

from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source
from arrayon.stacking.specialists.features import encoded, known_beside, spread_out
from arrayon.stacking.specialists.neighbours import MOST_SOLVED, Neighbours


class Regressors(Source):
    title, marker = "covariates and attributes", "beside: "

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data = data

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return any(data.side.variables)

    def features(self, query: Query) -> Features:
        yield from ((self.marker + name, own) for name, own in known_beside(self.data, query.cells).items())


class LikeEntities(Source):
    title, marker = "like entities", "alike on "

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, axes = data, {end for own in data.side.similarities for end in data.ends_of(own.axis)}
        self.neighbours = [Neighbours(data, axis, encoded(data)) for axis in sorted(axes)]

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return any(data.side.similarities) and all(
            len(own.matrix) <= MOST_SOLVED for own in data.side.similarities
        )

    def features(self, query: Query) -> Features:
        for own in self.neighbours:
            found = spread_out(self.data, own.features(query.cells).items())
            yield from ((f"{self.marker}{own.axis}: {name}", feature) for name, feature in found.items())
