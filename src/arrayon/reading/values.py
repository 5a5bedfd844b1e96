"""From what stands in the cells to numbers, or to categories."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arrayon.arrays import Bools, Floats
from arrayon.errors import ArrayonError
from arrayon.families.conjugate import MAX_CATEGORIES
from arrayon.reading.labels import Place, distinct_entries, text_index
from arrayon.reading.options import Options, spelled
from arrayon.reading.questions import OpenQuestionError

_DASHES = ("-", "\u2013", "\u2014")
UNOBSERVED = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", ".", *_DASHES})
_TRUTH = {"true": "1", "false": "0"}


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '\u2019\u00a0\u202f]\d{{3}})+|\d+)"
    return re.compile(
        rf"[-+\u2212]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf)", re.I | re.A
    )


_NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_SIGNS = {"\u2212": "-"} | dict.fromkeys(" '\u2019\u00a0\u202f", "")
_TO_PLAIN = {
    "point": str.maketrans(_SIGNS | {",": ""}),
    "comma": str.maketrans(_SIGNS | {".": "", ",": "."}),
}


class Values(NamedTuple):
    numbers: Floats
    """NaN where unobserved. Text counts from 1, which leaves 0 for a cell that is not listed."""
    categories: tuple[str, ...] = ()


def is_number(text: str) -> bool:
    """Whether it is meant as a number, even in a form such as (1.5), 12% or $3, which is then refused."""
    bare = text.strip("()%$\u20ac\u00a3- ")
    return text.lower() in _TRUTH or any(pattern.fullmatch(bare) for pattern in _NUMBER.values())


def is_unobserved(text: str) -> bool:
    return text.lower() in UNOBSERVED


def mostly_numbers(texts: Iterable[str]) -> bool:
    """Whether half the observed entries are numbers. The rest may be mistakes, which are reported later."""
    given = [text for text in texts if not is_unobserved(text)]
    return 2 * sum(map(is_number, given)) >= len(given)


def typed_number(text: str) -> float | str:
    """For a format that fixes how numbers are written. What is not such a number stays text."""
    try:
        return float(text)
    except ValueError:
        return text


def read_values(column: Any, place: Place, options: Options) -> Values:
    """Numbers if most entries are numbers, and then the others are refused; otherwise categories."""
    column = pd.Series(column, copy=False)
    if column.dtype.kind == "c":
        raise ArrayonError("The values are complex numbers, which no model takes.")
    if column.dtype.kind in "biuf":
        return Values(column.to_numpy(np.float64, na_value=np.nan))
    codes, entries = distinct_entries(column)
    distinct = text_index(entries)
    if options.decimal != "comma" and "_" not in "".join(distinct.tolist()) and not _may_be_grouped(distinct):
        with suppress(ValueError):  # all plain numbers, which is usual and much quicker
            return Values(np.where(distinct.isin(["", "NA"]), "nan", distinct).astype(np.float64)[codes])
    texts = np.array([text.strip() for text in distinct], object)
    given = ~_each(is_unobserved, texts)
    if "+" in texts:
        given |= np.isin(texts, _DASHES)  # beside a plus, a dash is a minus
    numeric, counts = _each(is_number, texts), np.bincount(codes, minlength=len(texts))

    def place_of(entry: int) -> str:
        return f"{texts[entry][:60]!r} in {place(int(np.argmax(codes == entry)))}"

    mostly = 2 * counts[numeric].sum() >= counts[given].sum()
    mostly &= all(map(is_number, options.level_names))
    if not (given & ~numeric).any() or (
        mostly if options.kind in (None, "ordinal") else options.kind != "categorical"
    ):
        # A fraction that the source holds as a number has no decimal mark to doubt.
        typed = _each(lambda entry: isinstance(entry, Real | Decimal), entries)
        typed &= _each(lambda text: "." in text, texts)
        numbers = _numbers(np.where(typed, "", texts), given & ~typed, place_of, options)
        numbers[typed] = texts[typed].astype(np.float64)
        return Values(numbers[codes])
    categories = pd.Index(sorted(set(texts[given])), dtype=object)
    if len(categories) > MAX_CATEGORIES:
        raise ArrayonError(
            f"The values are text, such as {place_of(int(np.argmax(given & ~numeric)))}, and fall in "
            f"{len(categories):,} categories; the limit is {MAX_CATEGORIES}."
        )
    return Values(np.where(given, categories.get_indexer(texts) + 1.0, np.nan)[codes], tuple(categories))


def _each(test: Any, texts: Any) -> Bools:
    return np.fromiter((bool(test(text)) for text in texts), bool, len(texts))


def _numbers(texts: np.ndarray, given: Bools, place_of: Place, options: Options) -> Floats:
    texts = np.array([_TRUTH.get(text.lower(), text) for text in texts], object)
    mark = options.decimal or _decimal_mark(texts, given, place_of)
    faulty = given & ~_each(_NUMBER[mark].fullmatch, texts)
    if faulty.any():
        raise ArrayonError(
            f"Cannot read {place_of(int(np.argmax(faulty)))} as a number with a decimal {mark}. Correct it, "
            f"write NA if it is unobserved, or give {spelled(kind='categorical')}."
        )
    numbers = np.full(len(texts), np.nan)
    numbers[given] = [float(text.translate(_TO_PLAIN[mark])) for text in texts[given]]
    return numbers


def _decimal_mark(texts: np.ndarray, given: Bools, place_of: Place) -> str:
    """The mark under which more of the numbers can be read."""
    doubtful = "." if _may_be_grouped(texts) else ","
    marked = given & _each(lambda text: doubtful in text, texts)
    if not marked.any():
        return "point"
    readable = {mark: _each(pattern.fullmatch, texts).sum() for mark, pattern in _NUMBER.items()}
    if readable["point"] == readable["comma"] == given.sum():
        raise OpenQuestionError(
            f"The {doubtful!r} of {place_of(int(np.argmax(marked)))} may mark thousands or decimals.",
            {"decimal": "point"},
            {"decimal": "comma"},
        )
    return max(readable, key=readable.__getitem__)


def _may_be_grouped(texts: Any) -> bool:
    """Whether every point could separate thousands, as in 1.425 beside 853."""
    grouped = (_NUMBER["comma"].fullmatch(text) for text in texts if "." in text and text != ".")
    plain = (text.isdecimal() and text != "0" for text in texts)
    return any("." in text for text in texts) and all(grouped) and any(plain)
