"""What the names of columns say about them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from arrayon.reading.values import mostly_numbers

_ORDERED = [
    ("from", "to"),
    ("head", "tail"),
    ("subject", "object"),
    ("origin orig", "destination dest"),
    ("src", "dst dest"),
    ("sender", "receiver recipient"),
    ("exporter", "importer"),
    ("citing", "cited"),
    ("follower", "followee followed"),
    ("parent", "child"),
    ("winner", "loser"),
    ("pre", "post"),
    ("ego", "alter"),
]
# Graph programs write "source" and "target" over undirected edges too.
_UNORDERED = [("source", "target"), ("1", "2"), ("a", "b"), ("u", "v"), ("i", "j")]
_VALUES = (
    "value values val weight weights count counts n freq frequency rating score amount flow total "
    "strength sign vote answer response outcome"
)
_LABELS = "id relation predicate rel layer type year month week day date time period wave node entity"
_REMARKS = "note notes comment comments remark remarks description"
_OTHER = "user item row column col name"


def words(name: str) -> list[str]:
    """The parts of `SrcNodeId`, `orig_reg` or `node1`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+", name)]


def pairing(first: str, second: str) -> Literal["ordered", "unordered"] | None:
    """Whether two names are the two ends of a link, and if so whether they give it a direction."""
    one, other = set(words(first)), set(words(second))
    if _match(_ORDERED, one, other) or _match(_ORDERED, other, one):
        return "ordered"
    own = (one - other, other - one)
    if max(map(len, own)) <= 1 and (_match(_UNORDERED, *own) or _match(_UNORDERED, *own[::-1])):
        return "unordered"
    return "unordered" if one and one == other else None


def names_values(name: str) -> bool:
    return " ".join(words(name)) in _VALUES.split()


def names_labels(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdecimal()]
    return bool(parts) and parts[-1] in _LABELS.split() and (len(parts) == 1 or parts[-1] == "id")


def holds_remarks(name: str, texts: Sequence[str] = ()) -> bool:
    """A time stamp, or text under a heading such as "notes". Numbers under "Note" are marks."""
    numbers = any(texts) and mostly_numbers(texts)
    return name.lower() == "timestamp" or (name.lower() in _REMARKS.split() and not numbers)


def is_familiar(name: str) -> bool:
    """Whether this is a word that people put over a column, and not one they would use as a label."""
    known = " ".join([_VALUES, _LABELS, _OTHER, "source target", *(" ".join(pair) for pair in _ORDERED)])
    parts = words(name)
    return bool(parts) and all(len(word) > 1 and word in known.split() for word in parts)


def are_headings(names: Iterable[str]) -> bool:
    """Whether a row is surely the header of a long table: two or more, and most, are familiar."""
    familiar = [is_familiar(name) for name in names if name and not holds_remarks(name)]
    return sum(familiar) >= max(2, len(familiar) // 2 + 1)


def _match(pairs: list[tuple[str, str]], one: set[str], other: set[str]) -> bool:
    return any(one & set(start.split()) and other & set(end.split()) for start, end in pairs)
