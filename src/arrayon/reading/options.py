"""What a user can say about a source, and the way a message tells them to say it."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import starmap
from typing import Any, Literal, Self, get_args

import numpy as np

from arrayon.data.relational import Unlisted
from arrayon.errors import ArrayonError, check_choice, check_flag, near_matches
from arrayon.families.table import Kind
from arrayon.reading.labels import as_text

Duplicates = Literal["sum", "mean", "max", "min", "first", "last"]
Layout = Literal["long", "matrix"]
Decimal = Literal["point", "comma"]
type Column = str | int
"""A column or an axis, by name or by position from 0."""
type Columns = str | Sequence[Column]
"""Several, as a sequence or as comma-separated text."""

_CHOICES = {
    "kind": Kind,
    "unlisted": Unlisted,
    "duplicates": Duplicates,
    "layout": Layout,
    "decimal": Decimal,
}
_SWITCHED_OFF = {"undirected": "--directed", "self_loops": "--no-self-loops"}


@dataclass(frozen=True)
class Options:
    """None leaves a matter to the source. `arrayon.read` describes each field."""

    axes: Columns | None = None
    value: Column | None = None
    drop: Columns | None = None
    kind: Kind | None = None
    levels: str | Sequence[str | float] | None = None
    unlisted: Unlisted | None = None
    undirected: bool | None = None
    same_entities: bool | Columns | None = None
    self_loops: bool | None = None
    duplicates: Duplicates | None = None
    layout: Layout | None = None
    header: bool | None = None
    row_labels: bool | None = None
    decimal: Decimal | None = None
    sheet: Column | None = None
    variable: str | None = None
    encoding: str | None = None
    time: Column | None = None
    every: str | float | None = None
    beside: tuple[str, ...] = ()
    """Columns that hold side information. Users name them as `covariates` or `exposure`."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), get_args(choices))
        for name in ("undirected", "self_loops", "header", "row_labels"):
            check_flag(name, getattr(self, name), optional=True)
        if self.levels is not None and self.kind not in (None, "ordinal"):
            raise ArrayonError(f"Only ordinal data has levels, and kind is {self.kind!r}.")
        if isinstance(self.same_entities, str) and self.same_entities.lower() in ("true", "false"):
            object.__setattr__(self, "same_entities", self.same_entities.lower() == "true")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Options:
        known = [field.name for field in fields(cls) if field.name != "beside"]
        for name in given.keys() - known:
            raise ArrayonError(f"Unknown option {name!r}.{near_matches(name, known)}")
        return cls(**given)

    @property
    def level_names(self) -> list[str]:
        return [] if self.levels is None else list(map(as_text, several(self.levels)))

    @property
    def expects_text(self) -> bool:
        """Whether the user has said that a word among the values is no mistake."""
        return self.kind == "categorical" or any(name[:1].isalpha() for name in self.level_names)

    def or_else(self, **defaults: Any) -> Self:
        """With these for the options that the user left open."""
        return replace(self, **{name: own for name, own in defaults.items() if getattr(self, name) is None})


def several(columns: Any) -> list[Column]:
    if isinstance(columns, str):
        return [column.strip() for column in columns.split(",")]
    return list(columns) if np.iterable(columns) else [columns]


def pick(wanted: Column, names: Sequence[str], what: str) -> int:
    """The position of a column, an axis or a sheet that is given by name or else by position."""
    found = [position for position, name in enumerate(names) if name == wanted]
    if isinstance(wanted, str) and not found:
        found = [position for position, name in enumerate(names) if _bare(name) == _bare(wanted)]
    if len(found) > 1:
        raise ArrayonError(f"The {what} name {wanted!r} stands at positions {found}. Give a position.")
    if found:
        return found[0]
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    raise ArrayonError(f"Unknown {what} {wanted!r}. Give a name or a position: {numbered_names(names)}.")


def picks(wanted: Columns | None, names: Sequence[str]) -> list[int]:
    return [] if wanted is None else [pick(column, names, "column") for column in several(wanted)]


def _bare(name: str) -> str:
    """A header may start with a comment mark, as in `#node1`."""
    return name.removeprefix("#").casefold()


def mention(names: Sequence[str], position: int) -> str:
    """What `pick` takes for this position: its name if that is unique and plain, or else its number."""
    name = names[position]
    usable = name.isprintable() and name == name.strip() and "," not in name and 0 < len(name) <= 60
    return name if usable and list(names).count(name) == 1 else str(position)


def numbered_names(names: Sequence[str], most: int = 12) -> str:
    shown = [f"{position} {name[:60]!r}" for position, name in enumerate(names[:most])]
    return ", ".join(shown + ["..."] * (len(names) > most))


def spelled(**options: str | bool) -> str:
    """Options as they are typed in Python and, in brackets, on the command line."""
    keywords = (
        f"{name}={json.dumps(value, ensure_ascii=False) if isinstance(value, str) else value}"
        for name, value in options.items()
    )
    return f"{', '.join(keywords)} ({' '.join(starmap(_flag, options.items()))})"


def _flag(name: str, value: str | bool) -> str:
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, str):
        return f"{flag} {shlex.quote(value)}"
    if name == "same_entities":
        return f"{flag} {str(value).lower()}"
    return flag if value else _SWITCHED_OFF.get(name, f"--no-{flag[2:]}")
