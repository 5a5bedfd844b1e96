"""What a source holds and what it says of itself, before anything is inferred. Every source becomes one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.relational import MAX_ENUMERATED_CELLS, SourceLayout, Unlisted, name_cell, numbered
from arrayon.errors import ArrayonError
from arrayon.reading.labels import Place
from arrayon.reading.options import Options
from arrayon.reading.values import read_values

MAX_AXIS_LENGTH = 10_000_000
MAX_AXES = 16
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Listing:
    form: Literal["dense", "sparse", "rows"]
    """A dense source gave every cell, but its zeros are left out here. Rows are a table's, or edges."""
    axes: tuple[str, ...]
    labels: tuple[pd.Index, ...]
    cells: Cells
    """In the source's order, repeats included."""
    values: Floats
    """NaN where unobserved. With `categories`, positions in them that count from 1."""
    categories: tuple[str, ...] = ()
    unlisted: Unlisted | None = None
    named: bool = False
    """Whether the names of the axes are the source's own."""
    labelled: bool = True
    """False if the labels only count positions."""
    valueless: bool = False
    """Whether the rows of a table only list links."""
    shared: Pair | None = None
    undirected: bool | None = None
    stated: dict[str, Any] = field(default_factory=dict)
    """Options that the source's header gives. The user's own come first."""
    place: Place | None = None
    """Where a cell stands in the source, for as long as the cells are the source's."""
    layout: SourceLayout = "long"
    originals: tuple[pd.Index, ...] = ()
    beside: pd.DataFrame | None = None
    """The columns that `Options.beside` names, for as long as the cells are the source's."""
    typed: bool = True
    """Whether the types of those columns are the source's own."""
    nodes: pd.DataFrame | None = None
    """A graph's attributes, by label."""
    time: str | None = None
    """The axis that a table's column of time has become."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.labels)

    def keys(self, mirrored: Pair | None = None) -> Ints:
        """Each cell's position in C order, or that of its mirror over a pair of axes."""
        columns = list(self.cells.T)
        if mirrored is not None:
            columns[mirrored[0]], columns[mirrored[1]] = columns[mirrored[1]], columns[mirrored[0]]
        check_shape(self.shape)
        return np.ravel_multi_index(tuple(columns), self.shape)

    def keep(self, rows: Bools) -> Self:
        if rows.all():
            return self
        return replace(self, cells=self.cells[rows], values=self.values[rows], place=None)

    def in_order(self) -> Self:
        order = np.argsort(self.keys())
        return replace(self, cells=self.cells.take(order, axis=0), values=self.values[order], place=None)

    def name_cell(self, cell: Ints) -> str:
        return name_cell(self.labels, cell)

    def with_zeros_listed(self) -> Self:
        """A dense listing as rows, one for every cell."""
        values = np.zeros(math.prod(self.shape))
        values[self.keys()] = self.values
        cells = np.indices(self.shape, np.int32).reshape(len(self.shape), -1).T
        return replace(self, form="rows", cells=cells, values=values, unlisted="missing", place=None)


def check_shape(shape: Sequence[int], listed: int = 0) -> None:
    """Refuse a size that a header claims, before anything of that size is made."""
    shape = tuple(map(int, shape))
    if not 2 <= len(shape) <= MAX_AXES:
        raise ArrayonError(f"A relational array needs 2 to {MAX_AXES} axes, but this has {len(shape)}.")
    if min(shape) <= 0:
        raise ArrayonError(f"The array is empty: its shape is {shape}.")
    if max(shape) > MAX_AXIS_LENGTH:
        raise ArrayonError(f"An axis has {max(shape):,} entities; the limit is {MAX_AXIS_LENGTH:,}.")
    if math.prod(shape) >= 2**63:
        raise ArrayonError(f"An array of shape {shape} has more cells than the limit of 2^63.")
    check_size(listed)


def check_size(listed: int) -> None:
    if listed > MAX_ENUMERATED_CELLS:
        raise ArrayonError(f"The source gives {listed:,} cells; the limit is {MAX_ENUMERATED_CELLS:,}.")


def default_axes(ndim: int) -> tuple[str, ...]:
    return ("row", "column", "layer")[:ndim] if ndim <= 3 else tuple(f"axis{axis}" for axis in range(ndim))


def counted(shape: Sequence[int], start: int = 0) -> tuple[pd.Index, ...]:
    """`numbered` labels, made once for axes of one size."""
    made = {size: numbered(size, start) for size in set(shape)}
    return tuple(made[size] for size in shape)


def dense_listing(
    grid: np.ndarray,
    options: Options,
    labels: Sequence[pd.Index | None] = (),
    axes: Sequence[str] = (),
    place: Place | None = None,
    categories: tuple[str, ...] = (),
) -> Listing:
    """An array in which NaN, None and masked entries are unobserved. An axis may lack its labels."""
    check_shape(grid.shape, grid.size)
    numbers, found = _grid_values(grid, place or _position_in(grid.shape), options)
    listed = np.nonzero(numbers)
    given = labels or [None] * grid.ndim
    return Listing(
        "dense",
        tuple(axes) or default_axes(grid.ndim),
        tuple(numbered(n) if own is None else own for own, n in zip(given, grid.shape, strict=True)),
        np.stack(listed, axis=1, dtype=np.int32),
        np.asarray(numbers[listed], np.float64),
        categories or found,
        unlisted="zero",
        named=bool(axes),
        labelled=all(own is not None for own in given),
        layout="numpy" if all(own is None for own in given) else "matrix" if grid.ndim == 2 else "xarray",
    )


def sparse_listing(
    shape: Sequence[int], positions: Any, entries: Any, options: Options, start: int = 0
) -> Listing:
    """Coordinates that count from 0, a row of them an axis. The labels count from `start`."""
    check_shape(shape, len(entries))
    cells = np.stack(positions, axis=1).astype(np.int32)
    values = read_values(entries, lambda entry: f"entry {entry + 1}", options)
    labels = counted(shape, start)
    return Listing(
        "sparse", default_axes(len(shape)), labels, cells, *values, unlisted="zero", labelled=False
    )


def _position_in(shape: tuple[int, ...]) -> Place:
    return lambda entry: f"cell {tuple(map(int, np.unravel_index(entry, shape)))}"


def _grid_values(grid: np.ndarray, place: Place, options: Options) -> tuple[np.ndarray, tuple[str, ...]]:
    numeric = grid.dtype.kind in "biuf"
    if grid.dtype.kind in "VMm":
        raise ArrayonError(f"The values must be numbers or text, not of type {grid.dtype}.")
    if np.ma.is_masked(grid):
        grid = np.ma.filled(grid.astype(np.float64 if numeric else object), np.nan)
    if numeric:
        return np.asarray(grid), ()
    numbers, categories = read_values(np.asarray(grid).ravel(), place, options)
    return numbers.reshape(grid.shape), categories
