"""Typed paths between a cell's two entities, each scored by how often such a path has this link beside it.

A *type* is a layer and a direction. A rule says that a path of two or three types implies one more.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints
from arrayon.compiled import kernel
from arrayon.data.keys import keys_of
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.layers import count_layers
from arrayon.stacking.evidence.source import (
    Features,
    Pool,
    Query,
    Source,
    fact,
    has_pattern,
    log_above,
    typed_cell,
)

_MOST_RULES = 30_000_000
"""A table of them all takes 120 MB."""
_PATHS_A_LINK, _LEAST_PATHS = 400, 3_000_000
"""How many paths are counted. Where there are more, a share of the entities are their starts."""
_MOST_ONWARD = 100
"""Paths of three steps avoid entities with more links, which lead everywhere."""
_SPARSE_DEGREE = 12
"""With fewer links for each entity, too few cells have a path of two steps."""
_DOUBT = 5.0
"""Added to a rule's support, so that a rule seen once is not sure."""
_BEST, _SUM, _ROOTS, _COUNT = range(4)


class _Graph(NamedTuple):
    """Each entity's links, in both directions, sorted by their other end."""

    first: Ints
    others: Ints
    types: Ints
    backs: Ints
    """Each link's type, seen from its other end."""
    places: Ints
    """Scratch: where an entity first stands among the links of the one in hand, or -1."""


class Rules(Source):
    title, marker = "rules", "rule of two"
    steps: ClassVar[int] = 2

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.ends, self.n_types = data, list(data.shared or ()), _count_types(data)
        links, size = data.links[~data.are_loops(data.links)], data.shape[self.ends[0]]
        owners, others = links[:, self.ends].T.ravel(), links[:, self.ends[::-1]].T.ravel()
        types = [self._types(links, np.full(len(links), turned)) for turned in (False, True)]
        order = np.lexsort([others, owners])
        self.degrees = np.bincount(owners, minlength=size)
        forth, back = (np.concatenate(own)[order].astype(np.int32) for own in (types, types[::-1]))
        self.graph = _Graph(
            np.append(0, self.degrees.cumsum()), others[order], forth, back, np.full(size, -1)
        )
        onward = self.degrees * (self.degrees <= _MOST_ONWARD) if self.steps == 3 else self.degrees
        paths = onward @ onward if self.steps == 2 else onward[owners] @ onward[others]
        stride = 1 + int(paths) // max(_LEAST_PATHS, _PATHS_A_LINK * len(links))
        self.hits = np.zeros((self.n_types**self.steps, self.n_types), np.float32)
        self.support = np.full(len(self.hits), _DOUBT)
        _count(self.graph, np.arange(0, size, stride), self.steps == 3, self.support, self.hits)

    @classmethod
    def suits(cls, data: RelationalArray) -> bool:
        return (
            has_pattern(data)
            and _count_types(data) > 1
            and _count_types(data) ** (cls.steps + 1) <= _MOST_RULES
        )

    def features(self, query: Query) -> Features:
        ends = query.cells[:, self.ends].T
        # The links of the busier end are marked once for all its cells.
        turned = self.degrees[ends[0]] < self.degrees[ends[1]]
        sources, targets = np.where(turned, ends[::-1], ends)
        wanted, found = self._types(query.cells, turned), np.zeros((len(turned), 4), np.float32)
        graph = self.graph._replace(places=self.graph.places.copy())
        order, tables = np.argsort(sources, kind="stable"), (self.support, self.hits)
        _apply(graph, sources, targets, wanted, query.linked, order, self.steps == 3, *tables, found)
        yield f"best {self.marker}", found[:, _BEST]
        yield f"weak {self.marker}", log_above(found[:, _BEST], 1e-3)
        yield f"every {self.marker}", log_above(found[:, _SUM], 1e-3)
        yield f"mean {self.marker}", log_above(found[:, _ROOTS] / (found[:, _COUNT] + 1), 1e-2)

    def reason(self, cell: Ints) -> str:
        (start, stop), graph = cell[self.ends], self.graph
        trails: list[tuple[list[int], list[int]]] = [([start], [])]
        for step in range(self.steps):
            trails = [
                ([*nodes, graph.others[at]], [*kinds, graph.types[at]])
                for nodes, kinds in trails
                for at in self._steps(nodes[-1], stop, last=step == self.steps - 1)
                if graph.others[at] not in nodes
            ]
        if not trails:
            return ""
        rules = np.ravel_multi_index(
            np.transpose([kinds for _, kinds in trails]), (self.n_types,) * self.steps
        )
        hits = self.hits[rules, self._types(cell[None], np.zeros(1, bool))[0]]
        best = int(np.argmax(hits / self.support[rules]))
        (nodes, kinds), times = trails[best], self.support[rules[best]] - _DOUBT
        steps = (
            fact(self.data, typed_cell(self.data, *step))
            for step in zip(nodes, kinds, nodes[1:], strict=False)
        )
        return f"{' and '.join(steps)}: {hits[best]:,.0f} of {times:,.0f} such paths have this link" * bool(
            hits[best]
        )

    def _steps(self, node: int, stop: int, last: bool) -> Ints:
        """The links from a node that may lie on a path to `stop`."""
        links = np.arange(*self.graph.first[node : node + 2])
        others = self.graph.others[links]
        quiet = (self.degrees[others] <= _MOST_ONWARD) | (self.steps == 2)
        return links[others == stop if last else (others != stop) & quiet]

    def _types(self, cells: Ints, turned: np.ndarray) -> Ints:
        others = [axis for axis in range(self.data.ndim) if axis not in self.ends]
        return keys_of(self.data.shape, cells, others) + turned * (self.n_types - count_layers(self.data))


