"""Exact draws of the entities' coordinates on one axis, given the blocks and their parameters.

An entity's log-likelihood is constant between walls. Each block adds a constant over its stretch of the
axis, so the whole profile is the running sum of an array of `steps`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.models.blocks.boxes import summed_area
from arrayon.models.blocks.boxes.counter import Counter, Frame, volume
from arrayon.models.blocks.boxes.cover import Cover, cross, make_cover
from arrayon.models.blocks.tally import CellStatistics

_NEGLIGIBLE = -40.0


class Blocks(NamedTuple):
    corners: Floats
    boxes: Ints
    natural: Floats


class Incidence(NamedTuple):
    """the cells' rows that involve entity `e` are `rows[first[e] : first[e + 1]]`."""

    first: Ints
    rows: Ints


def incidence(cells: Cells, axes: tuple[int, ...], size: int) -> Incidence:
    entities, rows = cells[:, axes[0]], np.arange(len(cells))
    if len(axes) == 2:
        pairs = np.flatnonzero(cells[:, axes[1]] != entities)
        entities, rows = np.append(entities, cells[pairs, axes[1]]), np.append(rows, pairs)
    first = np.append(0, np.bincount(entities, minlength=size).cumsum())
    return Incidence(first, rows[entities.argsort(kind="stable")])


def redraw_from_table(
    counter: Counter, blocks: Blocks, axis: int, ranks: Ints, coordinates: Floats, rng: Rng
) -> None:
    """For an axis that is not tied and along which the table runs: every entity's steps at once."""
    ends = blocks.corners[:, :, axis]
    walls = np.unique(ends)
    spans, size = walls.searchsorted(ends), counter.frame.sizes[axis]
    running = np.zeros((len(walls) + 1, size + 1))
    common, steps = np.zeros((2, len(walls)))
    _add_background(counter.frame, blocks, spans, axis, common)
    _add_beams(counter.frame, counter.sums, blocks, spans, axis, running)
    entities = slice(counter.frame.offset[axis], counter.frame.offset[axis] + size)
    _redraw_all(running, common, steps, walls, ranks[entities], coordinates[entities], rng)


def redraw_from_cells(
    frame: Frame,
    listed: CellStatistics,
    links: Incidence,
    blocks: Blocks,
    axis: int,
    coordinates: Floats,
    rng: Rng,
) -> None:
    """One entity after another, from its listed cells. Tied entities need this: one's move tells on all."""
    cover = make_cover(frame, blocks.corners, coordinates)
    common, steps = np.zeros((2, cover.first[axis + 1] - cover.first[axis]))
    found = np.empty(len(blocks.boxes), np.int64)
    if axis in frame.tied:
        _redraw_tied(frame, listed, links, cover, blocks, common, steps, found, coordinates, rng)
    else:
        _add_background(frame, blocks, cover.spans[:, :, axis].astype(np.int64), axis, common)
        _redraw_untied(
            frame, listed, links, cover, blocks.natural, axis, common, steps, found, coordinates, rng
        )


@kernel
def _add_background(frame: Frame, blocks: Blocks, spans: Ints, axis: int, common: Floats) -> None:
    for block in range(len(spans)):
        zeros = frame.background * volume(frame, blocks.boxes[block], axis)
        _add_step(common, spans[block, 0], spans[block, 1], zeros * blocks.natural[block, 0])


@kernel
def _add_beams(frame: Frame, table: Floats, blocks: Blocks, spans: Ints, axis: int, running: Floats) -> None:
    beam = running[-1]
    for block in range(len(spans)):
        if volume(frame, blocks.boxes[block], axis) == 0:
            continue
        for k in range(len(table)):
            summed_area.add_beam(frame, table[k], blocks.boxes[block], axis, blocks.natural[block, k], beam)
        start, stop = running[spans[block, 0]], running[spans[block, 1]]
        for rank in range(len(beam)):
            start[rank] += beam[rank]
            stop[rank] -= beam[rank]
            beam[rank] = 0.0


@kernel
def _redraw_all(
    running: Floats, common: Floats, steps: Floats, walls: Floats, ranks: Ints, coordinates: Floats, rng: Rng
) -> None:
    for entity in range(len(ranks)):
        for interval in range(len(steps)):
            steps[interval] = running[interval, ranks[entity] + 1] - running[interval, ranks[entity]]
        coordinates[entity] = _draw_place(steps, common, walls, rng)[1]


@kernel
def _redraw_untied(
    frame: Frame,
    listed: CellStatistics,
    links: Incidence,
    cover: Cover,
    natural: Floats,
    axis: int,
    common: Floats,
    steps: Floats,
    found: Ints,
    coordinates: Floats,
    rng: Rng,
) -> None:
    j, k = min((axis + 1) % 3, (axis + 2) % 3), max((axis + 1) % 3, (axis + 2) % 3)
    for entity in range(frame.sizes[axis]):
        for link in range(links.first[entity], links.first[entity + 1]):
            row = links.rows[link]
            at_j = cover.intervals[frame.offset[j] + listed.cells[row, j]]
            at_k = cover.intervals[frame.offset[k] + listed.cells[row, k]]
            if frame.tied[0] >= 0:
                at_j, at_k = min(at_j, at_k), max(at_j, at_k)
            for hit in range(cross(cover, cover.first[j] + at_j, cover.first[k] + at_k, found)):
                span = cover.spans[found[hit]]
                _add_step(steps, span[0, axis], span[1, axis], _dot(natural[found[hit]], listed.entries[row]))
        walls = cover.walls[cover.first[axis] :]
        coordinates[frame.offset[axis] + entity] = _draw_place(steps, common, walls, rng)[1]


