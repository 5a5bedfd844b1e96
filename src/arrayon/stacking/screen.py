"""A quick first look at the cells of a vast array, so that whole fibres can be ranked.

Nearly all are far from any link, and a regression on a few features that broadcast says all there is to say
of them. Only those that it rates highly, or whose two entities are linked, go on to the members and evidence.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.clusters.model import InfiniteRelational
from arrayon.models.fit import SampledFit
from arrayon.stacking.corrector import Corrector
from arrayon.stacking.evidence.demand import Demand
from arrayon.stacking.evidence.source import log_above
from arrayon.stacking.evidence.walks import Walks

_LEAST_VOLUME = 100_000_000
"""Every cell of a smaller array can be judged in full within minutes."""
_MOST_ENTITIES = 200_000
"""Their neighbourhoods take 500 MB."""
_DRAWS = 4
_REACH_FLOOR = 1e-4


class Screen:
    def __init__(self, members: Sequence[SampledFit]) -> None:
        self.blocks = _with_degrees(members)[0].thinned(_DRAWS).parts[0][1]
        self.data = data = self.blocks.data
        nothing: Any = None
        self.demand, self.walks = Demand(data, nothing), Walks(data, nothing)
        self.near, self.ends = self.walks.neighbourhoods(), self.walks.network.axes
        self.log_degrees = log_above(self.walks.degrees, 0.5)

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        vast = data.volume >= _LEAST_VOLUME and max(data.shape) <= _MOST_ENTITIES
        return vast and data.family.is_link and data.shared is not None and Demand.suits(data)

    @staticmethod
    def can_use(members: Sequence[SampledFit]) -> bool:
        return Screen.suits(members[0].data) and bool(_with_degrees(members))

    def at(self, cells: Cells) -> tuple[dict[str, Floats], Bools]:
        """The features, and whether the two entities are linked."""
        ends, model = cells[:, self.ends].T, self.blocks.model
        reach = self.near[ends[0]].multiply(self.near[ends[1]]).sum(axis=1)
        blocks = model.intensities(self.data, self.blocks.draws, cells)  # type: ignore[attr-defined]
        return self._features(self.demand.layers(cells), list(ends), blocks, reach), self.walks.linked(ends)

    def along(self, anchors: Cells, axis: int) -> tuple[dict[str, Floats], Bools]:
        """The same for fibres along one of the shared axes, from anchors of one layer."""
        fixed, every = anchors[:, self.ends[axis == self.ends[0]]], np.arange(self.data.shape[axis])
        blocks = self.blocks.model.intensities_along(self.data, self.blocks.draws, anchors, axis)  # type: ignore[attr-defined]
        reach = (self.near @ self.near[fixed].T.tocsr()).T.toarray(order="C")
        graph = self.walks.network
        adjacency = sparse.csr_array(
            (np.ones(len(graph.neighbours), bool), graph.neighbours, graph.first), self.near.shape
        )
        ends = [fixed[:, None], every[None]][:: 1 if axis == self.ends[1] else -1]
        return self._features(self.demand.layers(anchors[:1]), ends, blocks, reach), adjacency[
            fixed
        ].toarray()

    def _features(self, layers: Ints, ends: list[Ints], blocks: Floats, reach: Floats) -> dict[str, Floats]:
        features = {}
        for side, entities in enumerate(ends):
            features[f"demand {side}"] = self.demand.at(side, layers, entities)
            features[f"degree {side}"] = self.log_degrees[entities]
        if self.data.undirected:  # whose two ends have no order
            features = {name: features[f"{name} 0"] + features[f"{name} 1"] for name in ("demand", "degree")}
        return features | {"blocks": log_above(blocks, 1e-30), "reach": log_above(reach, _REACH_FLOOR)}


def screen_logits(regression: Corrector, features: dict[str, Floats]) -> Floats:
    weights = regression.coefficients[:-1].astype(np.float32)
    total: Any = np.float32(regression.coefficients[-1] + regression.constant)
    for name, weight in zip(regression.features, weights, strict=True):
        total = total + weight * features[name]
    return total


def _with_degrees(members: Sequence[SampledFit]) -> list[SampledFit]:
    return [own for own in members if isinstance(own.model, InfiniteRelational) and own.model.degrees]
