"""A few likely missing links for every entity, at a cost that follows the listed cells."""

import numpy as np

from arrayon.answers.selection import Region
from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit

MOST_TRIED = 300_000
MOST_ENTITIES = 20_000
"""Of each axis: the busiest."""
_PROPOSED = 8
"""For each cell that is tried."""


def links_for_each(fit: Fit, k: int) -> tuple[Cells, Floats]:
    """Cells, strongest first, among which each entity has its best `k` of those that were tried."""
    data = fit.data
    every = data.volume <= MOST_TRIED
    cells = np.concatenate(list(Region.of(data).chunks())) if every else _near(data, np.random.default_rng(0))
    cells = cells[~data.are_links(cells) & ~data.are_loops(cells)]
    strengths = fit.strengths(cells)
    order = np.argsort(-strengths, kind="stable")
    kept = order[_among_first(data, cells[order], k)]
    return cells[kept], strengths[kept]


def _near(data: RelationalArray, rng: Rng) -> Cells:
    """Each entity's own links, with the other end moved a little; those that come up most often."""
    links, parts = data.both_ways(data.links), []
    if not len(links):
        return data.cells[:0]
    graph, sizes = Network(data) if Network.exists(data) else None, np.minimum(data.shape, MOST_ENTITIES)
    for axis, other in (data.link_ends, data.link_ends[::-1]):
        counts, order = np.bincount(links[:, axis]), np.argsort(links[:, axis], kind="stable")
        owners = rng.choice(
            np.argsort(-counts)[: min(np.count_nonzero(counts), MOST_ENTITIES)], _PROPOSED * MOST_TRIED // 2
        )
        cells = links[order[counts.cumsum()[owners] - 1 - rng.integers(counts[owners])]]
        if graph is not None:
            cells = graph.wander(cells, 1 if data.shared else 2, rng, side=int(other > axis))
        popular = links[rng.integers(len(links), size=len(cells) // (4 if graph else 1)), other]
        cells[: len(popular), other] = popular
        parts.append(cells)
    cells, rows = data.distinct(np.concatenate(parts))
    cells = cells[np.argsort(rng.random(len(cells)) - np.bincount(rows))]
    cells = cells[~data.are_links(cells)]
    return cells[
        _among_first(data, cells, max(2, MOST_TRIED // int(sum(sizes[axes[0]] for axes in data.axes_by_set))))
    ]


def _among_first(data: RelationalArray, cells: Cells, k: int) -> Ints:
    """The rows that are among the first `k` of one of their entities."""
    kept = np.zeros(len(cells), bool)
    for axes in data.axes_by_set:
        entities = cells[:, axes].ravel()
        order = np.argsort(entities, kind="stable")
        kept[
            order[np.arange(len(order)) - entities[order].searchsorted(entities[order]) < k] // len(axes)
        ] = True
    return np.flatnonzero(kept)
