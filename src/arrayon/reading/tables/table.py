"""From the grid of a text file or a sheet to a listing, as a long table or as a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options, picks
from arrayon.reading.tables.grid import Grid
from arrayon.reading.tables.header import has_header, is_distinct, with_corner, without_title
from arrayon.reading.tables.headings import are_headings
from arrayon.reading.tables.layout import SAMPLE_COLUMNS, SAMPLE_ROWS, infer_layout, numbers_the_rows
from arrayon.reading.tables.long_table import long_listing
from arrayon.reading.tables.matrix import heads_matrix, matrix_listing


def table_listing(whole: Grid, options: Options) -> Listing:
    whole = without_title(whole)
    every = with_corner(tidy(whole))
    dropped = _dropped(every, options)
    grid = _without(every, every.columns[dropped])
    header = heads_matrix(grid) if options.header is None else options.header
    names = list(grid.text(0, slice(SAMPLE_COLUMNS))) if header else None
    sample = grid.text(slice(header, SAMPLE_ROWS), slice(SAMPLE_COLUMNS))
    shape = (grid.height - header, grid.width)
    if shape[0] == 0:
        raise ArrayonError(
            f"The table has only one row, {tuple(grid.text(0)[:6])}, which is too little to read."
        )
    if infer_layout(names, sample, shape, is_distinct(grid.codes[header:, 0]), options) == "matrix":
        whole = _without(whole, every.columns[dropped])
        return matrix_listing(whole, grid, header, replace(options, drop=None))
    if names is not None and numbers_the_rows(names, sample) and options.axes is None:
        dropped, grid = [*dropped, 0], grid.take(columns=slice(1, None))
    header = has_header(grid) if options.header is None else options.header
    grid.check_lengths()
    return replace(
        long_listing(_long_frame(every, header), header, replace(options, drop=dropped)), typed=False
    )


def _dropped(grid: Grid, options: Options) -> list[int]:
    if options.drop is None:
        return []
    header = heads_matrix(grid) if options.header is None else options.header
    # A number in a first row of data must not be taken for the name of its column.
    dropped = picks(options.drop, [text if header or not text.isdecimal() else "" for text in grid.text(0)])
    if grid.width - len(set(dropped)) < 2:
        raise ArrayonError(f"drop leaves fewer than two of the table's {grid.width} columns.")
    return dropped


def _without(grid: Grid, columns: np.ndarray) -> Grid:
    return grid.take(columns=~np.isin(grid.columns, columns)) if len(columns) else grid


def tidy(whole: Grid) -> Grid:
    grid = whole.trimmed()
    if grid.height == 0:
        raise ArrayonError("The file is empty.")
    if grid.width == 1:
        raise ArrayonError(
            "There is only one column, but a cell needs at least two labels. "
            "Fields may be separated by commas, tabs, semicolons, bars or spaces."
        )
    return grid


def _long_frame(grid: Grid, header: bool) -> pd.DataFrame:
    if not header:
        return grid.frame(grid.columns.tolist())
    if are_headings(grid.text(0)) and (again := (grid.codes[1:] == grid.codes[0]).all(axis=1)).any():
        raise ArrayonError(f"Row {grid.rows[1 + np.argmax(again)]} repeats the header. Remove it.")
    return grid.take(slice(1, None)).frame(list(grid.text(0)))
