"""The table of sources, and all of their features together."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.associations import Associations
from arrayon.stacking.evidence.beside import LikeEntities, Regressors
from arrayon.stacking.evidence.coverage import Coverage
from arrayon.stacking.evidence.demand import Demand
from arrayon.stacking.evidence.fibres import Fibres, Rivals
from arrayon.stacking.evidence.layers import LayerRules
from arrayon.stacking.evidence.mirror import Mirror, MirrorResiduals
from arrayon.stacking.evidence.paths import Paths
from arrayon.stacking.evidence.ridge import LayerRidge, Ridge
from arrayon.stacking.evidence.rules import LongRules, Rules
from arrayon.stacking.evidence.source import Pool, Query, Source
from arrayon.stacking.evidence.walks import LongWalks, Walks

SOURCES: list[type[Source]] = [
    *(Mirror, MirrorResiduals, Fibres, Rivals, Demand, Paths, Walks, LongWalks),
    *(LayerRules, Rules, LongRules, Associations, Ridge, LayerRidge, Regressors, LikeEntities),
]
_LEAST_COVERAGE, _TRUSTED_COVERAGE = 0.1, 0.55
"""Beside the average entity's: counts are scaled up at most tenfold, and fade below about half."""


def suited_sources(data: RelationalArray) -> list[type[Source]]:
    return [source for source in SOURCES if source.suits(data)]


def sources_of(features: Collection[str]) -> list[type[Source]]:
    """Once features are learned, their sources stay the same, however the data grows."""
    # What follows a colon may be the user's own words.
    heads = {"".join(name.partition(": ")[:2]) for name in features}
    return [source for source in SOURCES if any(source.marker in name for name in heads)]


class Evidence:
    def __init__(
        self, data: RelationalArray, sources: Sequence[type[Source]], pool: Pool | None = None
    ) -> None:
        given: Any = pool
        self.data, self.coverage = data, Coverage(data)
        self.sources = [
            source(data, given) for source in sources if pool is not None or not source.needs_pool
        ]
        self.titles: dict[str, str] = {}
        """The source of each feature that has been asked for."""

    def trust(self, cells: Cells) -> Floats:
        """From 1 down to 0 as a cell's entities become blank: then a lack of ones says nothing."""
        if not self.data.family.is_link:
            return np.ones(len(cells))
        return np.minimum(self.coverage.at(cells).min(axis=1) / _TRUSTED_COVERAGE, 1)

    def reasons(self, title: str, cells: Cells) -> list[str]:
        own = [source for source in self.sources if source.title == title]
        return [next(filter(None, (source.reason(cell) for source in own)), "") for cell in cells]

    def features(self, cells: Cells, pooled: Floats | None = None) -> dict[str, Floats]:
        values = self.data.values_at(cells)
        linked = ~np.isnan(values) & (values != self.data.no_link)
        query, found = Query(cells, values, linked, self.coverage.at(cells).clip(_LEAST_COVERAGE), pooled), {}
        for source in self.sources:
            for name, feature in source.features(query):
                found[name], self.titles[name] = feature, source.title
        return found
