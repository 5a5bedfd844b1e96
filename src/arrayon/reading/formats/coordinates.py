"""Formats that list cells by their indices, which become the labels: Matrix Market and .tns."""

import io
import re
from dataclasses import replace

import numpy as np

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode, parsing
from arrayon.reading.formats.delimited import text_grid
from arrayon.reading.listing import (
    MAX_AXIS_LENGTH,
    Listing,
    check_shape,
    counted,
    dense_listing,
    sparse_listing,
)
from arrayon.reading.options import Options
from arrayon.reading.tables.grid import Grid
from arrayon.reading.values import read_values

# The number of axes, perhaps with that of the cells; the shape; perhaps the number of cells.
_TNS_HEADER = re.compile(
    r"(?:(?:#.*|sptensor| *)\n)*+ *\d+(?:[ \t]+(?P<early>\d{1,30}))? *\n"
    r"(?P<shape>(?:[ \t]*+\d{1,30}+)++)[ \t]*(?:\n *(?P<late>\d{1,30}) *$|$)",
    re.MULTILINE | re.ASCII,
)


def read_matrix_market(data: bytes, options: Options) -> Listing:
    from scipy.io import mminfo, mmread

    # SciPy's parser runs off the end of a last line that is not closed.
    data = decode(data, replace(options, encoding=options.encoding or "latin-1")).encode() + b"\n"
    with parsing("Matrix Market"):
        rows, columns, entries, layout, _, symmetry = mminfo(io.BytesIO(data))
        check_shape((rows, columns), entries)
        if entries > len(data) or b"\0" in data:
            raise ArrayonError(f"The header claims {entries:,} cells, which the file does not hold.")
        if symmetry != "general" and rows != columns:
            raise ArrayonError(f"The header says {symmetry}, but the shape is {rows} x {columns}.")
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    if layout == "array":
        listing = replace(dense_listing(matrix, options), labels=counted(matrix.shape, 1))
    else:
        listing = sparse_listing(matrix.shape, matrix.coords, matrix.data, options, start=1)
    return replace(listing, shared=(0, 1)) if symmetry == "symmetric" else listing


def read_tns(data: bytes, options: Options) -> Listing:
    """Indices count from 1, unless one of them is 0."""
    text = decode(data, options)
    header = _TNS_HEADER.match(text)
    if header is not None:
        text = "\n" * header.group().count("\n") + text[header.end() :]
        check_shape(list(map(int, header["shape"].split())))
    grid = text_grid(text, " ").trimmed()
    check_shape([1] * (grid.width - 1))
    grid.check_lengths()
    indices = _indices(grid.take(columns=slice(-1)))
    start = min(1, int(indices.min()))
    shape = (indices.max(axis=0) + 1 - start).tolist()
    if header is not None:
        shape = _declared_shape(header, shape, grid.height)
    column = grid.take(columns=[-1])
    values = read_values(column.frame(["value"])["value"], column.place, replace(options, kind="real"))
    listing = sparse_listing(shape, (indices - start).T, values.numbers, options, start)
    return replace(listing, place=lambda row: f"row {grid.rows[row]}")


def _indices(grid: Grid) -> np.ndarray:
    used = np.flatnonzero(np.bincount(grid.codes.ravel()))
    numbers = np.zeros(len(grid.texts), np.int32)
    numbers[used] = [int(text) if text.isdecimal() and len(text) < 10 else -1 for text in grid.texts[used]]
    indices = numbers[grid.codes]
    if (indices < 0).any():
        entry = int(np.argmax(indices < 0))
        raise ArrayonError(
            f"Cannot read {grid.text(*divmod(entry, grid.width))[:60]!r} in {grid.place(entry)} "
            f"as an index of at most {MAX_AXIS_LENGTH:,}."
        )
    return indices


def _declared_shape(header: re.Match[str], needed: list[int], cells: int) -> list[int]:
    shape = list(map(int, header["shape"].split()))
    if len(shape) != len(needed) or any(size < least for size, least in zip(shape, needed, strict=True)):
        raise ArrayonError(f"The header gives the shape {tuple(shape)}, but the cells need {tuple(needed)}.")
    claimed = int(header["early"] or header["late"] or cells)
    if claimed != cells:
        raise ArrayonError(f"The header claims {claimed:,} cells, but the file holds {cells:,}.")
    return shape
