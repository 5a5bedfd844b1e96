"""Random walks between a cell's two entities, and each one's surroundings, as if they had no link.

Steps are weighted by one over the root of both degrees, so two walks that meet in the middle multiply to
one whole walk. Each keeps only its heaviest nodes, which makes a cell's cost the same in any graph.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from arrayon.arrays import Floats, Ints
from arrayon.compiled import kernel
from arrayon.data.keys import find_keys
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.paths import path_between
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, has_pattern, log_above

_FRONTIER = 160
"""Nodes that a walk keeps at each step."""
_MOST_KEPT = 40_000_000
"""Of all the walks that are held at once: 320 MB."""
_SPARSE_DEGREE = 7
"""Where nodes have fewer neighbours, a link often spans more than eight steps."""
_FLOOR = 1e-6
_NONE = -1
_BINS = 1024
"""Weights are ranked by their exponent and two more bits."""


class _Graph(NamedTuple):
    first: Ints
    neighbours: Ints
    """Each node's with the lowest degree first, since those weigh most."""
    scales: Floats
    """One over the root of the degree."""


class _Walks(NamedTuple):
    """By walk, step and place in the frontier."""

    sizes: Ints
    nodes: Ints
    weights: Floats


class Walks(Source):
    title, marker = "walks", "near walk"
    half: ClassVar[int] = 4
    """Steps from each end."""
    lengths: ClassVar[tuple[tuple[int, ...], ...]] = ((2,), (3,), (4,), (5,), (6,), (7, 8))
    """The walks of each feature."""

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.network, self.undirected = data, Network(data), data.undirected
        first, neighbours = self.network.first, self.network.neighbours
        self.degrees = np.diff(first)
        owners = np.repeat(np.arange(len(self.degrees)), self.degrees)
        self.pairs = owners * len(self.degrees) + neighbours
        by_degree = np.argsort(owners * len(self.degrees) + self.degrees[neighbours], kind="stable")
        self.graph = _Graph(first, neighbours[by_degree], self.degrees.clip(1).astype(np.float32) ** -0.5)

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return Network.exists(data) and has_pattern(data) and not LongWalks.suits(data)

    def features(self, query: Query) -> Features:
        ends = np.array(self.network.ends(query.cells))
        if self.undirected:
            ends = np.where(self.degrees[ends[0]] < self.degrees[ends[1]], ends[::-1], ends)
        meetings, around = self._measure(ends)
        returns = around[:, :, 4:]
        for lengths in self.lengths:
            walk = sum(meetings[length - 2] for length in lengths)
            yield f"{self.marker} of {lengths[-1]}", log_above(walk, _FLOOR)
            if lengths[-1] % 4 == 0 or lengths == (2,):
                norms = returns[:, :, lengths[-1] // 2 - 1].prod(axis=0) ** 0.5
                yield f"likeness after {lengths[-1]} steps", walk / (norms + _FLOOR)
        yield (
            "first step that arrives",
            np.log(np.where(meetings.any(axis=0), (meetings > 0).argmax(axis=0), 30) + 2),
        )
        for name, own in zip(("first", "second"), around, strict=True):
            degree, mean, greatest, triangles = own[:, :4].T
            yield f"degree of the {name} end", log_above(degree, 0.5)
            yield f"mean degree beside the {name} end", log_above(mean, 0.5)
            yield f"greatest degree beside the {name} end", log_above(greatest, 0.5)
            yield f"triangles at the {name} end", log_above(triangles, 1e-3)
            for step in (1, 2, self.half):
                yield f"return to the {name} end in {2 * step}", log_above(own[:, 3 + step], 1e-4)

    def reason(self, cell: Ints) -> str:
        return path_between(self.data, self.network, cell)

    def linked(self, ends: Ints) -> Any:
        return find_keys(self.pairs, ends[0].astype(np.int64) * len(self.degrees) + ends[1]) < len(self.pairs)

    def neighbourhoods(self) -> sparse.csr_array:
        """A row a node: the weights of its walks of one and two steps."""
        count = len(self.degrees)
        walks = self._walk(np.arange(count), np.full(count, _NONE), 2)[0]
        kept = np.arange(_FRONTIER) < walks.sizes[..., None]
        first = np.append(0, walks.sizes.sum(axis=1).cumsum())
        return sparse.csr_array((walks.weights[kept], walks.nodes[kept], first), shape=(count, count))

    def _measure(self, ends: Ints) -> tuple[Floats, Floats]:
        """The walks by length and cell, and the surroundings by end, cell and figure."""
        size = len(self.degrees) + 1
        keys = ends.astype(np.int64) * size + np.where(self.linked(ends), ends[::-1], _NONE) + 1
        distinct, rows = np.unique(keys, return_inverse=True)
        if len(distinct) * self.half * _FRONTIER > _MOST_KEPT:
            first, second = map(self._measure, np.array_split(ends, 2, axis=1))
            return np.hstack([first[0], second[0]]), np.hstack([first[1], second[1]])
        walks, around = self._walk(distinct // size, distinct % size - 1, self.half)
        meetings = np.zeros((ends.shape[1], 2 * self.half - 1), np.float32)
        marks = np.zeros((len(self.degrees), self.half), np.float32)
        _meet(walks, rows[0], rows[1], np.argsort(rows[0], kind="stable"), marks, meetings)
        return meetings.T, around[rows]

    def _walk(self, starts: Ints, barred: Ints, steps: int) -> tuple[_Walks, Floats]:
        shape, size = (len(starts), steps, _FRONTIER), len(self.degrees)
        walks = _Walks(np.zeros(shape[:2], np.int32), np.empty(shape, np.int32), np.empty(shape, np.float32))
        around, graph = np.zeros((len(starts), 4 + steps), np.float32), self.graph
        work = np.zeros(size, np.float32), np.empty(size + 1, np.int32), np.empty(_BINS, np.int32)
        _walk_all(graph._replace(scales=graph.scales.copy()), starts, barred, walks, around, *work)
        return walks, around


class LongWalks(Walks):
    marker, half = "far walk", 10
    lengths = (*Walks.lengths, (11, 12), (19, 20))

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.ndim == 2 and has_pattern(data) and 2 * len(data.links) < _SPARSE_DEGREE * max(data.shape)


@kernel
def _walk_all(
    graph: _Graph,
    starts: Ints,
    barred: Ints,
    walks: _Walks,
    around: Floats,
    sums: Floats,
    met: Ints,
    bins: Ints,
) -> None:
    """Each walk never crosses between its start and the node that is barred to it."""
    for walk, start in enumerate(starts):
        other = barred[walk]
        _rescale(graph, start, other, 1)
        for step in range(walks.sizes.shape[1]):
            count = 0
            for place in range(walks.sizes[walk, step - 1] if step else 1):
                node = walks.nodes[walk, step - 1, place] if step else start
                weight = graph.scales[node] * (
                    walks.weights[walk, step - 1, place] if step else np.float32(1)
                )
                closed = other if node == start else start if node == other else _NONE
                for at in range(graph.first[node], min(graph.first[node + 1], graph.first[node] + _FRONTIER)):
                    onward = np.uintp(graph.neighbours[at])
                    if graph.neighbours[at] != closed:
                        met[count] = onward
                        count += sums[onward] == 0
                        sums[onward] += weight
            if step == 1:
                for place in range(walks.sizes[walk, 0]):
                    node = walks.nodes[walk, 0, place]
                    around[walk, 3] += walks.weights[walk, 0, place] * sums[node] * graph.scales[node]
            around[walk, 4 + step] = _keep_heaviest(graph, sums, met[:count], bins, walks, walk, step)
        for node in graph.neighbours[graph.first[start] : graph.first[start + 1]]:
            if node != other:
                degree = graph.first[node + 1] - graph.first[node]
                around[walk, 0] += 1
                around[walk, 1] += (degree - around[walk, 1]) / around[walk, 0]
                around[walk, 2] = degree
        _rescale(graph, start, other, 0)


@kernel
def _rescale(graph: _Graph, start: int, other: int, lost: int) -> None:
    if other != _NONE:
        for node in (start, other):
            graph.scales[node] = max(graph.first[node + 1] - graph.first[node] - lost, 1) ** -0.5


@kernel
def _keep_heaviest(
    graph: _Graph, sums: Floats, met: Ints, bins: Ints, walks: _Walks, walk: int, step: int
) -> float:
    """Move the heaviest sums to the walk's frontier and wipe them all. Returns their sum of squares."""
    least, spare, squares = 0, _FRONTIER, 0.0
    for node in met:
        sums[node] *= graph.scales[node]
        squares += sums[node] ** 2
    if len(met) > _FRONTIER:
        bins.fill(0)
        for node in met:
            bins[_bin(sums[node])] += 1
        least = _bin(np.float32(1))
        while bins[least] < spare:
            spare -= bins[least]
            least -= 1
    size = 0
    for node in met:
        rank = _bin(sums[node])
        if size < _FRONTIER and sums[node] > 1e-20 and (rank > least or (rank == least and spare > 0)):
            walks.nodes[walk, step, size], walks.weights[walk, step, size] = node, sums[node]
            size, spare = size + 1, spare - (rank == least)
        sums[node] = 0
    walks.sizes[walk, step] = size
    return squares


@kernel
def _bin(weight: Any) -> int:
    return int(np.float32(min(weight, np.float32(1))).view(np.int32) >> 21)


@kernel
def _meet(walks: _Walks, sources: Ints, targets: Ints, order: Ints, marks: Floats, meetings: Floats) -> None:
    steps, current = walks.sizes.shape[1], _NONE
    for cell in order:
        if sources[cell] != current:
            if current != _NONE:
                _mark(walks, current, 0, marks)
            current = sources[cell]
            _mark(walks, current, 1, marks)
        for step in range(steps):
            nodes, weights = walks.nodes[targets[cell], step], walks.weights[targets[cell], step]
            even, odd, further = np.float32(0), np.float32(0), min(step + 1, steps - 1)
            for place in range(walks.sizes[targets[cell], step]):
                even += weights[place] * marks[np.uintp(nodes[place]), step]
                odd += weights[place] * marks[np.uintp(nodes[place]), further]
            meetings[cell, 2 * step] = even
            if further > step:
                meetings[cell, 2 * step + 1] = odd


@kernel
def _mark(walks: _Walks, walk: int, on: int, marks: Floats) -> None:
    for step in range(walks.sizes.shape[1]):
        for place in range(walks.sizes[walk, step]):
            marks[walks.nodes[walk, step, place], step] = on * walks.weights[walk, step, place]
