"""Box sums from the listed cells alone, for arrays too large for a table.

Nodes are stored depth first, each with its bounds and the node that follows its subtree, so a query needs
no stack. `sums` has a row for each node, then one for each point.
"""

from typing import Any

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.models.blocks.boxes.ranks import place_cell

LOW, HIGH, FIRST, STOP, NEXT = 0, 3, 6, 7, 8
NODE_COLUMNS = 9
_ROW = 3
_LEAF_POINTS = 24


def capacity(listed: int) -> int:
    """Enough nodes: every split is at the median, so no leaf is under half full."""
    return 4 * listed // _LEAF_POINTS + 4


@kernel
def build(
    frame: Any, sums: Floats, nodes: Ints, points: Ints, cells: Cells, entries: Floats, ranks: Ints
) -> None:
    for row in range(len(cells)):
        points[row, 0], points[row, 1], points[row, 2] = place_cell(frame, cells, row, ranks)
        points[row, _ROW] = row
    nodes[0, FIRST], nodes[0, STOP], nodes[0, NEXT] = 0, len(points), _count_nodes(len(points))
    for index in range(nodes[0, NEXT]):
        _split(frame, nodes, points, index)
    for point in range(len(points)):
        for k in range(sums.shape[1]):
            sums[len(nodes) + point, k] = entries[points[point, _ROW], k]
    for index in range(nodes[0, NEXT] - 1, -1, -1):
        for k in range(sums.shape[1]):
            if nodes[index, NEXT] > index + 1:
                sums[index, k] = sums[index + 1, k] + sums[nodes[index + 1, NEXT], k]
            else:
                sums[index, k] = 0.0
                for point in range(nodes[index, FIRST], nodes[index, STOP]):
                    sums[index, k] += sums[len(nodes) + point, k]


@kernel
def query(frame: Any, sums: Floats, nodes: Ints, points: Ints, statistics: Floats) -> None:
    box = frame.box
    for k in range(len(statistics)):
        statistics[k] = 0.0
    index = 0
    while index < nodes[0, NEXT]:
        apart, inside = False, True
        for axis in range(3):
            low, high = nodes[index, LOW + axis], nodes[index, HIGH + axis]
            apart |= (high < box[0, axis]) | (low >= box[1, axis])
            inside &= (low >= box[0, axis]) & (high < box[1, axis])
        if apart:
            index = nodes[index, NEXT]
        elif inside:
            _add_row(sums, index, statistics)
            index = nodes[index, NEXT]
        else:
            if nodes[index, NEXT] == index + 1:
                for point in range(nodes[index, FIRST], nodes[index, STOP]):
                    if _holds(box, points[point]):
                        _add_row(sums, len(nodes) + point, statistics)
            index += 1


@kernel
def _holds(box: Ints, point: Ints) -> bool:
    held = True
    for axis in range(3):
        held &= (box[0, axis] <= point[axis]) & (point[axis] < box[1, axis])
    return held


@kernel
def _add_row(sums: Floats, row: int, statistics: Floats) -> None:
    for k in range(len(statistics)):
        statistics[k] += sums[row, k]


@kernel
def _count_nodes(n_points: Any) -> int:
    """The nodes of a subtree. At each depth they hold `size` or `size + 1` points."""
    total, size, smaller, larger = 0, n_points, 1, 0
    while smaller + larger > 0:
        total += smaller + larger
        smaller, larger = smaller * (size > _LEAF_POINTS), larger * (size + 1 > _LEAF_POINTS)
        if size % 2 == 0:
            smaller = 2 * smaller + larger
        else:
            larger = 2 * larger + smaller
        size //= 2
    return total


@kernel
def _split(frame: Any, nodes: Ints, points: Ints, index: int) -> None:
    """Bound a node's points, and halve them along the axis on which they spread most."""
    first, stop = np.int64(nodes[index, FIRST]), np.int64(nodes[index, STOP])
    widest, spread = 0, -1.0
    for axis in range(3):
        low, high = frame.sizes[axis], -1
        for point in range(first, stop):
            low, high = min(low, points[point, axis]), max(high, points[point, axis])
        nodes[index, LOW + axis], nodes[index, HIGH + axis] = low, high
        if (high - low) / frame.sizes[axis] > spread:
            widest, spread = axis, (high - low) / frame.sizes[axis]
    if stop - first > _LEAF_POINTS:
        middle = first + (stop - first) // 2
        _select(points, first, stop - 1, middle, widest)
        second = index + 1 + _count_nodes(middle - first)
        nodes[index + 1, FIRST], nodes[index + 1, STOP], nodes[index + 1, NEXT] = first, middle, second
        nodes[second, FIRST], nodes[second, STOP], nodes[second, NEXT] = middle, stop, nodes[index, NEXT]


@kernel
def _select(points: Ints, left: Any, right: Any, wanted: Any, axis: int) -> None:
    """Hoare's selection: no point before `wanted` lies beyond any point from it on."""
    while left < right:
        pivot, i, j = points[wanted, axis], left, right
        while i <= j:
            while points[i, axis] < pivot:
                i += 1
            while points[j, axis] > pivot:
                j -= 1
            if i <= j:
                for column in range(4):
                    points[i, column], points[j, column] = points[j, column], points[i, column]
                i, j = i + 1, j - 1
        left, right = i if j < wanted else left, j if wanted < i else right
