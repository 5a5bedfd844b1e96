"""Excel workbooks."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import open_archive, parsing
from arrayon.reading.labels import as_text
from arrayon.reading.listing import check_size
from arrayon.reading.options import Options, mention, numbered_names, pick
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.tables.grid import Grid


def sheet_grid(data: bytes, options: Options) -> Grid:
    """The cells of one sheet. A formula gives the value that Excel last stored for it."""
    import openpyxl

    with parsing("Excel"), open_archive(data):
        sheet = _choose(openpyxl.load_workbook(io.BytesIO(data), read_only=True).worksheets, options)
        cells, formulas = {}, set()
        for cell in _cells(sheet):
            if cell.data_type == "f":
                formulas.add((cell.row, cell.column))
            elif cell.value is not None:
                cells[cell.row, cell.column] = cell.value
        if formulas:
            stored = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[sheet.title]
            cells |= _results(stored, formulas)
    if not cells:
        raise ArrayonError("The sheet is empty.")
    places = np.array(list(cells))
    corner = places.min(axis=0)
    height, width = places.max(axis=0) - corner + 1
    check_size(height * width)
    codes = np.zeros((height, width), np.int32)
    codes[tuple((places - corner).T)] = np.arange(1, len(cells) + 1)
    texts = ["", *map(as_text, cells.values())]
    grid = Grid.of(codes, texts, corner[0] + np.arange(height), np.full(height, corner[1] + width))
    fractions = {as_text(own): own for own in cells.values() if isinstance(own, float) and own % 1}
    typed = pd.Index([fractions.get(text, text) for text in grid.texts], dtype=object)
    return replace(grid, columns=corner[1] + np.arange(width), entries=typed)


def _choose(sheets: list[Any], options: Options) -> Any:
    if options.sheet is not None:
        return sheets[pick(options.sheet, [sheet.title for sheet in sheets], "sheet")]
    tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_table(sheet)]
    if len(tables) > 1:
        titles = [sheet.title for sheet in sheets]
        raise OpenQuestionError(
            f"Which sheet holds the data? The sheets are {numbered_names(titles)}.",
            *({"sheet": mention(titles, sheets.index(table))} for table in tables),
        )
    return (tables or sheets)[0]


def _rows(sheet: Any, values_only: bool = True) -> Any:
    # The size that a sheet declares is often wrong, and may be all of Excel's 17 billion cells.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=values_only)


def _holds_table(sheet: Any) -> bool:
    """Notes fill one column; a table has two rows with two cells."""
    wide_rows = (row for row in _rows(sheet) if len(row) - row.count(None) > 1)
    return all(next(wide_rows, None) for _ in range(2))


def _cells(sheet: Any) -> Iterator[Any]:
    """Those that the file has an element for."""
    width = 1
    for number, row in enumerate(_rows(sheet, values_only=False), 1):
        width = max(width, len(row))
        check_size(number * width)
        yield from (cell for cell in row if hasattr(cell, "row"))


def _results(sheet: Any, formulas: set[tuple[int, int]]) -> dict[tuple[int, int], Any]:
    cells = [cell for cell in _cells(sheet) if (cell.row, cell.column) in formulas]
    for cell in cells:
        # A formula that gives empty text has no value either, but its type says so.
        if cell.value is None and cell.data_type != "str":
            raise ArrayonError(
                f"Cell {cell.coordinate} holds a formula whose value was never stored. "
                "Open the workbook in a spreadsheet program and save it."
            )
    return {(cell.row, cell.column): cell.value for cell in cells if cell.value is not None}
