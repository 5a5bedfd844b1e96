"""Tables with a row a cell: edge lists, triples, and labels with a value."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from arrayon.arrays import Ints
from arrayon.errors import ArrayonError
from arrayon.reading.labels import (
    Place,
    are_whole_numbers,
    as_text,
    encode,
    encode_labels,
    overlap,
    without_zero_fractions,
)
from arrayon.reading.listing import Listing, check_shape
from arrayon.reading.options import Options, picks
from arrayon.reading.tables.columns import column_roles
from arrayon.reading.tables.headings import pairing
from arrayon.reading.values import Values, read_values


def long_listing(table: pd.DataFrame, named: bool, options: Options) -> Listing:
    """Messages name a row by the table's index. Unless it is `named`, its columns have no headings."""
    if table.empty:
        raise ArrayonError("The table is empty.")
    names = [as_text(name) if named else str(at) for at, name in enumerate(table.columns)]
    beside, time = (
        picks(options.beside, names),
        picks(None if options.time is None else [options.time], names),
    )
    apart = [column for column in time if column not in picks(options.axes, names)]
    axes, value = column_roles(
        table, named, replace(options, drop=[*picks(options.drop, names), *beside, *apart])
    )
    axes = [*axes, *apart]
    encoded = _spelled_alike([encode_labels(table.iloc[:, axis], place_in(table, axis)) for axis in axes])
    labels = tuple(labels for _, labels in encoded)
    check_shape([len(own) for own in labels], len(table))
    values = Values(np.ones(len(table)))
    if value is not None:
        values = read_values(table.iloc[:, value], place_in(table, value), options)
    rows = table.index
    listing = Listing(
        "rows",
        _distinct([as_text(table.columns[axis]) for axis in axes]) if named else _default_names(labels),
        labels,
        np.stack([codes for codes, _ in encoded], axis=1),
        *values,
        unlisted="zero" if value is None else None,
        named=named,
        valueless=value is None,
        place=lambda row: f"row {rows[row]}",
    )
    others = table.iloc[:, beside].set_axis([names[column] for column in beside], axis=1)
    listing = replace(listing, beside=others, time=listing.axes[axes.index(time[0])] if time else None)
    return replace(listing, undirected=False) if _states_direction(listing) else listing


def place_in(table: pd.DataFrame, column: int) -> Place:
    return lambda row: f"row {table.index[row]}, column {as_text(table.columns[column])!r}"


def _spelled_alike(encoded: list[tuple[Ints, pd.Index]]) -> list[tuple[Ints, pd.Index]]:
    """Ids that passed through floating point come back as 2.0. If the table also has 2, they are one."""
    if not any(".0" in "".join(labels.tolist()) for _, labels in encoded):
        return encoded
    whole = {axis: without_zero_fractions(labels) for axis, (_, labels) in enumerate(encoded)}
    numbered = {axis: labels for axis, labels in whole.items() if labels is not None}
    spellings = {label for axis in numbered for label in encoded[axis][1]}
    if len(spellings) > len({label for labels in numbered.values() for label in labels}):
        for axis, labels in numbered.items():
            merged, distinct = encode(labels)
            encoded[axis] = merged[encoded[axis][0]], distinct
    return encoded


def _distinct(names: list[str]) -> tuple[str, ...]:
    return tuple(
        name if name and name not in names[:axis] else f"{name or 'axis'}{axis}"
        for axis, name in enumerate(names)
    )


def _default_names(labels: tuple[pd.Index, ...]) -> tuple[str, ...]:
    if len(labels) == 2:
        return "source", "target"
    if len(labels) > 3 or all(are_whole_numbers(own) for own in labels):
        return tuple(f"axis{axis}" for axis in range(len(labels)))
    # The relation is in the middle, unless the labels show that two other columns are the ends.
    ends = max([(0, 2), (0, 1), (1, 2)], key=lambda pair: overlap(labels[pair[0]], labels[pair[1]]))
    return tuple({ends[0]: "head", ends[1]: "tail"}.get(axis, "relation") for axis in range(3))


def _states_direction(listing: Listing) -> bool:
    """By headings such as "from" and "to", or by a third column that names relations."""
    pairs = combinations(listing.axes, 2)
    if listing.named and any(pairing(*pair) == "ordered" for pair in pairs):
        return True
    return len(listing.axes) > 2 + (listing.time is not None) and not are_whole_numbers(
        _third_labels(listing)
    )


def _third_labels(listing: Listing) -> pd.Index:
    labels = listing.labels
    ends = max(
        combinations(range(len(labels)), 2), key=lambda pair: overlap(labels[pair[0]], labels[pair[1]])
    )
    return next(own for axis, own in enumerate(labels) if axis not in ends)
