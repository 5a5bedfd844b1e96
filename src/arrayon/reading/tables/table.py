"""From the grid of a text file or a sheet to a listing, as a long table or as a matrix."""

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options
from arrayon.reading.tables.grid import Grid
from arrayon.reading.tables.header import has_header, is_distinct, with_corner, without_title
from arrayon.reading.tables.headings import are_headings
from arrayon.reading.tables.layout import SAMPLE_COLUMNS, SAMPLE_ROWS, infer_layout, numbers_the_rows
from arrayon.reading.tables.long_table import long_listing
from arrayon.reading.tables.matrix import heads_matrix, matrix_listing


def table_listing(whole: Grid, options: Options) -> Listing:
    whole = without_title(whole)
    grid = with_corner(tidy(whole))
    header = heads_matrix(grid) if options.header is None else options.header
    names = list(grid.text(0, slice(SAMPLE_COLUMNS))) if header else None
    sample = grid.text(slice(header, SAMPLE_ROWS), slice(SAMPLE_COLUMNS))
    shape = (grid.height - header, grid.width)
    if shape[0] == 0:
        raise ArrayonError(
            f"The table has only one row, {tuple(grid.text(0)[:6])}, which is too little to read."
        )
    if infer_layout(names, sample, shape, is_distinct(grid.codes[header:, 0]), options) == "matrix":
        return matrix_listing(whole, grid, header, options)
    if names is not None and numbers_the_rows(names, sample) and options.axes is None:
        grid = grid.take(columns=slice(1, None))
    header = has_header(grid) if options.header is None else options.header
    return long_listing(long_frame(grid, header), header, options)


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


def long_frame(grid: Grid, header: bool) -> pd.DataFrame:
    grid.check_lengths()
    if not header:
        return grid.frame(grid.columns.tolist())
    if are_headings(grid.text(0)) and (again := (grid.codes[1:] == grid.codes[0]).all(axis=1)).any():
        raise ArrayonError(f"Row {grid.rows[1 + np.argmax(again)]} repeats the header. Remove it.")
    return grid.take(slice(1, None)).frame(list(grid.text(0)))
