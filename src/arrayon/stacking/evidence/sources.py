"""The table of sources, and all of their features together."""

from collections.abc import Callable, Collection

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.associations import Associations
from arrayon.stacking.evidence.coverage import Coverage
from arrayon.stacking.evidence.fibres import Fibres, Rivals
from arrayon.stacking.evidence.layers import LayerRules
from arrayon.stacking.evidence.mirror import Mirror
from arrayon.stacking.evidence.paths import Paths
from arrayon.stacking.evidence.source import Query, Source

SOURCES: list[type[Source]] = [Mirror, Fibres, Rivals, Paths, LayerRules, Associations]
_LEAST_COVERAGE, _TRUSTED_COVERAGE = 0.1, 0.55
"""Beside the average entity's: counts are scaled up at most tenfold, and fade below about half."""


class Evidence:
    def __init__(
        self, data: RelationalArray, pool: Callable[[Cells], Floats], learned: Collection[str]
    ) -> None:
        """Once features are `learned`, their sources stay the same, however the data grows."""
        self.data, self.coverage, names = data, Coverage(data), "\n".join(learned)
        self.sources = [
            own(data, pool) for own in SOURCES if (own.marker in names if names else own.suits(data))
        ]

    def trust(self, cells: Cells) -> Floats:
        """From 1 down to 0 as a cell's entities become blank: then a lack of ones says nothing."""
        return np.minimum(self.coverage.at(cells).min(axis=1) / _TRUSTED_COVERAGE, 1)

    def features(self, cells: Cells, pooled: Floats) -> dict[str, Floats]:
        query = Query(
            cells, self.data.values_at(cells), pooled, self.coverage.at(cells).clip(_LEAST_COVERAGE)
        )
        return {name: feature for source in self.sources for name, feature in source.features(query)}
