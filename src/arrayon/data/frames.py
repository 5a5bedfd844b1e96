"""pandas and xarray objects."""

from typing import Any

import pandas as pd

from arrayon.data.columns import holds_numbers
from arrayon.data.headings import is_familiar, pairing
from arrayon.data.interpret import with_axis_names
from arrayon.data.labels import as_text, text_index
from arrayon.data.listing import Listing, dense_listing
from arrayon.data.long_table import long_listing
from arrayon.data.options import Layout, Options

MOST_LONG_COLUMNS = 4


def frame_listing(frame: pd.DataFrame, options: Options) -> Listing:
    if isinstance(frame.index, pd.MultiIndex) and options.layout != "matrix" and frame.shape[1] == 1:
        return long_listing(frame.reset_index(allow_duplicates=True), True, options)
    if (options.layout or _layout(frame, options)) == "long":
        return long_listing(frame, not _only_counts(frame.columns), options)
    if _is_row_numbers(frame.index) and _starts_with_labels(frame):
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    indexes = (frame.index, frame.columns)
    labels = [None if _only_counts(index) else text_index(index) for index in indexes]
    axes = [as_text(index.name) for index in indexes if index.name is not None]
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    grid = frame.to_numpy(float, na_value=float("nan")) if numeric else frame.to_numpy(object)

    def place(entry: int) -> str:
        row, column = divmod(entry, frame.shape[1])
        return f"row {as_text(frame.index[row])!r}, column {as_text(frame.columns[column])!r}"

    return with_axis_names(dense_listing(grid, options, labels, axes * (len(set(axes)) == 2), place), options)


def data_array_listing(source: Any, options: Options) -> Listing:
    labels = [text_index(source.indexes[dim]) if dim in source.indexes else None for dim in source.dims]
    axes = [str(dim) for dim in source.dims]
    return dense_listing(source.to_numpy(), options, labels, axes if len(set(axes)) == len(axes) else ())


def _layout(frame: pd.DataFrame, options: Options) -> Layout:
    names = [as_text(name) for name in frame.columns]
    if options.value is not None:
        return "long"
    if not _is_row_numbers(frame.index):
        return "long" if len(names) > 1 and all(map(is_familiar, names[:2])) else "matrix"
    if options.axes is not None:
        return "long"
    text = [not holds_numbers(column) for _, column in frame.iloc[:, : 2 * MOST_LONG_COLUMNS].items()]
    if any(text[1:]):
        return "long"
    if len(names) > 1 and (any(map(is_familiar, names[1:])) or pairing(*names[:2])):
        return "long"
    if _starts_with_labels(frame) and len(names) > 2 and frame.iloc[:, 0].is_unique:
        return "matrix"
    narrow = len(names) <= MOST_LONG_COLUMNS and len(frame) != len(names)
    return (
        "long" if any(text) or (narrow and not _only_counts(frame.columns)) or len(names) == 2 else "matrix"
    )


def _starts_with_labels(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > 1 and not holds_numbers(frame.iloc[:, 0]) and holds_numbers(frame.iloc[:, 1])


def _is_row_numbers(index: pd.Index) -> bool:
    """True also of the index that filtering, sampling or concatenating leaves behind."""
    return index.name is None and index.dtype.kind in "iu"


def _only_counts(index: pd.Index) -> bool:
    return _is_row_numbers(index) and index.equals(pd.RangeIndex(len(index)))
