"""A grid with a row for each entity of one axis and a column for each of the other."""

from itertools import takewhile

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.interpret import with_axis_names
from arrayon.reading.listing import Listing, check_shape, dense_listing
from arrayon.reading.options import Options
from arrayon.reading.tables.grid import EMPTY, Grid
from arrayon.reading.tables.header import header_question, is_distinct
from arrayon.reading.tables.headings import holds_remarks, is_familiar
from arrayon.reading.tables.layout import (
    SAMPLE_COLUMNS,
    SAMPLE_ROWS,
    check_no_words,
    counts_up,
    label_columns,
)
from arrayon.reading.values import mostly_numbers, read_values

_TOTALS = ("total", "totals", "grand total", "sum", "all")


def heads_matrix(grid: Grid) -> bool:
    """Whether the first row, if the grid is a matrix, holds the labels of its columns."""
    top, below = grid.text(0, slice(SAMPLE_COLUMNS)), grid.text(slice(1, SAMPLE_ROWS), slice(SAMPLE_COLUMNS))
    if grid.height == 1:
        return not mostly_numbers(top)
    if not mostly_numbers(top[1:]):
        return mostly_numbers(below[:, 1:].ravel()) or is_distinct(grid.codes[0, 1:])
    if not is_distinct(grid.codes[0, 1:]):
        return False
    if top[0] == "" and is_distinct(grid.codes[1:, 0]) and all(text.isdecimal() for text in top[1:]):
        return True
    if mostly_numbers(top[:1]):
        return grid.width > 2 and list(top) == [str(position) for position in range(len(top))]
    numbered = len(top) > 3 and (counts_up(top[1:]) or is_familiar(top[0]))
    return numbered or set(grid.codes[0, 1:]) == set(grid.codes[1:, 0])


def matrix_listing(whole: Grid, grid: Grid, header: bool, options: Options) -> Listing:
    """`grid` is `whole` without its empty rows and columns."""
    if header and holds_remarks(grid.text(0)[-1], list(grid.text(slice(1, None), -1))):
        grid = grid.take(columns=slice(-1))
    names = list(grid.text(0, slice(SAMPLE_COLUMNS))) if header else None
    left = label_columns(
        names, grid.text(slice(header, SAMPLE_ROWS), slice(SAMPLE_COLUMNS)), options.row_labels
    )
    if options.header is None and _header_in_doubt(grid, header, left):
        raise header_question(grid)
    top = _header_rows(grid, left) if header else 0
    body = grid.take(slice(top, None), slice(left, None)) if top or left else _with_gaps(whole, grid)
    check_shape(body.codes.shape)
    grid.take(slice(top, None)).check_lengths()
    row_labels = _labels([grid.take(slice(top, None), [column]) for column in range(left)])
    column_labels = _labels([grid.take([row], slice(left, None)) for row in range(top)])
    if header and not options.expects_text:
        check_no_words(list(grid.text(0, slice(left, None))), body.text(slice(SAMPLE_ROWS)))
    numbers, categories = read_values(
        pd.Categorical.from_codes(body.codes.ravel(), grid.entries), body.place, options
    )
    numbers = numbers.reshape(body.codes.shape)
    if options.unlisted == "zero" and not categories:
        numbers[body.codes == EMPTY] = 0
    refuse_totals(numbers, row_labels, "row")
    refuse_totals(numbers.T, column_labels, "column")
    listing = dense_listing(numbers, options, [row_labels, column_labels], categories=categories)
    return with_axis_names(listing, options)


def _header_in_doubt(grid: Grid, header: bool, left: int) -> bool:
    """Distinct whole numbers may be ids or values; an empty corner may be the start of an empty diagonal."""
    top = grid.text(0, slice(max(left, 1), None))
    ids = len(set(top)) == len(top) and all(text.isdecimal() for text in top)
    if not ids or (len(top) > 2 and counts_up(top)):
        return False
    return not grid.codes.diagonal().any() if header else left > 0


def _header_rows(grid: Grid, left: int) -> int:
    """The first row, and those after it that have no row label or have words where numbers belong."""
    sample = grid.text(slice(1, SAMPLE_ROWS), slice(left + SAMPLE_COLUMNS))
    numeric = mostly_numbers(sample[len(sample) // 2 :, left:].ravel())

    def is_header(row: np.ndarray) -> bool:
        return (left > 0 and not any(row[:left]) and not grid.codes[0, :left].any() and not numeric) or (
            numeric and not mostly_numbers(row[left:])
        )

    return 1 + len(list(takewhile(is_header, sample)))


def _with_gaps(whole: Grid, grid: Grid) -> Grid:
    """Without labels a position is all that names an entity, so a row of empty cells keeps its place."""
    spelled_out = whole.lengths >= grid.columns[-1]
    rows = (whole.rows <= grid.rows[-1]) & (spelled_out | whole.filled.any(axis=1))
    return whole.take(rows, whole.columns <= grid.columns[-1])


def _labels(lines: list[Grid]) -> pd.Index | None:
    """Of several rows or columns of labels, the first that tells all entities apart. The rest are groups."""
    if not lines:
        return None
    for line in lines:
        if is_distinct(line.codes.ravel()):
            return pd.Index(line.text().ravel(), dtype=object)
    line = max(lines, key=lambda line: len(np.unique(line.codes)))
    labels = pd.Index(line.text().ravel(), dtype=object)
    entry = int(np.argmax(labels.duplicated() | (labels == "")))
    fault = (
        f"{labels[entry]!r} in {line.place(entry)} stands twice"
        if labels[entry]
        else f"in {line.place(entry)} is empty"
    )
    raise ArrayonError(
        f"The label {fault}. Each row and column of a matrix needs its own. If each row is one cell, "
        "name the columns with axes and value (--axes, --value)."
    )


def refuse_totals(numbers: np.ndarray, labels: pd.Index | None, line: str) -> None:
    if labels is not None and labels[-1].lower().rstrip(":") in _TOTALS:
        sums = np.nansum(numbers[:-1], axis=0)
        if (np.isclose(sums, numbers[-1], rtol=1e-2) & (sums != 0)).any():
            raise ArrayonError(f"The last {line}, {labels[-1]!r}, adds up the others. Remove it.")
