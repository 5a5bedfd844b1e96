"""How many more links each end is likely to have in this layer, judged by others that have as many.

If links were lost at random, an entity that shows `c` lacks in proportion to `(c + 1) N(c + 1) / N(c)`,
where `N` counts those that show so many (Good 1953). That tells a relation with one answer from the rest.
"""

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.keys import keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, log_above

_MOST_COUNTS = 50_000_000
"""Of entities in layers: 400 MB."""
_TABLED = 8
"""Past this many links, an entity lacks in proportion to what it has."""
_PRIOR_ENTITIES = 2.0


class Demand(Source):
    title, marker = "counts along the axes", "demand at the"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.ends = data, data.link_ends
        self.others = [axis for axis in range(data.ndim) if axis not in self.ends]
        links = data.both_ways(data.links)
        layers = data.volume // (data.shape[self.ends[0]] * data.shape[self.ends[1]])
        self.counts = [
            np.bincount(
                keys_of(data.shape, links, [*self.others, end]), minlength=layers * data.shape[end]
            ).reshape(layers, -1)
            for end in self.ends
        ]
        self.rates = [np.stack([_rates(counts, own) for own in (0, 1)]) for counts in self.counts]
        # What sets a layer apart, for trees.
        self.sizes = [log_above((counts > 0).sum(axis=1), 1) for counts in self.counts]
        self.links = log_above(self.counts[0].sum(axis=1), 1)

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        least = min(data.shape[end] for end in data.link_ends)
        return data.no_link == 0 and data.unlisted == "zero" and data.volume // least <= _MOST_COUNTS

    def features(self, query: Query) -> Features:
        layers = self.layers(query.cells)
        for side, name in enumerate(("first", "second")):
            yield (
                f"demand at the {name} end",
                self.at(side, layers, query.cells[:, self.ends[side]], query.linked),
            )
            if self.others:
                yield f"the layer's {name} ends", self.sizes[side][layers]
                yield f"the layer's links for each {name} end", (self.links - self.sizes[side])[layers]

    def layers(self, cells: Cells) -> Ints:
        return keys_of(self.data.shape, cells, self.others)

    def at(self, side: int, layers: Ints, entities: Ints, own: Bools | int = 0) -> Floats:
        """The logarithm of the rate. The arguments may be of any shapes that broadcast."""
        counts = self.counts[side][layers, entities] - own
        return log_above(
            self.rates[side][1 * own, layers, counts.clip(0, _TABLED)] + counts - counts.clip(0, _TABLED), 0
        )


def _rates(counts: Ints, own: int) -> Floats:
    """By layer and count, for an entity that has `own` links more in `counts`."""
    keys = np.arange(len(counts))[:, None] * (_TABLED + 2) + counts.clip(0, _TABLED + 1)
    entities = np.bincount(keys.ravel(), minlength=len(counts) * (_TABLED + 2)).reshape(len(counts), -1)
    shown = np.arange(_TABLED + 1)
    rates = ((shown + 1) * (entities[:, 1:] - own) + _PRIOR_ENTITIES * (shown + 0.1)) / (
        entities[:, :-1] + own + _PRIOR_ENTITIES
    )
    rates[:, -1] = _TABLED
    return rates
