"""pandas and xarray objects."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.interpret import with_axis_names
from arrayon.reading.labels import as_text, text_index
from arrayon.reading.listing import Listing, dense_listing
from arrayon.reading.options import Options, picks
from arrayon.reading.tables.headings import are_headings
from arrayon.reading.tables.layout import (
    SAMPLE_COLUMNS,
    SAMPLE_ROWS,
    check_no_words,
    infer_layout,
    label_columns,
    numbers_the_rows,
)
from arrayon.reading.tables.long_table import long_listing


def frame_listing(frame: pd.DataFrame, options: Options) -> Listing:
    """A DataFrame with labels in its index is a matrix. Any other is judged as a file's table is."""
    dropped = [] if options.drop is None else picks(options.drop, list(text_index(frame.columns)))
    whole, frame = frame, frame.iloc[:, np.delete(np.arange(frame.shape[1]), dropped)] if dropped else frame
    if frame.empty:
        raise ArrayonError(f"The table is empty: its shape is {frame.shape}.")
    without_drop = replace(options, drop=None)
    if isinstance(frame.index, pd.MultiIndex) and options.layout != "matrix" and frame.shape[1] == 1:
        return long_listing(frame.reset_index(allow_duplicates=True), True, without_drop)
    names = None if _only_counts(whole.columns) else list(text_index(frame.columns[:SAMPLE_COLUMNS]))
    if (
        not _is_row_numbers(frame.index)
        and options.layout != "long"
        and options.value is None
        and not options.beside
    ):
        headed = options.layout is None and names is not None and are_headings(names)
        return long_listing(whole, True, options) if headed else _wide_listing(frame, without_drop)
    sample = _sample(frame)
    keyed = frame.iloc[:, 0].astype(str).is_unique if len(set(sample[:, 0])) == len(sample) else False
    if frame.shape[1] == 1 or infer_layout(names, sample, frame.shape, keyed, options) == "long":
        indexed = names is not None and numbers_the_rows(names, sample) and options.axes is None
        return long_listing(whole, names is not None, replace(options, drop=dropped + [0] * indexed))
    if left := label_columns(names, sample, options.row_labels):
        frame = frame.iloc[:, left:].set_axis(text_index(frame.iloc[:, 0]))
    return _wide_listing(frame, without_drop)


def data_array_listing(source: Any, options: Options) -> Listing:
    labels = [text_index(source.indexes[dim]) if dim in source.indexes else None for dim in source.dims]
    axes = [str(dim) for dim in source.dims]
    listing = dense_listing(source.to_numpy(), options, labels, axes if len(set(axes)) == len(axes) else ())
    return replace(listing, layout="xarray", originals=tuple(map(source.get_index, source.dims)))


def _wide_listing(frame: pd.DataFrame, options: Options) -> Listing:
    indexes = (frame.index, frame.columns)
    labels = [None if _only_counts(index) else text_index(index) for index in indexes]
    axes = [as_text(index.name) for index in indexes if index.name is not None]
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    grid = frame.to_numpy(float, na_value=np.nan) if numeric else frame.to_numpy(object)
    if not numeric and not options.expects_text:
        check_no_words(list(text_index(frame.columns)), _sample(frame, frame.shape[1]))

    def place(entry: int) -> str:
        row, column = divmod(entry, frame.shape[1])
        return f"row {as_text(frame.index[row])!r}, column {as_text(frame.columns[column])!r}"

    listing = dense_listing(grid, options, labels, axes if len(set(axes)) == 2 else (), place)
    return with_axis_names(replace(listing, layout="matrix", originals=indexes), options)


def _sample(frame: pd.DataFrame, width: int = SAMPLE_COLUMNS) -> np.ndarray:
    cells = frame.iloc[:SAMPLE_ROWS, :width].to_numpy(object)
    return np.vectorize(as_text, otypes=[object])(np.where(pd.isna(cells), "", cells))


def _is_row_numbers(index: pd.Index) -> bool:
    """True also of the index that filtering, sampling or concatenating leaves behind."""
    return index.name is None and index.dtype.kind in "iu"


def _only_counts(index: pd.Index) -> bool:
    return _is_row_numbers(index) and index.equals(pd.RangeIndex(len(index)))
