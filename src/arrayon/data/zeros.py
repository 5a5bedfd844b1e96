"""A weighted sample of an array's zeros, with plenty of those that a model would take for links."""

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data import network
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray


def sample_zeros(data: RelationalArray, train: RelationalArray, count: int, rng: Rng) -> tuple[Cells, Floats]:
    """Canonical zeros of `data`, and how many each stands for. `train` has the links that guide the sample.

    Uniform draws alone would miss the few zeros that decide a score. So equal parts are uniform, are
    crossed from two links of one layer, and in a graph are one and two steps apart.
    """
    if data.n_observed - data.n_nonzero <= count:
        cells = data.observed_cells()
        cells = cells[data.values_at(cells) == 0]
        return cells, np.ones(len(cells))
    mixture = _Mixture(train)
    each = count // (2 + len(mixture.steps))
    cells, rows = data.distinct(mixture.draw(each, rng))
    zero = data.values_at(cells) == 0
    cells, times = cells[zero], np.bincount(rows)[zero]
    chances = mixture.chances(cells)
    if data.undirected:
        chances += ~data.are_loops(cells) * mixture.chances(data.mirrored(cells))
    return cells, times / (each * chances)


class _Mixture:
    def __init__(self, data: RelationalArray) -> None:
        self.data, self.links = data, data.links
        self.ends = data.link_ends
        self.others = [axis for axis in range(data.ndim) if axis not in self.ends]
        self.graph = Network(data) if data.shared else None
        self.steps = (1, 2) if self.graph is not None and len(self.graph.neighbours) else ()

    def draw(self, count: int, rng: Rng) -> Cells:
        layers = self._keys(self.links, self.others)
        by_layer, rows = np.argsort(layers, kind="stable"), rng.integers(len(layers), size=count)
        ordered = layers[by_layer]
        low, high = ordered.searchsorted(layers[rows]), ordered.searchsorted(layers[rows], "right")
        crossed = self.links[rows]
        crossed[:, self.ends[1]] = self.links[by_layer[rng.integers(low, high)], self.ends[1]]
        parts = [rng.integers(self.data.shape, size=(count, self.data.ndim)), crossed]
        for step in self.steps:
            parts.append(self.links[rng.integers(len(layers), size=count)])
            parts[-1][:, self.ends] = np.column_stack(self.graph.walk(count, step, rng))  # type: ignore[union-attr]
        return np.concatenate(parts)

    def chances(self, cells: Cells) -> Floats:
        """The sum over the parts."""
        layer = self._share(cells, self.others)
        first, second = (self._share(cells, [*self.others, end]) for end in self.ends)
        chances = 1 / self.data.volume + first * second / np.maximum(layer, 1e-300)
        if self.graph is not None and self.steps:
            paths = self.graph.paths(cells, three_steps=False)
            chances += (
                layer * (paths[:, network.LINKED] + paths[:, network.RESOURCES]) / len(self.graph.neighbours)
            )
        return chances

    def _share(self, cells: Cells, axes: list[int]) -> Floats:
        """Of the links that agree with each cell on these axes."""
        keys, counts = np.unique(self._keys(self.links, axes), return_counts=True)
        return np.append(counts, 0)[find_keys(keys, self._keys(cells, axes))] / len(self.links)

    def _keys(self, cells: Cells, axes: list[int]) -> Ints:
        return keys_of(self.data.shape, cells, axes)
