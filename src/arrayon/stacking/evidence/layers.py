"""How surely a pair's ones in other layers, in either direction, imply a one in this layer."""

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Ints
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, fact, has_pattern, typed_cell

_MOST_LAYERS = 2000
"""A table of every two layers then takes 64 MB."""


class LayerRules(Source):
    title, marker = "other layers", "rule on the"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        ones, layers = data.links, count_layers(data)
        self.data, self.layers = data, layers
        pairs, premises = self._pair(ones), self._layer(ones)
        if not data.undirected:
            mirrored = data.mirrored(ones)
            mirrored = mirrored[(mirrored != ones).any(axis=1)]
            pairs, premises = (
                np.append(pairs, self._pair(mirrored)),
                np.append(premises, layers + self._layer(mirrored)),
            )
        self.keys, rows = np.unique(pairs, return_inverse=True)
        # The last row is empty, for pairs that have no ones.
        self.holds = sparse.csr_array(
            (np.ones(len(rows)), (rows, premises)), (len(self.keys) + 1, 2 * layers)
        )
        self.together = (self.holds.T @ self.holds[:, :layers]).toarray()
        self.support = self.holds.sum(axis=0)

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return has_pattern(data) and 1 < count_layers(data) <= _MOST_LAYERS

    def features(self, query: Query) -> Features:
        cells, is_one = query.cells, query.linked
        held = self.holds[find_keys(self.keys, self._pair(cells))].tocoo()
        row, premise = held.coords
        layer, own = self._layer(cells)[row], is_one[row]
        symmetric = own & (premise == self.layers + layer)  # then the cell is also a premise, of its mirror
        confidence = (self.together[premise, layer] - own - symmetric) / (
            self.support[premise] - symmetric + 2
        )
        for name, used in [("same pair", premise < self.layers), ("mirrored pair", premise >= self.layers)]:
            used &= premise != layer
            best = np.zeros(len(cells))
            np.maximum.at(best, row[used], confidence[used])
            yield f"rule on the {name}", best
            yield f"weak rule on the {name}", np.log1p(100 * best)

    def reason(self, cell: Ints) -> str:
        layer, premises = (
            self._layer(cell[None])[0],
            self.holds[find_keys(self.keys, self._pair(cell[None]))].indices,
        )
        if not len(premises := premises[premises != layer]):
            return ""
        best = premises[np.argmax(self.together[premises, layer] / (self.support[premises] + 2))]
        first, second = cell[list(self.data.shared or ())]
        premise = fact(self.data, typed_cell(self.data, first, best, second))
        both, support = self.together[best, layer], self.support[best]
        return f"{premise}: {both:,.0f} of {support:,.0f} such pairs have this link" * bool(both)

    def _pair(self, cells: Cells) -> Ints:
        return keys_of(self.data.shape, cells, list(self.data.shared or ()))

    def _layer(self, cells: Cells) -> Ints:
        others = [axis for axis in range(self.data.ndim) if axis not in (self.data.shared or ())]
        return keys_of(self.data.shape, cells, others)


def count_layers(data: RelationalArray) -> int:
    return data.volume // data.shape[data.shared[0]] ** 2 if data.shared else 0
