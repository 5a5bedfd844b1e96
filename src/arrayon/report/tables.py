"""Answers as the page's tables: short texts, which the template escapes."""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arrayon.answers.tables import natural_ranks
from arrayon.data.relational import RelationalArray
from arrayon.reading.spreadsheet_text import protect
from arrayon.report.style import number, shorten
from arrayon.report.wording import SHOWN_LETTERS, some_of

_HEADINGS = {
    "ess_bulk": "effective draws",
    "r_hat": "R-hat",
    "sd": "standard deviation",
    "log_loss": "log-loss",
}
_SHARES = ("explained", "certainty", "share")
_FEW_MEMBERS = 4


class Entry(NamedTuple):
    text: str
    more: str = ""
    """A longer form, shown on a click."""
    members: str = ""
    """Or which whole list the page's script then shows: "block 3 1" for axis 1, or "group 0 2" for set 0."""


class Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[list[Entry]]
    exact: list[list[Any]]
    """The same with a header, for a spreadsheet. Members are left to the script."""


def table_of(frame: pd.DataFrame, labelled: int = 0) -> Table:
    """The frame as text. Its first `labelled` columns are the user's axes, whatever they are called."""
    names = [str(name) for name in frame.columns]
    kinds = [""] * labelled + [name.rstrip("_") for name in names[labelled:]]
    headings = [
        _HEADINGS.get(kind, kind.replace("_", " ")) or shorten(name, 40)
        for name, kind in zip(names, kinds, strict=True)
    ]
    rows = [list(map(_entry, row, kinds, strict=True)) for row in frame.itertuples(index=False, name=None)]
    return Table(
        headings, [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes], rows, _exact(frame)
    )


def figures_of(blocks: pd.DataFrame, data: RelationalArray) -> pd.DataFrame:
    """The blocks' own columns, under names that do not depend on what the axes are called."""
    return blocks.iloc[:, data.ndim :].rename(columns=lambda name: name.rstrip("_"))


def block_table(blocks: pd.DataFrame, data: RelationalArray) -> Table:
    figures = figures_of(blocks, data).rename(columns={"mean": "share"} if data.categories else {})
    exact = _exact(figures.rename_axis("block").reset_index())
    ends = zip(figures.pop("mean_low"), figures.pop("mean_high"), strict=True)
    ranges = [f"{number(low)}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{number(high)}" for low, high in ends]
    figures.insert(len(figures.columns) - 1, "90% interval", ranges)
    numbers, members = blocks.index.to_series(name="block"), blocks.iloc[:, : data.ndim]
    table = table_of(pd.concat([numbers, members.map(len), figures], axis=1), 1 + data.ndim)
    for block, (row, own) in enumerate(zip(table.rows, members.itertuples(index=False), strict=True)):
        for axis, (labels, size) in enumerate(zip(own, data.shape, strict=True)):
            entry = _members(labels, _FEW_MEMBERS, f"block {block} {axis}")
            row[1 + axis] = (
                entry._replace(text=f"all {size:,}") if len(labels) == size > _FEW_MEMBERS else entry
            )
            table.numeric[1 + axis] = False
    return table._replace(exact=exact)


def group_table(clusters: pd.DataFrame, place: int) -> Table:
    """A row a cluster, with its surest members first, or if they are numbered in their order."""
    ranks = natural_ranks(clusters.index)
    order = np.argsort(-clusters["certainty"].round(2).to_numpy() if ranks is None else ranks, kind="stable")
    groups = clusters.rename_axis(None).iloc[order].groupby("cluster")
    frame = groups["certainty"].agg(size="size", certainty="mean").rename_axis("group").reset_index()
    table = table_of(frame.assign(members=""))
    for row, (group, own) in zip(table.rows, groups, strict=True):
        row[-1] = _members(own.index, 3 * _FEW_MEMBERS, f"group {place} {group}")
    return table


def _exact(frame: pd.DataFrame) -> list[list[Any]]:
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    return [[protect(own) if isinstance(own, str) else own for own in row] for row in rows]


def _entry(value: Any, kind: str) -> Entry:
    if pd.isna(value):
        return Entry("")
    if isinstance(value, bool | np.bool_):
        return Entry("yes" if value else "no")
    if isinstance(value, Integral):
        return Entry(f"{value:,}")
    if isinstance(value, Real):
        return Entry(
            f"{value:.1%}" if kind in _SHARES else number(float(value), 6 if kind == "observed" else 3)
        )
    text = str(value)
    return Entry(shorten(text, 60), shorten(text, len(text)) * (len(text) > 60))


def _members(labels: Any, few: int, key: str) -> Entry:
    return Entry(
        some_of(labels, few), members=key * (len(labels) > few or max(map(len, labels)) > SHOWN_LETTERS)
    )
