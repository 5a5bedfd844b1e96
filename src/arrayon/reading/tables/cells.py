"""A table of cells to predict."""

import numpy as np
import pandas as pd

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.labels import as_text, encode_labels, without_zero_fractions
from arrayon.reading.lookup import axis_columns
from arrayon.reading.options import Options, mention, pick, picks
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.tables.grid import Grid
from arrayon.reading.tables.header import (
    header_question,
    heads_numbers,
    with_corner,
    without_title,
)
from arrayon.reading.tables.headings import is_familiar, pairing
from arrayon.reading.tables.layout import SAMPLE_ROWS
from arrayon.reading.tables.long_table import place_in
from arrayon.reading.tables.table import tidy
from arrayon.reading.values import is_number


def cells_table(whole: Grid, data: RelationalArray, options: Options) -> pd.DataFrame:
    grid = with_corner(tidy(without_title(whole)))
    if not (_has_header(grid, data) if options.header is None else options.header):
        return grid.frame(grid.columns.tolist())
    if grid.text(0, 0) == "" and grid.width > data.ndim and options.axes is None:
        grid = grid.take(columns=slice(1, None))  # the row numbers that pandas and R write
    return grid.take(slice(1, None)).frame(list(grid.text(0)))


def label_columns(table: pd.DataFrame, data: RelationalArray, options: Options) -> pd.DataFrame:
    """The columns that name cells, in the order of the array's axes and under their names."""
    names = [as_text(name) for name in table.columns]
    headings = [""] * len(names) if all(isinstance(name, int) for name in table.columns) else names
    columns = axis_columns(data, names) if options.axes is None else picks(options.axes, headings)
    if len(columns) != data.ndim:
        raise ArrayonError(f"axes gives {len(columns)} columns, but a cell needs {data.ndim} labels.")
    cells = {}
    for axis, known, column in zip(data.axes, data.labels, columns, strict=True):
        codes, labels = encode_labels(table.iloc[:, column], place_in(table, column))
        if (whole := without_zero_fractions(labels)) is not None:
            labels = labels.where(labels.isin(known) | ~whole.isin(known), whole)
        cells[axis] = labels[codes]
    others = [column for column in range(len(names)) if column not in columns]
    known = {own.name.casefold() for own in data.side.variables}
    brought = [column for column in others if names[column].casefold() in known]
    cells |= {names[column]: table.iloc[:, column].to_numpy() for column in brought}
    others = [column for column in others if column not in brought]
    if options.value == "none" or not others:
        return pd.DataFrame(cells)
    if options.value is None and len(others) > 1:
        choices = ({"value": mention(headings, column)} for column in others)
        raise OpenQuestionError("Several columns could hold the values.", *choices, {"value": "none"})
    values = table.iloc[:, others[0] if options.value is None else pick(options.value, headings, "column")]
    return pd.DataFrame(cells | {"_".join(["value", *data.axes]): values.to_numpy()})


def _has_header(grid: Grid, data: RelationalArray) -> bool:
    """The array's labels tell: a header has none of them, unless it also names every axis."""
    first = grid.text(0)
    names, axes = ({name.casefold() for name in own} for own in (first, data.axes))
    if axes <= names:
        return True
    if any(text in labels for text in first[: data.ndim] for labels in data.labels):
        return False
    if axes & names or any(map(is_familiar, first)) or pairing(first[0], first[1]):
        return True
    if any(map(heads_numbers, first, grid.text(slice(1, SAMPLE_ROWS)).T, strict=True)):
        return True
    if grid.height == 1 or np.any([is_number(text) for text in first]):
        return False
    raise header_question(grid)
