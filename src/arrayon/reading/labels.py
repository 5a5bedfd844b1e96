"""Labels are text, in the order first seen."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd

from arrayon.arrays import Ints
from arrayon.errors import ArrayonError

Place = Callable[[int], str]
"""Says where in the source the n-th entry stands, for a message."""
_WHOLE = re.compile(r"-?\d+(?:\.0+)?")


def as_text(label: object) -> str:
    """A label as its owner would write it: 3.0 is "3", and a date has no time of day."""
    if isinstance(label, str):
        # An accent may be typed as one character or as two, and both look the same.
        return unicodedata.normalize("NFC", str(label))
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, datetime) and label is not pd.NaT and label.time() == time():
        return label.date().isoformat()
    return label.decode(errors="replace") if isinstance(label, bytes) else str(label)


def text_index(labels: Any) -> pd.Index:
    return pd.Index([as_text(label) for label in labels], dtype=object)


def distinct_entries(column: Any) -> tuple[Ints, list[Any]]:
    """Each entry's position among the distinct entries of a column, and those. A gap is empty text."""
    try:
        codes, distinct = pd.Series(column, copy=False).factorize()
    except TypeError as error:
        raise ArrayonError(f"Labels and values must be text or numbers ({error}).") from error
    entries = [*distinct.tolist(), *[""] * bool((gaps := codes < 0).any())]
    codes[gaps] = len(distinct)
    return codes, entries


def encode(column: Any) -> tuple[Ints, pd.Index]:
    """As `distinct_entries`, but by their text."""
    codes, entries = distinct_entries(column)
    merged, texts = text_index(entries).factorize()
    return merged.astype(np.int32)[codes], pd.Index(texts, dtype=object)


def encode_labels(column: Any, place: Place) -> tuple[Ints, pd.Index]:
    codes, labels = encode(column)
    if "" in labels:
        raise ArrayonError(f"The label in {place(int(np.argmax(codes == labels.get_loc(''))))} is empty.")
    return codes, labels


def are_whole_numbers(labels: Iterable[str]) -> bool:
    return all(label.removeprefix("-").isdecimal() for label in labels)


def without_zero_fractions(labels: pd.Index) -> pd.Index | None:
    """If all are whole numbers, some perhaps written as 2.0: the labels as 2."""
    if not all(map(_WHOLE.fullmatch, labels)):
        return None
    return pd.Index([label.partition(".")[0] for label in labels], dtype=object)


def overlap(first: pd.Index, second: pd.Index) -> int:
    return int(first.isin(second).sum())
