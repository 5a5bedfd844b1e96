"""Formats that list cells by their indices, which become the labels: Matrix Market and .tns."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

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
from arrayon.reading.values import read_values, typed_number

# The number of axes, perhaps with that of the cells; the shape; perhaps the number of cells.
_TNS_HEADER = re.compile(
    r"(?:(?:#.*|sptensor| *)\n)*+ *\d+(?:[ \t]+(?P<early>\d{1,30}))? *\n"
    r"(?P<shape>(?:[ \t]*+\d{1,30}+)++)[ \t]*(?:\n *(?P<late>\d{1,30}) *$|$)",
    re.MULTILINE | re.ASCII,
)
_MARKET_HEADER = re.compile(rb"(?:[ \t]*(?:%.*)?\n)*+")
_FORTRAN_EXPONENT = bytes.maketrans(b"dD", b"eE")
_OUTLINE = bytes.maketrans(b"123456789.+", b"0000000000-")
_NOT_A_NUMBER = re.compile(rb"(?<!\S)(?![-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf(?:inity)?)\s)\S+", re.IGNORECASE)


def read_matrix_market(data: bytes, options: Options) -> Listing:
    from scipy.io import mminfo, mmread

    # SciPy's parser runs off the end of a last line that is not closed.
    data = decode(data, replace(options, encoding=options.encoding or "latin-1")).encode() + b"\n"
    data = _with_plain_numbers(data)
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
    if symmetry == "general":
        return listing
    return replace(listing, shared=(0, 1), undirected=symmetry != "skew-symmetric")


def _with_plain_numbers(data: bytes) -> bytes:
    """SciPy reads a number as far as it can and drops the rest: 1.5D+02 as 1.5, and 1,5 as 1."""
    opening = _MARKET_HEADER.match(data)
    assert opening is not None
    header, body = opening[0], data[opening.end() :].translate(_FORTRAN_EXPONENT)
    # The search is slow, so it waits for a stray character or a sign straight after a digit.
    outline = body.translate(_OUTLINE)
    suspect = outline.translate(None, b"0eE- \t\n") or b"0-" in outline
    if suspect and (fault := _NOT_A_NUMBER.search(body)):
        start, end = (opening.end() + at for at in fault.span())
        row = data.count(b"\n", 0, start) + 1
        raise ArrayonError(f"Cannot read {data[start:end].decode()[:60]!r} in row {row} as a number.")
    return re.sub(rb"(?i)(?<= )integer\b", b"real", header, count=1) + body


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
    codes, used = pd.factorize(column.codes.ravel())
    entries = pd.Series(list(map(typed_number, grid.texts.to_numpy()[used]))).take(codes)
    values = read_values(entries, column.place, replace(options, kind="real"))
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
