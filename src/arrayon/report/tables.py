"""Answers as the page's tables: short texts, which the template escapes."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arrayon.data.relational import RelationalArray
from arrayon.report.style import number, shorten
from arrayon.report.wording import some_of

_HEADINGS = {"ess_bulk": "effective draws", "r_hat": "R-hat", "sd": "standard deviation"}
_SHARES = ("explained", "certainty", "share")
_FEW_MEMBERS = 4
_MOST_LETTERS = 900
_MOST_GROUPS = 15


class Entry(NamedTuple):
    text: str
    more: str = ""
    """A longer form, shown on a click."""


class Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[list[Entry]]


def table_of(frame: pd.DataFrame, labelled: int = 0) -> Table:
    """The frame as text. Its first `labelled` columns are the user's axes, whatever they are called."""
    names = [str(name) for name in frame.columns]
    kinds = [""] * labelled + [name.rstrip("_") for name in names[labelled:]]
    headings = [
        _HEADINGS.get(kind, kind.replace("_", " ")) or shorten(name, 40)
        for name, kind in zip(names, kinds, strict=True)
    ]
    rows = [list(map(_entry, row, kinds, strict=True)) for row in frame.itertuples(index=False, name=None)]
    return Table(headings, [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes], rows)


def figures_of(blocks: pd.DataFrame, data: RelationalArray) -> pd.DataFrame:
    """The blocks' own columns, under names that do not depend on what the axes are called."""
    return blocks.iloc[:, data.ndim :].rename(columns=lambda name: name.rstrip("_"))


def block_table(blocks: pd.DataFrame, data: RelationalArray) -> Table:
    members, figures = blocks.iloc[:, : data.ndim].copy(), figures_of(blocks, data).copy()
    for axis, size in enumerate(data.shape):
        members.isetitem(
            axis, [f"all {size:,}" if len(own) == size > 1 else own for own in members.iloc[:, axis]]
        )
    ends = zip(figures.pop("mean_low"), figures.pop("mean_high"), strict=True)
    ranges = [f"{number(low)}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{number(high)}" for low, high in ends]
    figures.insert(figures.columns.get_loc("mean") + 1, "90% interval", ranges)
    numbers = pd.Series(range(1, len(blocks) + 1), blocks.index, name="block")
    figures = figures.rename(columns={"mean": "chance"} if data.categories else {})
    return table_of(pd.concat([numbers, members, figures], axis=1), 1 + data.ndim)


def group_table(clusters: pd.DataFrame) -> Table:
    """A row for each of the largest clusters, with its surest members first."""
    groups = (
        clusters.rename_axis(None).sort_values("certainty", ascending=False, kind="stable").groupby("cluster")
    )
    rows = [(k, len(own), own["certainty"].mean(), tuple(own.index)) for k, own in groups if k < _MOST_GROUPS]
    frame = pd.DataFrame(rows, columns=["group", "size", "certainty", "members"])
    table = table_of(frame)
    for row, members in zip(table.rows, frame["members"], strict=True):
        row[-1] = _members(members, 3 * _FEW_MEMBERS)
    return table


def _entry(value: Any, kind: str) -> Entry:
    if isinstance(value, tuple):
        return _members(value, _FEW_MEMBERS)
    if pd.isna(value):
        return Entry("")
    if isinstance(value, Integral):
        return Entry(f"{value:,}")
    if isinstance(value, Real):
        return Entry(
            f"{value:.1%}" if kind in _SHARES else number(float(value), 6 if kind == "observed" else 3)
        )
    text = str(value)
    return Entry(shorten(text, 60), shorten(text, 500) * (len(text) > 60))


def _members(labels: Sequence[str], few: int) -> Entry:
    letters = np.cumsum([len(label) + 2 for label in labels[:_MOST_LETTERS]])
    many = int(np.count_nonzero(letters <= _MOST_LETTERS))
    return Entry(some_of(labels, few), some_of(labels, many) * (many > few))
