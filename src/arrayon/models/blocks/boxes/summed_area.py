"""Box sums in eight look-ups, from a table as large as the array. It has a row for each statistic."""

from typing import Any

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.models.blocks.boxes.ranks import place_cell


@kernel
def build(frame: Any, table: Floats, cells: Cells, entries: Floats, ranks: Ints, last_axis: int) -> None:
    outer, middle, stride = (last_axis + 1) % 3, (last_axis + 2) % 3, frame.stride
    stride[last_axis] = 1
    stride[middle] = frame.sizes[last_axis] + 1
    stride[outer] = stride[middle] * (frame.sizes[middle] + 1)
    for k in range(len(table)):
        sums = table[k]
        for place in range(len(sums)):
            sums[place] = 0.0
    for row in range(len(cells)):
        x, y, z = place_cell(frame, cells, row, ranks)
        place = (x + 1) * stride[0] + (y + 1) * stride[1] + (z + 1) * stride[2]
        for k in range(len(table)):
            if entries[row, k] != 0:
                table[k, place] += entries[row, k]
    for k in range(len(table)):
        for plane in range(stride[outer], len(table[k]), stride[outer]):
            _accumulate_plane(table[k, plane - stride[outer] : plane + stride[outer]], stride[middle])


@kernel
def query(frame: Any, table: Floats, statistics: Floats) -> None:
    box, stride = frame.box, frame.stride
    x0, y0, z0 = box[0, 0] * stride[0], box[0, 1] * stride[1], box[0, 2] * stride[2]
    x1, y1, z1 = box[1, 0] * stride[0], box[1, 1] * stride[1], box[1, 2] * stride[2]
    for k in range(len(table)):
        t = table[k]
        front = (t[x1 + y1 + z1] - t[x1 + y1 + z0]) - (t[x1 + y0 + z1] - t[x1 + y0 + z0])
        back = (t[x0 + y1 + z1] - t[x0 + y1 + z0]) - (t[x0 + y0 + z1] - t[x0 + y0 + z0])
        statistics[k] = front - back


@kernel
def add_beam(frame: Any, sums: Floats, box: Ints, axis: int, weight: float, total: Floats) -> None:
    """Add `weight` times the running sums along the table's last axis, over the box's other two sides."""
    j, k, length = (axis + 1) % 3, (axis + 2) % 3, len(total)
    j0, j1 = box[0, j] * frame.stride[j], box[1, j] * frame.stride[j]
    k0, k1 = box[0, k] * frame.stride[k], box[1, k] * frame.stride[k]
    both, first, second, neither = sums[j1 + k1 :], sums[j1 + k0 :], sums[j0 + k1 :], sums[j0 + k0 :]
    for place in range(length):
        total[place] += weight * ((both[place] - first[place]) - (second[place] - neither[place]))


@kernel
def _accumulate_plane(planes: Floats, row_length: int) -> None:
    """Turn the second of two planes into running sums; the first already is."""
    size = len(planes) // 2
    before, plane = planes[:size], planes[size:]
    for start in range(row_length, size, row_length):
        above, row = plane[start - row_length : start], plane[start : start + row_length]
        running = 0.0
        for place in range(row_length):
            running += row[place]
            row[place] = running + above[place]
    for place in range(size):
        plane[place] += before[place]