class LongRules(Rules):
    marker, steps = "rule of three", 3

    @classmethod
    def suits(cls, data: RelationalArray) -> bool:
        return super().suits(data) and 2 * len(data.links) < _SPARSE_DEGREE * max(data.shape)


def _count_types(data: RelationalArray) -> int:
    return count_layers(data) * (2 - data.undirected)


@kernel
def _mark(graph: _Graph, entity: int, on: np.bool_) -> None:
    for at in range(graph.first[entity + 1] - 1, graph.first[entity] - 1, -1):
        graph.places[graph.others[at]] = at if on else -1


@kernel
def _is_busy(graph: _Graph, entity: int) -> bool:
    return graph.first[entity + 1] - graph.first[entity] > _MOST_ONWARD


@kernel
def _count(graph: _Graph, starts: Ints, long: bool, support: Floats, hits: Floats) -> None:
    for start in starts:
        _mark(graph, start, np.True_)
        for one in range(graph.first[start], graph.first[start + 1]):
            middle = graph.others[one]
            if not long:
                _count_last(graph, start, middle, -1, graph.types[one], support, hits)
            elif not _is_busy(graph, middle):
                for two in range(graph.first[middle], graph.first[middle + 1]):
                    if graph.others[two] != start and not _is_busy(graph, graph.others[two]):
                        path = graph.types[one] * hits.shape[1] + graph.types[two]
                        _count_last(graph, start, graph.others[two], middle, path, support, hits)
        _mark(graph, start, np.False_)


@kernel
def _count_last(
    graph: _Graph, start: int, last: int, before: int, path: int, support: Floats, hits: Floats
) -> None:
    for step in range(graph.first[last], graph.first[last + 1]):
        end, whole = graph.others[step], path * hits.shape[1] + graph.types[step]
        if end != start and end != before:
            support[whole] += 1
            at = graph.places[end]
            while 0 <= at < graph.first[start + 1] and graph.others[at] == end:
                hits[whole, graph.types[at]] += 1
                at += 1


@kernel
def _apply(
    graph: _Graph,
    sources: Ints,
    targets: Ints,
    wanted: Ints,
    linked: np.ndarray,
    order: Ints,
    long: bool,
    support: Floats,
    hits: Floats,
    found: Floats,
) -> None:
    current, n_types = -1, hits.shape[1]
    for cell in order:
        source, target = sources[cell], targets[cell]
        if source != current:
            if current >= 0:
                _mark(graph, current, np.False_)
            _mark(graph, source, np.True_)
            current = source
        for one in range(graph.first[target], graph.first[target + 1] * (source != target)):
            last = graph.others[one]
            if long and (last == source or _is_busy(graph, last)):
                continue
            for two in range(graph.first[last], graph.first[last + 1]) if long else range(one, one + 1):
                middle = graph.others[two]
                at = graph.places[middle]
                if at < 0 or (long and (middle == target or _is_busy(graph, middle))):
                    continue
                rest, width = graph.backs[two], n_types
                if long:
                    rest, width = rest * n_types + graph.backs[one], n_types * n_types
                while at < graph.first[source + 1] and graph.others[at] == middle:
                    path = graph.types[at] * width + rest
                    confidence = np.float32(max(hits[path, wanted[cell]] - linked[cell], 0) / support[path])
                    found[cell, _BEST] = max(found[cell, _BEST], confidence)
                    found[cell, _SUM] += confidence
                    found[cell, _ROOTS] += np.sqrt(confidence)
                    found[cell, _COUNT] += 1
                    at += 1
