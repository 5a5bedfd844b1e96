"""A quick first look at the cells of a vast array, so that whole fibres can be ranked.

Nearly all are far from any link, and a regression on a few features that broadcast says all there is to say
of them. Only those that it rates highly, or whose two entities are linked, go on to the members and evidence.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse, special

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
_LEAST_LOGIT = -9.0
"""A cell with a lower one keeps its rough chance. Few can be above it: their chances add up to the links."""
_CELLS_AT_ONCE = 400_000
"""They stay in the processor's cache."""


class Screen:
    def __init__(self, members: Sequence[SampledFit]) -> None:
        self.blocks = _with_degrees(members)[0].thinned(_DRAWS).parts[0][1]
        self.data = data = self.blocks.data
        nothing: Any = None
        self.demand, self.walks = Demand(data, nothing), Walks(data, nothing)
        self.near, self.ends = self.walks.neighbourhoods(), self.walks.network.axes
        self.log_degrees, self.reached_by = log_above(self.walks.degrees, 0.5), self.near.T.tocsr()
        graph = self.walks.network
        self.touching = sparse.eye_array(len(self.log_degrees), dtype=bool, format="csr") + sparse.csr_array(
            (np.ones(len(graph.neighbours), bool), graph.neighbours, graph.first), self.near.shape
        )

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        vast = data.volume >= _LEAST_VOLUME and max(data.shape) <= _MOST_ENTITIES
        return vast and data.family.is_link and data.shared is not None and Demand.suits(data)

    @staticmethod
    def can_use(members: Sequence[SampledFit]) -> bool:
        return Screen.suits(members[0].data) and bool(_with_degrees(members))

    def features(self, cells: Cells) -> tuple[dict[str, Floats], Bools]:
        """And whether the two entities are linked, or the same."""
        (first, second), layers = cells[:, self.ends].T, self.demand.layers(cells)
        blocks = self.blocks.model.intensities(self.data, self.blocks.draws, cells)  # type: ignore[attr-defined]
        sides = [self._of_end(side, layers, own) for side, own in enumerate((first, second))]
        features: dict[str, Any] = {
            name: sum(own.get(name, 0) for own in sides) for name in sides[0] | sides[1]
        }
        features |= _of_reach(self.near[first].multiply(self.near[second]).sum(axis=1))
        return features | {"blocks": log_above(blocks, 1e-30)}, self.touching[first, second]

    def at(self, regression: Corrector, cells: Cells) -> tuple[Floats, Bools]:
        """The rough chances, and which cells must be judged in full."""
        features, touching = self.features(cells)
        logits = _weighed(regression, features) + _constant(regression)
        return special.expit(logits.astype(float)), touching | (logits > _LEAST_LOGIT)

    def along(self, regression: Corrector, anchors: Cells, axis: int) -> tuple[Floats, Ints, Cells]:
        """The same for whole fibres along a shared axis: the chances, and those cells with their rows."""
        size, side, layers = self.data.shape[axis], self.ends.index(axis), self.demand.layers(anchors)
        chances, near = np.empty((len(anchors), size), np.float32), []
        for layer in np.unique(layers):
            rows, model = np.flatnonzero(layers == layer), self.blocks.model
            across = _weighed(regression, self._of_end(side, layer, np.arange(size))) + _constant(regression)
            parts = np.array_split(rows, min(len(rows), 1 + len(rows) * size // _CELLS_AT_ONCE))
            all_blocks = model.intensities_along(self.data, self.blocks.draws, anchors[rows], axis)  # type: ignore[attr-defined]
            for some in parts:
                fixed, blocks = anchors[some, self.ends[1 - side]], all_blocks(rows.searchsorted(some))
                logits = _weighed(regression, {"blocks": log_above(blocks, 1e-30)})
                logits += across
                logits += _weighed(regression, self._of_end(1 - side, layer, fixed))[:, None]
                reach = (self.near[fixed] @ self.reached_by).tocoo()
                logits[reach.coords] += _weighed(regression, _of_reach(reach.data))
                chances[some] = 1 / (1 + np.exp(-logits))
                logits[self.touching[fixed].tocoo().coords] = 0
                places = np.divmod(np.flatnonzero(logits > _LEAST_LOGIT), size)
                near.append([some[places[0]], places[1]])
        rows, entities = np.hstack(near)
        cells = anchors[rows]
        cells[:, axis] = entities
        return chances, rows, cells

    def _of_end(self, side: int, layers: Ints, entities: Ints) -> dict[str, Floats]:
        end = "" if self.data.undirected else f" {side}"  # whose two ends have no order
        return {
            f"demand{end}": self.demand.at(side, layers, entities),
            f"links{end}": log_above(self.demand.counts[side][layers, entities], 0.5),
            f"degree{end}": self.log_degrees[entities],
        }


def _of_reach(reach: Floats) -> dict[str, Floats]:
    """Zero for two entities that are far apart."""
    return {"reach": np.log1p(reach / _REACH_FLOOR), "any reach": (reach > 0).astype(np.float32)}


def _weighed(regression: Corrector, features: dict[str, Floats]) -> Any:
    weights = dict(zip(regression.features, regression.coefficients.astype(np.float32), strict=False))
    return reduce(np.add, (weights[name] * own for name, own in features.items()))


def _constant(regression: Corrector) -> np.float32:
    return np.float32(regression.coefficients[-1] + regression.constant)


def _with_degrees(members: Sequence[SampledFit]) -> list[SampledFit]:
    return [own for own in members if isinstance(own.model, InfiniteRelational) and own.model.degrees]
