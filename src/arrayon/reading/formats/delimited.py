"""Text whose fields are separated by commas, tabs, semicolons, bars or spaces."""

import csv
import io
import re
from collections import Counter
from typing import Any

import numpy as np

from arrayon.arrays import Ints
from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import parsing
from arrayon.reading.listing import check_size
from arrayon.reading.tables.grid import Grid
from arrayon.reading.values import is_number

DELIMITERS = "\t;|,"
SAMPLE_CHARACTERS = 2**16
MAX_COLUMNS = 100_000
COMMENT_MARKS = ("#", "%")
_OPENING = re.compile(r"(?:(?:[#%](?:[ #%].*)?|sep=.| *)\n)*+")
_LATE_COMMENT = re.compile(r"\n[#%] .*")
_PADDING = re.compile(r'(?<![^ \t\n])("[^"\n]*")|[ \t]{2,}|\t')
_NETWORKX_ATTRIBUTES = re.compile(r" \{(?:'weight':( [^,\n]*))?\}$", re.MULTILINE)


def text_grid(text: str, delimiter: str | None = None) -> Grid:
    opening = _OPENING.match(text + "\n" if "\n" not in text else text)
    assert opening is not None
    text, first_row = text[opening.end() :], opening.group().count("\n") + 1
    if not text.strip():
        raise ArrayonError("The file is empty.")
    if "\0" in text:
        line = first_row + text.count("\n", 0, text.index("\0"))
        raise ArrayonError(f"Line {line} has a NUL character. Is this a text file, in the encoding given?")
    with parsing("delimited text"):
        delimiter = delimiter or _delimiter(text)
        text = _regular(text, delimiter)
        width = _usual_width(text, delimiter)[0]
        if "#" in text or "%" in text:
            text = _LATE_COMMENT.sub(lambda line: _emptied(line, delimiter, width, first_row), text)
        return _parse(text, delimiter, width, first_row)


def _emptied(line: re.Match[str], delimiter: str, width: int, first_row: int) -> str:
    """A comment becomes its mark alone, lest its own commas make a row of it. "% change,3,4" is a row."""
    fields = _fields(line[0], delimiter)
    if delimiter == " " or len(fields) != width or not any(is_number(own.strip()) for own in fields[1:]):
        return line[0][:2]
    if line[0].startswith("\n%"):
        return line[0]
    row = first_row + line.string.count("\n", 0, line.end())
    raise ArrayonError(
        f"Row {row}, {line[0][1:40]!r}, may be a comment or data. Delete it, or quote its first field."
    )


def _delimiter(text: str) -> str:
    """The one that splits the most rows alike. Spaces are the last resort, since labels hold them too."""
    shares = {delimiter: _usual_width(text, delimiter)[1] for delimiter in DELIMITERS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 0.5 or shares[best] >= max(_usual_width(text, " ")[1], 0.01) else " "


def _usual_width(text: str, delimiter: str) -> tuple[int, float]:
    """The commonest number of fields above one in the first rows, and the share of rows that have it."""
    end = text.find("\n", SAMPLE_CHARACTERS)
    lines = (text if end < 0 else text[: max(end, text.find("\n", end + 1))]).split("\n")
    # Line by line, so that a quote that is open under the wrong delimiter swallows no other row.
    widths = [len(_fields(line, delimiter)) for line in lines if line.strip() and not line.startswith("# ")]
    counts = Counter(width for width in widths if width > 1)
    width = max(counts, key=lambda width: (counts[width], width), default=1)
    return width, counts[width] / max(len(widths), 1)


def _fields(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(None if delimiter == " " else delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _regular(text: str, delimiter: str) -> str:
    """Without the padding that would become part of a field, or an empty one."""
    if delimiter != " ":
        return re.sub(rf'(?<=[{delimiter}]) +(?="[^"])', "", text) if f'{delimiter} "' in text else text
    if "  " in text or "\t" in text:
        quoted = '"' in text
        text = (
            _PADDING.sub(lambda found: found[1] or " ", text)
            if quoted
            else re.sub(r"[ \t]{2,}|\t", " ", text)
        )
    text = text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
    return _NETWORKX_ATTRIBUTES.sub(r"\1", text) if " {" in text else text


def _parse(text: str, delimiter: str, width: int, first_row: int) -> Grid:
    if width > MAX_COLUMNS:
        raise ArrayonError(f"A row has {width:,} fields; the limit is {MAX_COLUMNS:,}.")
    check_size(width * text.count("\n"))
    codes, texts, odd = _split(text, delimiter, width)
    _check_quotes(texts, delimiter, width)
    lengths = np.full(len(codes) + len(odd), width, np.int32)
    kept = np.ones(len(lengths), bool)
    if odd:
        codes = np.insert(codes, np.array(list(odd)) - np.arange(len(odd)), 0, axis=0)
    for row, line in odd.items():
        fields = _fields(line, delimiter)
        kept[row], lengths[row] = not line.startswith(COMMENT_MARKS), len(fields)
        if kept[row] and any(field.strip() for field in fields[width:]):
            raise ArrayonError(f"Row {first_row + row} has {len(fields)} fields, but most rows have {width}.")
        codes[row] = np.arange(len(texts), len(texts) + width)
        texts.extend([*fields, *[""] * width][:width])
    grid = Grid.of(codes, texts, first_row + np.arange(len(codes)), lengths)
    return grid if kept.all() else grid.take(kept)


def _split(text: str, delimiter: str, width: int) -> tuple[Ints, list[str], dict[int, str]]:
    """Rows of `width` fields, as positions in a list of texts; and the other rows, by their number from 0."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(column) for column in range(width)]
    block_size = max(2**24, 4096 * width)
    table = arrow_csv.read_csv(
        io.BytesIO(text.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block_size),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    chunks = [chunk for column in table.columns for chunk in column.chunks]
    encoded = pa.chunked_array(chunks, pa.large_string()).dictionary_encode().combine_chunks()
    return encoded.indices.to_numpy().reshape(width, -1).T, encoded.dictionary.to_pylist(), odd


def _check_quotes(texts: list[str], delimiter: str, width: int) -> None:
    """A field that holds a further whole row began with a quote that was never closed."""
    for text in texts:
        if "\n" in text and delimiter != " " and text.partition("\n")[2].count(delimiter) >= width - 1:
            raise ArrayonError(f"The quote before {text[:40]!r} is not closed in its row.")