@kernel
def _redraw_tied(
    frame: Frame,
    listed: CellStatistics,
    links: Incidence,
    cover: Cover,
    blocks: Blocks,
    common: Floats,
    steps: Floats,
    found: Ints,
    coordinates: Floats,
    rng: Rng,
) -> None:
    a, b = frame.tied[0], frame.tied[1]
    for entity in range(frame.sizes[a]):
        _add_partner(frame, cover, blocks, cover.intervals[frame.offset[a] + entity], 1.0, common, found)
    for block in range(len(cover.spans)):
        start, stop = _diagonal_span(frame, cover.spans[block])
        _add_step(common, start, stop, _zeros_weight(frame, blocks, block))
    for entity in range(frame.sizes[a]):
        _add_partner(frame, cover, blocks, cover.intervals[frame.offset[a] + entity], -1.0, common, found)
        for link in range(links.first[entity], links.first[entity + 1]):
            _add_pair(frame, listed, cover, blocks.natural, links.rows[link], entity, steps, found)
        interval, at = _draw_place(steps, common, cover.walls[cover.first[a] :], rng)
        for offset in (frame.offset[a], frame.offset[b]):
            cover.intervals[offset + entity], coordinates[offset + entity] = interval, at
        _add_partner(frame, cover, blocks, interval, 1.0, common, found)


@kernel
def _add_partner(
    frame: Frame, cover: Cover, blocks: Blocks, at: Any, sign: float, common: Floats, found: Ints
) -> None:
    """Add or take away the background of pairs with one entity in interval `at`, over all layers."""
    for side in range(2 if frame.background else 0):
        line = cover.first[frame.tied[1 - side]] + at
        for hit in range(cross(cover, line, line, found)):
            start, stop = _pair_span(frame, cover.spans[found[hit]], side, at)
            _add_step(common, start, stop, sign * _zeros_weight(frame, blocks, found[hit]))


@kernel
def _add_pair(
    frame: Frame,
    listed: CellStatistics,
    cover: Cover,
    natural: Floats,
    row: int,
    entity: int,
    steps: Floats,
    found: Ints,
) -> None:
    a, b = frame.tied[0], frame.tied[1]
    third, partner = 3 - a - b, listed.cells[row, a] + listed.cells[row, b] - entity
    layer = cover.first[third] + cover.intervals[frame.offset[third] + listed.cells[row, third]]
    if partner == entity:
        for hit in range(cross(cover, layer, layer, found)):
            start, stop = _diagonal_span(frame, cover.spans[found[hit]])
            _add_step(steps, start, stop, _dot(natural[found[hit]], listed.entries[row]))
        return
    at = cover.intervals[frame.offset[a] + partner]
    for side in range(2):
        for hit in range(cross(cover, cover.first[frame.tied[1 - side]] + at, layer, found)):
            start, stop = _pair_span(frame, cover.spans[found[hit]], side, at)
            _add_step(steps, start, stop, _dot(natural[found[hit]], listed.entries[row]))


@kernel
def _pair_span(frame: Frame, span: Ints, side: int, at: Any) -> tuple[Any, Any]:
    """Where in a block an entity can be, as the lower (`side` 0) or upper of a pair with interval `at`."""
    start, stop = span[0, frame.tied[side]], span[1, frame.tied[side]]
    return (start, min(stop, at + 1)) if side == 0 else (max(start, at + 1), stop)


@kernel
def _diagonal_span(frame: Frame, span: Ints) -> tuple[Any, Any]:
    a, b = frame.tied[0], frame.tied[1]
    return max(span[0, a], span[0, b]), min(span[1, a], span[1, b])


@kernel
def _zeros_weight(frame: Frame, blocks: Blocks, block: int) -> float:
    third = 3 - frame.tied[0] - frame.tied[1]
    layers = blocks.boxes[block, 1, third] - blocks.boxes[block, 0, third]
    return frame.background * layers * blocks.natural[block, 0]


@kernel
def _add_step(steps: Floats, start: Any, stop: Any, height: float) -> None:
    if start < stop:
        steps[start] += height
        steps[stop] -= height


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@kernel
def _draw_place(steps: Floats, common: Floats, walls: Floats, rng: Rng) -> tuple[int, float]:
    """Draw an interval and a coordinate in it, and clear `steps` for the next entity."""
    last = len(steps) - 2
    level, highest = 0.0, -np.inf
    for interval in range(last + 1):
        level += steps[interval] + common[interval]
        steps[interval], highest = level, max(highest, level)
    total = 0.0
    for interval in range(last + 1):
        if steps[interval] - highest > _NEGLIGIBLE:
            total += math.exp(steps[interval] - highest) * (walls[interval + 1] - walls[interval])
        steps[interval] = total
    pick, chosen = rng.random() * total, 0
    for interval in range(last + 2):
        chosen += interval < last and steps[interval] <= pick
        steps[interval] = 0.0
    at = walls[chosen] + rng.random() * (walls[chosen + 1] - walls[chosen])
    return chosen, at if at < walls[chosen + 1] else walls[chosen]
