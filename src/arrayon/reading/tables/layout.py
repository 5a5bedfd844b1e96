"""Whether a table is long or a matrix, judged from its headings and a sample of its cells as text."""

from itertools import pairwise, takewhile

import numpy as np

from arrayon.reading.options import Layout, Options
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.tables.headings import (
    are_headings,
    is_familiar,
    names_labels,
    names_values,
    pairing,
    words,
)
from arrayon.reading.values import is_number, is_unobserved, mostly_numbers

SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 40
MOST_LONG_COLUMNS = 5


def infer_layout(
    names: list[str] | None, sample: np.ndarray, shape: tuple[int, int], keyed: bool, options: Options
) -> Layout:
    """`keyed` says that no two rows have the same first entry."""
    if options.layout is not None:
        return options.layout
    if options.value is not None or options.beside or options.every is not None:
        return "long"
    if options.row_labels is not None:
        return "matrix"
    if names is not None and _labels_both_ways(names, sample, keyed):
        return "matrix"
    if (
        options.axes is not None
        or options.time is not None
        or (names is not None and _heads_long_table(names, sample))
    ):
        return "long"
    return "matrix" if _holds_matrix(names, sample, shape, keyed) else "long"


def label_columns(names: list[str] | None, sample: np.ndarray, row_labels: bool | None) -> int:
    """How many columns at the left of a matrix hold labels."""
    if row_labels is not None and not row_labels:
        return 0
    if left := _evident_label_columns(names, sample):
        return left
    ids = len(set(sample[:, 0])) == len(sample) and all(text.isdecimal() for text in sample[:, 0])
    if row_labels or not ids or names is None or is_number(names[0]):
        return int(bool(row_labels))
    headed = names_labels(names[0]) or is_familiar(names[0]) or mostly_numbers(names[1:])
    if headed or (len(sample) > MOST_LONG_COLUMNS and counts_up(sample[:, 0])):
        return 1
    raise OpenQuestionError(
        f"The first column, {names[0][:60]!r}, has another whole number in each row: labels, or values?",
        {"row_labels": True},
        {"row_labels": False},
    )


def check_no_words(names: list[str], sample: np.ndarray) -> None:
    """Among a matrix's columns of numbers, one without any describes the rows and is no entity."""
    numeric = [any(map(is_number, column)) for column in sample.T]
    worded = [
        name
        for name, column, numbers in zip(names, sample.T, numeric, strict=True)
        if not numbers and not all(map(is_unobserved, column))
    ]
    if worded and any(numeric):
        raise OpenQuestionError(
            f"Column {worded[0][:60]!r} holds text, but other columns of the matrix hold numbers. "
            "It may be one to drop.",
            {"drop": ",".join(worded)},
            *[{"kind": "categorical"}] * (len(worded) > sum(numeric)),
        )


def _evident_label_columns(names: list[str] | None, sample: np.ndarray) -> int:
    corner = len(list(takewhile(lambda name: name == "", names or [])))
    lower = sample[len(sample) // 3 :]  # below any further rows of headings
    worded = len(list(takewhile(lambda column: not mostly_numbers(column), lower.T)))
    if names and corner and "" in names[corner:]:
        # A row of group names may start further right than the labels end.
        return 1 + max(
            column for column in range(corner) if column == 0 or not mostly_numbers(lower[:, column])
        )
    if corner:
        return corner
    if worded == sample.shape[1]:
        return int(len(set(sample[:, 0])) == len(sample))
    return worded


def counts_up(texts: np.ndarray) -> bool:
    """Whether these are whole numbers that rise in equal steps, as ids and years do."""
    if not all(text.isdecimal() and len(text) < 19 for text in texts):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(texts)}
    return len(steps) == 1 and steps.pop() > 0


def numbers_the_rows(names: list[str], sample: np.ndarray) -> bool:
    """Whether the first column is the index that pandas and R write under an empty heading."""
    return (
        names[0] in ("", "Unnamed: 0") and len(names) > 2 and all(text.isdecimal() for text in sample[:, 0])
    )


def _labels_both_ways(names: list[str], sample: np.ndarray, keyed: bool) -> bool:
    if numbers_the_rows(names, sample) and _heads_long_table(names, sample):
        return False
    return names[0] == "" or (keyed and len(names) > 2 and set(names[1:]) <= set(sample[:, 0]))


def _heads_long_table(names: list[str], sample: np.ndarray) -> bool:
    if numbers_the_rows(names, sample):
        return _heads_long_table(names[1:], sample[:, 1:]) or not mostly_numbers(sample[:, 1])
    if are_headings(names) or pairing(*names[:2]) == "ordered":
        return True
    if len(names) <= MOST_LONG_COLUMNS:
        return names_values(names[-1])
    in_words = not any(map(mostly_numbers, sample.T[:2])) and mostly_numbers(sample[:, 2:].ravel())
    # Two columns that only tell the rows apart together name a cell, and not a row of a matrix.
    repeating = all(len(set(column)) < len(sample) for column in sample.T if not mostly_numbers(column))
    return all(map(names_labels, names[:2])) or (in_words and (repeating or pairing(*names[:2]) is not None))


def _heads_ids(names: list[str]) -> bool:
    """Whether the first heading speaks of ids, and no other of labels."""
    alone = not any(names_labels(name) or is_familiar(name) for name in names[1:])
    return names[0].lower() == "id" or (words(names[0])[-1:] == ["id"] and alone)


def _holds_matrix(names: list[str] | None, sample: np.ndarray, shape: tuple[int, int], keyed: bool) -> bool:
    numeric = [mostly_numbers(column) for column in sample[len(sample) // 3 :].T]
    wide = shape[1] > MOST_LONG_COLUMNS
    if all(numeric):
        # The labels of a long table are whole numbers, and there are more of them than 0 and 1.
        labels = set(sample[:, :-1].ravel() if shape[1] > 2 else sample.ravel())
        values = not all(text.isdecimal() for text in labels) or labels <= {"0", "1"}
        by_id = keyed and names is not None and _heads_ids(names) and shape[1] > 2
        return wide or by_id or (values and (shape[1] > 2 or shape[0] == 2)) or shape[0] == shape[1] > 3
    if sum(numeric) > len(numeric) / 2 and not numeric[0]:
        return wide or (keyed and all(numeric[1:]) and (names is not None or shape[1] > 3))
    # A matrix of categories has the same few in every column.
    answers = {text for text in sample[:, 1:].ravel() if not is_unobserved(text)}
    return (
        wide and not any(numeric[1:]) and len(answers) <= 2 * max(len(set(column)) for column in sample.T[1:])
    )
