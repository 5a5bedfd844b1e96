"""The graph of who is linked to whom in any layer, and the short paths between two entities in it."""

from typing import Any

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.data.relational import RelationalArray

LINKED, SHARED_NEIGHBOURS, RESOURCES, THREE_STEPS, FIRST_DEGREE, SECOND_DEGREE = range(6)
_WAYS, _WEIGHT = 1, 2
_MOST_ONWARD = 3000
"""Paths of three steps avoid nodes with more links: those weigh little, and cost their degree squared."""
_MOST_SEARCHED = 20_000


class Network:
    """Direction and self-loops are dropped. The two axes of a two-mode matrix are two sides of one graph."""

    def __init__(self, data: RelationalArray) -> None:
        self.axes = data.shared or (0, 1)
        self.shift = 0 if data.shared else data.shape[0]
        first, second = self.ends(data.links)
        first, second = first[first != second], second[first != second]
        size = self.shift + data.shape[self.axes[1]]
        links = np.ones(2 * len(first), bool), (np.append(first, second), np.append(second, first))
        adjacency = sparse.csr_array(links, shape=(size, size))
        self.first, self.neighbours = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)

    @staticmethod
    def exists(data: RelationalArray) -> bool:
        return data.shared is not None or data.ndim == 2

    def ends(self, cells: Cells) -> tuple[Ints, Ints]:
        return cells[:, self.axes[0]].astype(np.int32), (cells[:, self.axes[1]] + self.shift).astype(np.int32)

    def paths(self, cells: Cells, three_steps: bool = True) -> Floats:
        """A row a cell. All but `LINKED` are as they would be without the link between its two entities."""
        first, second = self.ends(cells)
        # What is near the busier end is noted once for all its cells; the other end is visited for each.
        degrees = np.diff(self.first)
        turned = degrees[first] < degrees[second]
        source, target = np.where(turned, second, first), np.where(turned, first, second)
        found, reach = np.zeros((len(cells), 6)), np.zeros((len(degrees), 3))
        order, onward = source.argsort(kind="stable"), _MOST_ONWARD * three_steps
        _count_paths(self.first, self.neighbours, source, target, order, onward, reach, found)
        found[:, FIRST_DEGREE], found[:, SECOND_DEGREE] = degrees[[first, second]] - found[:, LINKED]
        return found

    def around(self, node: int) -> Ints:
        return self.neighbours[self.first[node] : self.first[node + 1]]

    def shortest_path(self, start: int, stop: int) -> list[int]:
        """Other than their own link, and through quiet nodes if it can. Empty if none is near."""
        trails, frontiers = [{start: [start]}, {stop: [stop]}], [[start], [stop]]
        while start != stop and all(frontiers) and len(trails[0]) + len(trails[1]) < _MOST_SEARCHED:
            side = int(len(trails[1]) < len(trails[0]))
            seen, reached = trails[side], []
            for node in sorted(frontiers[side], key=lambda own: len(self.around(own))):
                for onward in self.around(node).tolist():
                    if onward not in seen and {node, onward} != {start, stop}:
                        seen[onward] = [*seen[node], onward]
                        reached.append(onward)
            if met := [node for node in reached if node in trails[1 - side]]:
                middle = min(met, key=lambda own: (len(trails[1 - side][own]), len(self.around(own))))
                return trails[0][middle] + trails[1][middle][-2::-1]
            frontiers[side] = reached
        return []

    def walk(self, count: int, steps: int, rng: Rng) -> tuple[Ints, Ints]:
        """The ends of random walks whose first step is a uniformly random link."""
        link = rng.integers(len(self.neighbours), size=count)
        start, end = self.first.searchsorted(link, "right") - 1, self.neighbours[link]
        return start, self._onward(end, steps - 1, rng)

    def wander(self, cells: Cells, steps: int, rng: Rng, side: int | None = None) -> Cells:
        """The cells, each with one of its two ends moved along random links: by default, either."""
        ends = np.column_stack(self.ends(cells))
        sides = rng.integers(2, size=len(cells)) if side is None else np.full(len(cells), side)
        linked = np.flatnonzero(np.diff(self.first)[ends[np.arange(len(cells)), sides]] > 0)
        moved = linked, sides[linked]
        ends[moved] = self._onward(ends[moved], steps, rng)
        cells[:, self.axes] = ends - [0, self.shift]
        return cells

    def _onward(self, nodes: Ints, steps: int, rng: Rng) -> Ints:
        for _ in range(steps):
            nodes = self.neighbours[rng.integers(self.first[nodes], self.first[nodes + 1])]
        return nodes


@kernel
def _count_paths(
    first: Ints,
    neighbours: Ints,
    sources: Ints,
    targets: Ints,
    order: Ints,
    most: int,
    reach: Floats,
    found: Floats,
) -> None:
    current: Any = -1
    for row in order:
        source, target = np.int64(sources[row]), targets[row]
        if source != current:
            if current >= 0:
                _spread(first, neighbours, current, 0.0, most, reach)
            _spread(first, neighbours, source, 1.0, most, reach)
            current = source
        found[row, LINKED], degree = reach[target, LINKED], first[target + 1] - first[target]
        by_target = found[row, LINKED] * (degree <= _MOST_ONWARD)
        for last in neighbours[first[target] : first[target + 1]]:
            own = first[last + 1] - first[last]
            found[row, SHARED_NEIGHBOURS] += reach[last, LINKED]
            found[row, RESOURCES] += reach[last, LINKED] / own
            if last != source and own <= _MOST_ONWARD and reach[last, _WAYS] > by_target:
                found[row, THREE_STEPS] += (reach[last, _WEIGHT] - by_target / np.sqrt(degree)) / np.sqrt(own)


@kernel
def _spread(first: Ints, neighbours: Ints, source: Any, on: float, most: int, reach: Floats) -> None:
    """Note what lies one and two steps from a source, or with `on` 0 wipe it out again."""
    for middle in neighbours[first[source] : first[source + 1]]:
        reach[middle, LINKED], onward = on, neighbours[first[middle] : first[middle + 1]]
        if len(onward) <= most:
            weight = 1 / np.sqrt(len(onward))
            for far in onward:
                reach[far, _WAYS] = on * (reach[far, _WAYS] + 1)
                reach[far, _WEIGHT] = on * (reach[far, _WEIGHT] + weight)
