"""Where a cell sits once the entities are sorted by coordinate."""

from typing import Any

from arrayon.arrays import Cells, Ints
from arrayon.compiled import kernel


@kernel
def place_cell(frame: Any, cells: Cells, row: int, ranks: Ints) -> tuple[int, int, int]:
    """A cell's ranks. An undirected pair puts its lower rank first, whatever the entities' labels."""
    x = ranks[frame.offset[0] + cells[row, 0]]
    y = ranks[frame.offset[1] + cells[row, 1]]
    z = ranks[frame.offset[2] + cells[row, 2]]
    if frame.tied[0] == 0 and frame.tied[1] == 1:
        return min(x, y), max(x, y), z
    if frame.tied[0] == 0:
        return min(x, z), y, max(x, z)
    if frame.tied[0] == 1:
        return x, min(y, z), max(y, z)
    return x, y, z
