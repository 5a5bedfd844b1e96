"""Where a table starts, and whether its first row names the columns."""

import re
from dataclasses import replace

import numpy as np

from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.tables.grid import EMPTY, Grid
from arrayon.reading.tables.headings import are_headings, names_values, pairing
from arrayon.reading.tables.layout import SAMPLE_ROWS
from arrayon.reading.values import is_number, is_unobserved, mostly_numbers

MOST_TITLE_ROWS = 30
UNLIKELY = 0.02
_DIGITS = re.compile(r"\d+")


def without_title(grid: Grid) -> Grid:
    """Drop lines of a single field at the top, and a block of notes that an empty row sets off."""
    filled = grid.take(slice(MOST_TITLE_ROWS)).filled
    counts = filled.sum(axis=1)
    start = 0
    for row in range(1, len(counts)):
        above = filled[:row][counts[:row] > 0]
        if len(above) == 0 or (counts[row] < 2 and filled[row, 0]) or counts[row] == 0:
            continue
        titles = above[:, 0].all() and counts[:row].max() == 1
        wider = counts[row] > 2 or not filled[row, 0]
        notes = above[:, 0].all() and counts[row - 1] == 0 and not above[:, 2:].any() and wider
        headed = (counts[row - 1] == 0 or counts[:row].max() < counts[row]) and are_headings(grid.text(row))
        if titles or notes or headed:
            start = row
    return grid.take(slice(start, None))


def with_corner(grid: Grid) -> Grid:
    """R leaves out the field above the row names, so that its header is one field short."""
    if grid.height < 2 or grid.lengths[0] != grid.columns[-1] - 1 or not is_distinct(grid.codes[1:, 0]):
        return grid
    codes, lengths = grid.codes.copy(), grid.lengths.copy()
    codes[0], lengths[0] = np.roll(codes[0], 1), grid.columns[-1]
    return replace(grid, codes=codes, lengths=lengths)


def is_distinct(codes: np.ndarray) -> bool:
    """Whether a row or a column could be the labels of an axis: no gap, and no text twice."""
    enough_texts = codes.max(initial=0) >= len(codes)  # spares counting the rows of a long table
    return bool(enough_texts and (codes != EMPTY).all() and np.bincount(codes).max(initial=0) <= 1)


def has_header(grid: Grid) -> bool:
    """For a long table. The first rule that applies decides."""
    first, below = grid.text(0), grid.text(slice(1, SAMPLE_ROWS))
    if are_headings(first):
        return True
    if grid.height == 1 or (grid.codes[1:] == grid.codes[0])[:, first != ""].any():
        return False
    if any(heads_numbers(name, column) for name, column in zip(first, below.T, strict=True)):
        return True
    if np.isin(grid.codes[1:], grid.codes[0, first != ""]).any() or _resembles(first, below):
        return False
    headed = names_values(first[-1]) or any(pairing(first[0], other) for other in first[1:])
    chance = _chance_of_all_new(grid)
    if headed or chance < UNLIKELY or all(len(text) == 1 for text in first):
        return True
    if chance > 0.5 and grid.width > 2:
        return False
    raise header_question(grid)


def header_question(grid: Grid) -> OpenQuestionError:
    start = tuple(text[:40] for text in grid.text(0)[:6])
    return OpenQuestionError(
        f"Row {grid.rows[0]}, {start}, may name the columns or be data.", {"header": True}, {"header": False}
    )


def heads_numbers(name: str, column: np.ndarray) -> bool:
    """A word above numbers, or above codes that all have a digit."""
    if is_number(name) or is_unobserved(name) or all(map(is_unobserved, column)):
        return False
    coded = len(column) >= 5 and all(map(_DIGITS.search, column))
    return mostly_numbers(column) or (coded and not _DIGITS.search(name))


def _outline(text: str) -> str:
    return _DIGITS.sub("#", text.casefold())


def _resembles(first: np.ndarray, below: np.ndarray) -> bool:
    """Whether the first row has a number, a code like those below it, or only single letters as they do."""
    outlines = {_outline(text) for text in below.ravel()}
    coded = any(is_number(text) or (_DIGITS.search(text) and _outline(text) in outlines) for text in first)
    return coded or all(len(text) == 1 for text in [*first, *below.ravel()])


def _chance_of_all_new(grid: Grid) -> float:
    """That a row of data has only labels that no other row has (Good and Turing's estimate)."""
    once = [(np.count_nonzero(np.bincount(column) == 1) + 1) / grid.height for column in grid.codes[1:].T]
    return float(np.prod(once))
