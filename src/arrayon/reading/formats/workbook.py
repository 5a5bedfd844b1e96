"""Excel workbooks."""

import io
from typing import Any

import numpy as np

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import open_archive, parsing
from arrayon.reading.labels import as_text
from arrayon.reading.listing import check_size
from arrayon.reading.options import Options, numbered_names, pick, spelled
from arrayon.reading.tables.grid import Grid


def sheet_grid(data: bytes, options: Options) -> Grid:
    """The cells of one sheet. A formula gives the value that Excel last stored for it."""
    import openpyxl

    with parsing("Excel"), open_archive(data):
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        cells = _filled_cells(_choose(workbook.worksheets, options))
    if not cells:
        raise ArrayonError("The sheet is empty.")
    places = np.array(list(cells))
    corner = places.min(axis=0)
    height, width = places.max(axis=0) - corner + 1
    check_size(height * width)
    codes = np.zeros((height, width), np.int32)
    codes[tuple((places - corner).T)] = np.arange(1, len(cells) + 1)
    grid = Grid.of(
        codes, ["", *cells.values()], corner[0] + np.arange(height), np.full(height, corner[1] + width)
    )
    return Grid(grid.codes, grid.texts, grid.rows, corner[1] + np.arange(width), grid.lengths)


def _choose(sheets: list[Any], options: Options) -> Any:
    if options.sheet is not None:
        return sheets[pick(options.sheet, [sheet.title for sheet in sheets], "sheet")]
    tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_table(sheet)]
    if len(tables) > 1:
        titles = numbered_names([sheet.title for sheet in sheets])
        raise ArrayonError(
            f"Which sheet holds the data? The sheets are {titles}. "
            f"Give one, such as {spelled('sheet', tables[0].title)}."
        )
    return (tables or sheets)[0]


def _rows(sheet: Any) -> Any:
    # The size that a sheet declares is often wrong, and may be all of Excel's 17 billion cells.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _holds_table(sheet: Any) -> bool:
    """Notes fill one column; a table has two rows with two cells."""
    wide_rows = (row for row in _rows(sheet) if len(row) - row.count(None) > 1)
    return all(next(wide_rows, None) for _ in range(2))


def _filled_cells(sheet: Any) -> dict[tuple[int, int], str]:
    cells: dict[tuple[int, int], str] = {}
    width = 1
    for number, row in enumerate(_rows(sheet), 1):
        width = max(width, len(row))
        check_size(number * width)
        cells.update(
            ((number, column), as_text(cell)) for column, cell in enumerate(row, 1) if cell is not None
        )
    return cells
