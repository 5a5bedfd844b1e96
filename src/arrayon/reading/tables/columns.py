"""Which columns of a long table are axes, and which one holds the values."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.labels import are_whole_numbers, as_text, encode
from arrayon.reading.listing import MAX_AXES
from arrayon.reading.options import Options, mention, numbered_names, pick, picks
from arrayon.reading.questions import Choice, OpenQuestionError
from arrayon.reading.tables.headings import holds_remarks, is_familiar, names_labels, names_values, pairing
from arrayon.reading.tables.layout import MOST_LONG_COLUMNS
from arrayon.reading.values import mostly_numbers

SAMPLE_ROWS = 2000
MOST_UNASKED_AXES = 4
_MOST_OFFERED_VALUES = 5
_UNIX_TIME = re.compile(r"([5-9]|1\d|20)\d{8}(\d{3})?")  # seconds or milliseconds, from 1985 to 2036


class Roles(NamedTuple):
    axes: list[int]
    value: int | None


def column_roles(table: pd.DataFrame, named: bool, options: Options) -> Roles:
    columns = _Columns(table, named, options)
    names, value = columns.names, columns.told_value
    axes = picks(options.axes, names)
    given = [*axes, *columns.dropped, value]
    if len(set(given)) < len(given):
        raise ArrayonError("A column can be one axis, the value or dropped, but it is given twice.")
    if options.axes is not None:
        return Roles(axes, value if options.value is not None else columns.value_beside(axes))
    if options.value is None:
        value = columns.value_by_heading() if named else columns.value_by_content()
    axes = [column for column in columns.kept if column != value]
    if len(axes) > MOST_UNASKED_AXES or columns.has_spare(axes, value):
        raise columns.question("Not every column seems to be an axis")
    return Roles(axes, value)


class _Columns:
    """Columns go by their position in the whole table, whichever of them are dropped."""

    def __init__(self, table: pd.DataFrame, named: bool, options: Options) -> None:
        self.table, self.named, self.options = table, named, options
        self.names = names = [as_text(name) if named else str(at) for at, name in enumerate(table.columns)]
        no_value = options.value == "none" and "none" not in names
        self.told_value = None if options.value is None or no_value else pick(options.value, names, "column")
        self.dropped = sorted(set(picks(options.drop, names)))
        self._samples: dict[int, list[str]] = {}
        self.kept = self._without_remarks([at for at in range(len(names)) if at not in self.dropped])

    def value_beside(self, axes: list[int]) -> int | None:
        others = [column for column in self.kept if column not in axes]
        headed = [column for column in others if names_values(self.names[column])]
        likely = headed or [c for c in others if self._holds_numbers(c) and not names_labels(self.names[c])]
        if len(likely) > 1 or (likely and not headed and self._holds_times(likely[0])):
            values = [mention(self.names, column) for column in likely if not self._holds_times(column)]
            raise OpenQuestionError(
                f"Which column holds the values, if any? {self._listed()}",
                *({"value": value} for value in [*values[:_MOST_OFFERED_VALUES], "none"]),
            )
        return likely[0] if likely else None

    def value_by_heading(self) -> int | None:
        headed = [column for column in self.kept if names_values(self.names[column])]
        if headed and len(self.kept) < 3:
            raise ArrayonError(
                f"The table needs two columns of labels beside its values, {self.names[headed[-1]]!r}."
            )
        if headed or len(self.kept) < 3:
            return headed[-1] if headed else None
        numeric = self._measurements()
        if self.kept[-1] in numeric:
            return self.kept[-1]
        if numeric:
            raise self.question(f"Column {self.names[numeric[0]]!r} may hold values or labels")
        return None

    def value_by_content(self) -> int | None:
        numeric = [self._holds_numbers(column) for column in self.kept]
        if len(numeric) < 3 or not numeric[-1] or numeric == [True, False, True]:
            return None
        last = self.kept[-1]
        if (all(numeric) and are_whole_numbers(self._sample(last))) or self._holds_times(last):
            raise self.question("There is no header, and the last column may hold values or labels")
        return last

    def has_spare(self, axes: list[int], value: int | None) -> bool:
        """A second measurement, a column after the value, or a code beside its name."""
        if len(axes) <= 2:
            return False
        names = [self.names[axis] for axis in axes]
        unfamiliar = len(axes) > 3 and not all(map(is_familiar, names))
        if any(map(names_values, names)) or (unfamiliar if value is None else axes[1] < value < axes[-1]):
            return True
        numeric = [axis for axis in axes if not names_labels(self.names[axis]) and self._holds_numbers(axis)]
        if any("." in text for axis in numeric for text in self._sample(axis)):
            return True
        pairs = (self.table.iloc[:, list(pair)] for pair in combinations(axes, 2))
        return len(axes) > 3 and any(
            1 < len(pair.drop_duplicates()) == pair.nunique().min() for pair in pairs
        )

    def question(self, doubt: str) -> OpenQuestionError:
        choices: list[Choice] = [
            {
                "axes": ",".join(mention(self.names, axis) for axis in axes),
                "value": "none" if value is None else mention(self.names, value),
            }
            for axes, value in self._likely_roles()
            if self.options.value is None or value == self.told_value
        ]
        if self.options.value is None and not any(map(self._holds_times, self.kept)):
            keyed = (
                self.named
                and len(self.kept) > MOST_LONG_COLUMNS
                and self.table.iloc[:, self.kept[0]].is_unique
            )
            choices.insert(0 if keyed else len(choices), {"layout": "matrix"})
        return OpenQuestionError(
            f"{doubt}. {self._listed()} Any of them can be given as axes and value.",
            *choices,
        )

    def _listed(self) -> str:
        if self.named:
            return f"The columns are {numbered_names(self.names)}."
        return f"The columns start with {numbered_names(list(map(as_text, self.table.iloc[0])))}."

    def _likely_roles(self) -> Iterator[Roles]:
        """Examples for the user to choose from, and never a reading by themselves."""
        columns = [column for column in self.kept if column != self.told_value]
        timeless = [column for column in columns if not self._holds_times(column)]
        columns = timeless if len(timeless) > 1 else columns
        numeric = self._measurements()
        axes = self._needed([column for column in columns if column not in numeric])
        axes = axes if len(axes) > 1 else sorted([*axes, *(c for c in columns if c not in axes)][:2])
        values = [column for column in columns if column in numeric and column not in axes]
        likeliest = values[::-1] if self.named else values
        for value in [*likeliest[:_MOST_OFFERED_VALUES], self.told_value]:
            yield Roles(axes, value)
        if not self.named and len(columns) == 3:
            yield from (Roles(columns, self.told_value), Roles(columns[1:], self.told_value))
        elif not self.named and len(columns) > 3 and values:
            yield Roles(columns[:-1], columns[-1])

    def _needed(self, columns: list[int]) -> list[int]:
        """Those that tell more rows apart than the ones before them do, and both ends of a link."""
        needed: list[int] = []
        distinct = 0
        for column in columns[:MAX_AXES]:
            more = len(self.table.iloc[:, [*needed, column]].drop_duplicates())
            if more > distinct or (len(needed) == 1 and pairing(self.names[needed[0]], self.names[column])):
                needed, distinct = [*needed, column], more
        return needed if len(needed) > 1 else columns[:2]

    def _measurements(self) -> list[int]:
        """Numbers under a heading that does not speak of labels."""
        return [
            column
            for column in self.kept
            if not (self.named and self._heads_labels(column)) and self._holds_numbers(column)
        ]

    def _heads_labels(self, column: int) -> bool:
        name = self.names[column]
        paired = any(pairing(name, self.names[other]) for other in self.kept[:MAX_AXES] if other != column)
        return paired or names_labels(name) or (is_familiar(name) and not names_values(name))

    def _without_remarks(self, columns: list[int]) -> list[int]:
        """Notes, time stamps and the closing dots of N-Triples are no axes, if enough others are left."""
        kept = [c for c in columns if not holds_remarks(self.names[c], self._sample(c))]
        if not self.named and len(kept) > 3 and (self.table.iloc[:, kept[-1]] == ".").all():
            kept.pop()
        return kept if sum(not names_values(self.names[column]) for column in kept) > 1 else columns

    def _holds_numbers(self, column: int) -> bool:
        return mostly_numbers(self._sample(column))

    def _holds_times(self, column: int) -> bool:
        return all(map(_UNIX_TIME.fullmatch, self._sample(column)))

    def _sample(self, column: int) -> list[str]:
        if column not in self._samples:
            codes, texts = encode(self.table.iloc[:: max(1, len(self.table) // SAMPLE_ROWS), column])
            self._samples[column] = [text.strip() for text in texts[codes]]
        return self._samples[column]
