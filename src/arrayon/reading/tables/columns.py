"""Which columns of a long table are axes, and which one holds the values."""

from itertools import combinations
from typing import NamedTuple, NoReturn

import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.labels import are_whole_numbers, as_text, encode
from arrayon.reading.options import Options, numbered_names, pick, several, spelled
from arrayon.reading.tables.headings import holds_remarks, is_familiar, names_labels, names_values, pairing
from arrayon.reading.values import mostly_numbers

SAMPLE_ROWS = 2000
MOST_UNASKED_AXES = 4


class Roles(NamedTuple):
    axes: list[int]
    value: int | None


def column_roles(table: pd.DataFrame, named: bool, options: Options) -> Roles:
    names = [as_text(name) if named else str(position) for position, name in enumerate(table.columns)]
    no_value = options.value == "none" and "none" not in names
    value = None if options.value is None or no_value else pick(options.value, names, "column")
    if options.axes is not None:
        axes = [pick(axis, names, "column") for axis in several(options.axes)]
        if len({*axes, value}) <= len(axes):
            raise ArrayonError("A column can be one axis or the value, but it is given twice.")
        return Roles(axes, value if options.value is not None else _value_beside(axes, table, names))
    columns = _without_remarks(table, names)
    if options.value is None:
        value = _value_by_heading(table, names, columns) if named else _value_by_content(table)
    axes = [column for column in columns if column != value]
    if len(axes) > MOST_UNASKED_AXES or _has_spare_columns(table, names, axes, value):
        _ask_for_columns(names, "Not every column seems to be an axis")
    return Roles(axes, value)


def holds_numbers(column: pd.Series) -> bool:
    return mostly_numbers(_sample(column))


def _sample(column: pd.Series) -> list[str]:
    codes, texts = encode(column.iloc[:: max(1, len(column) // SAMPLE_ROWS)])
    return [text.strip() for text in texts[codes]]


def _without_remarks(table: pd.DataFrame, names: list[str]) -> list[int]:
    """Notes and time stamps are no axes, unless the table has too few without them."""
    kept = [
        column for column, name in enumerate(names) if not holds_remarks(name, _sample(table.iloc[:, column]))
    ]
    return kept if sum(not names_values(names[column]) for column in kept) > 1 else list(range(len(names)))


def _value_beside(axes: list[int], table: pd.DataFrame, names: list[str]) -> int | None:
    others = [column for column in _without_remarks(table, names) if column not in axes]
    headed = [column for column in others if names_values(names[column])]
    likely = headed or [c for c in others if holds_numbers(table.iloc[:, c]) and not names_labels(names[c])]
    if len(likely) > 1:
        raise ArrayonError(
            f"Which column holds the values? The columns are {numbered_names(names)}. Give one, such as "
            f"{spelled('value', str(likely[-1]))}, or {spelled('value', 'none')} if rows only list links."
        )
    return likely[0] if likely else None


def _value_by_heading(table: pd.DataFrame, names: list[str], columns: list[int]) -> int | None:
    headed = [column for column in columns if names_values(names[column])]
    if headed and len(columns) < 3:
        raise ArrayonError(f"The table needs two columns of labels beside its values, {names[headed[-1]]!r}.")
    if headed or len(columns) < 3:
        return headed[-1] if headed else None
    numeric = [
        column
        for column in columns
        if holds_numbers(table.iloc[:, column])
        and not (names_labels(names[column]) or is_familiar(names[column]))
        and not any(pairing(names[column], names[other]) for other in columns if other != column)
    ]
    if columns[-1] in numeric:
        return columns[-1]
    if numeric:
        _ask_for_columns(names, f"Column {names[numeric[0]]!r} may hold values or labels")
    return None


def _value_by_content(table: pd.DataFrame) -> int | None:
    numeric = [holds_numbers(column) for _, column in table.items()]
    last = len(numeric) - 1
    if last < 2 or not numeric[last] or numeric == [True, False, True]:
        return None
    if all(numeric) and are_whole_numbers(_sample(table.iloc[:, last])):
        positions = [str(column) for column in range(last + 1)]
        raise ArrayonError(
            f"There is no header, and the last of the {last + 1} columns may hold values or labels. Give "
            f"{spelled('value', str(last))} for values, with {spelled('unlisted', 'zero')} or missing if "
            f"there are gaps; {spelled('axes', ','.join(positions))} for labels; "
            f"or {spelled('layout', 'matrix')}."
        )
    return last


def _has_spare_columns(table: pd.DataFrame, names: list[str], axes: list[int], value: int | None) -> bool:
    """A second measurement, a column after the value, or a code beside its name."""
    if len(axes) <= 2:
        return False
    if any(names_values(names[axis]) for axis in axes):
        return True
    if (
        (len(axes) > 3 and not all(is_familiar(names[axis]) for axis in axes))
        if value is None
        else axes[1] < value < axes[-1]
    ):
        return True
    numeric = [axis for axis in axes if not names_labels(names[axis]) and holds_numbers(table.iloc[:, axis])]
    if any("." in text for axis in numeric for text in _sample(table.iloc[:, axis])):
        return True
    return len(axes) > 3 and any(_one_to_one(table.iloc[:, list(pair)]) for pair in combinations(axes, 2))


def _one_to_one(pair: pd.DataFrame) -> bool:
    return 1 < len(pair.drop_duplicates()) == pair.nunique().min()


def _ask_for_columns(names: list[str], doubt: str) -> NoReturn:
    raise ArrayonError(
        f"{doubt}. The columns are {numbered_names(names)}. Give the columns of labels, such as "
        f"{spelled('axes', '0,1')}, and that of the values, such as {spelled('value', str(len(names) - 1))}, "
        f"with {spelled('unlisted', 'zero')} or missing if there are gaps. "
        f"For a table with a column an entity, give {spelled('layout', 'matrix')}."
    )
