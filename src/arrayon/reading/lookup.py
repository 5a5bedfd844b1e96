"""From cells and values as users name them to the positions and numbers that an array stores."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.arrow import as_pandas
from arrayon.reading.labels import as_text, encode
from arrayon.reading.options import Options
from arrayon.reading.times import period_positions
from arrayon.reading.values import read_values

Unknown = Literal["error", "keep"]


class NamedCells:
    """Cells that are named by their labels, known or not.

    `cells` is one tuple, a sequence of them, an array, or a DataFrame whose columns are matched to the axes
    by name or else by order. An integer means the label with that text.
    """

    def __init__(self, data: RelationalArray, cells: Any) -> None:
        self._columns = _encoded(data, as_pandas(cells))

    @property
    def labels(self) -> tuple[pd.Index, ...]:
        """One index of texts an axis, with one entry a cell."""
        return tuple(labels[codes] for codes, labels in self._columns)

    def positions(self, data: RelationalArray, unknown: Unknown = "error") -> Cells:
        """With `unknown="keep"`, a new label is at -1."""
        positions = [
            (data.positions(axis, labels) if unknown == "error" else data.labels[axis].get_indexer(labels))[
                codes
            ]
            for axis, (codes, labels) in enumerate(self._columns)
        ]
        return np.stack(positions, axis=1).astype(np.int32)

    def with_future(self, data: RelationalArray) -> Cells:
        """As with `unknown="keep"`, but a later time lies past the end of its axis."""
        found = self.positions(data, "keep")
        if (time := data.side.time) is not None:
            codes, labels = self._columns[time]
            found[:, time] = period_positions(data, labels)[codes]
        return found


def find_cells(data: RelationalArray, cells: Any, *, unknown: Unknown = "error") -> Cells:
    return NamedCells(data, cells).positions(data, unknown)


def find_values(data: RelationalArray, positions: Cells, values: Any) -> Floats:
    """Values for these cells as the array stores them: a category becomes its position."""
    column = np.atleast_1d(values)
    if column.shape != (len(positions),):
        raise ArrayonError(f"There are {len(positions):,} cells, but the values have shape {column.shape}.")
    if data.categories:
        numbers = _category_codes(data, column)
    else:
        numbers = read_values(column, lambda entry: f"value {entry}", Options(kind="real")).numbers
    data.check_values(np.minimum(positions, np.subtract(data.shape, 1)), numbers)
    return numbers


def split_values(data: RelationalArray, cells: Any) -> tuple[Any, Any]:
    """Cells, and the values in their one further column if they have one."""
    if not isinstance(cells, pd.DataFrame):
        rows = as_rows(cells)
        rows = rows[None] if rows.shape == (data.ndim + 1,) and np.ndim(rows[0]) == 0 else rows
        return (
            (rows[:, :-1], rows[:, -1]) if rows.ndim == 2 and rows.shape[1] == data.ndim + 1 else (rows, None)
        )
    if cells.shape[1] <= data.ndim:
        return cells, None
    labelled = axis_columns(data, [as_text(name) for name in cells.columns])
    known = {own.name.casefold() for own in data.side.variables}
    others = [
        place
        for place, name in enumerate(cells.columns)
        if place not in labelled and as_text(name).casefold() not in known
    ]
    if not others:
        return cells, None
    if len(others) > 1:
        raise ArrayonError(
            f"The values could be in any of {list(cells.columns[others])}. Say which, or drop the others."
        )
    return cells, cells.iloc[:, others[0]].to_numpy()


def axis_columns(data: RelationalArray, names: list[str]) -> list[int]:
    """The column of each axis: by name, whatever its case, and for the other axes in order."""
    if len(names) < data.ndim:
        raise _wrong_length(data)
    if not set(data.axes) <= set(names):
        spelling = {axis.casefold(): axis for axis in data.axes}
        names = [spelling.get(name.casefold(), name) for name in names]
    if set(data.axes) <= set(names):
        return [names.index(axis) for axis in data.axes]
    others = (column for column, name in enumerate(names) if name not in data.axes)
    columns = [names.index(axis) if axis in names else next(others, -1) for axis in data.axes]
    if -1 in columns:
        raise ArrayonError(f"The columns {names} do not give the axes {list(data.axes)}.")
    return columns


def as_rows(cells: Any) -> np.ndarray:
    """An array of objects, in which labels that are tuples stay whole."""
    given = list(cells) if np.iterable(cells) and not isinstance(cells, str) else [cells]
    rows = np.array(given, object)
    return np.array([list(map(as_text, row)) for row in given], object) if rows.ndim == 3 else rows


def _encoded(data: RelationalArray, cells: Any) -> list[tuple[Ints, pd.Index]]:
    if isinstance(cells, pd.MultiIndex):
        cells = cells.to_frame(index=False)
    if not isinstance(cells, pd.DataFrame):
        return [encode(column) for column in _as_columns(data, cells)]
    if len(cells) == 0:
        return _encoded(data, [])
    columns = axis_columns(data, [as_text(name) for name in cells.columns])
    return [encode(cells.iloc[:, column]) for column in columns]


def _as_columns(data: RelationalArray, cells: Any) -> np.ndarray:
    if not isinstance(cells, np.ndarray):
        cells = as_rows(cells)
    if cells.shape[:1] == (0,):
        return np.empty((data.ndim, 0), object)
    if cells.ndim == 1 and not any(isinstance(label, tuple | list | np.ndarray) for label in cells):
        cells = cells[np.newaxis]
    if cells.ndim != 2 or cells.shape[1] != data.ndim:
        raise _wrong_length(data)
    return cells.T


def _wrong_length(data: RelationalArray) -> ArrayonError:
    axes = ", ".join(map(repr, data.axes))
    return ArrayonError(f"Each cell needs {data.ndim} labels, one for each of {axes}.")


def _category_codes(data: RelationalArray, column: np.ndarray) -> Floats:
    codes, names = encode(column)
    found = pd.Index(data.categories).get_indexer(names)
    if (found < 0).any():
        known = ", ".join(map(repr, data.categories))
        raise ArrayonError(f"Unknown category {names[np.argmin(found)]!r}. The categories are: {known}.")
    return found[codes].astype(np.float64)
