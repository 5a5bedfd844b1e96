"""Tables of side information, from a frame or a file: labels, and columns of numbers or categories."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arrayon.arrays import Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.arrow import as_pandas
from arrayon.reading.labels import as_text, encode, overlap, text_index, without_zero_fractions
from arrayon.reading.options import Options
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.times import period_positions
from arrayon.reading.values import is_unobserved, mostly_numbers, read_values


class SideTable(NamedTuple):
    frame: pd.DataFrame
    """With text for its headings, and with labels in columns and not in its index."""
    name: str
    typed: bool = True
    """Whether a column of pandas's categories was meant as one. A file's are all stored so."""

    @classmethod
    def of(cls, source: Any, name: str, options: Options) -> SideTable:
        if isinstance(source, SideTable):
            return source
        if isinstance(source, str | os.PathLike):
            from arrayon.reading.files import read_frame  # which reads side tables in turn

            frame, typed = read_frame(source, options)
            return cls.of(frame, Path(source).name.partition(".")[0], options)._replace(typed=typed)
        frame = (
            source.to_frame(name if source.name is None else source.name)
            if isinstance(source, pd.Series)
            else as_pandas(source)
        )
        if not isinstance(frame, pd.DataFrame):
            raise ArrayonError(f"Give {name} as a DataFrame or a path, since they are matched by label.")
        if any(own is not None for own in frame.index.names) or frame.index.dtype.kind not in "iu":
            frame = frame.rename_axis([own or "" for own in frame.index.names]).reset_index(
                allow_duplicates=True
            )
        return cls(frame.set_axis(text_index(frame.columns), axis=1), name)

    def with_index(self) -> SideTable:
        """For a frame whose index of whole numbers turns out to hold the labels."""
        return self._replace(frame=self.frame.rename_axis("").reset_index(allow_duplicates=True))

    def named(self, name: str) -> int | None:
        return next(
            (place for place, own in enumerate(self.frame.columns) if own.casefold() == name.casefold()), None
        )

    def labels(self, column: int, known: pd.Index) -> tuple[Ints, pd.Index]:
        codes, labels = encode(self.frame.iloc[:, column])
        if (whole := without_zero_fractions(labels)) is not None:
            labels = labels.where(labels.isin(known), whole)
        return codes, labels

    def shared_with(self, column: int, known: pd.Index) -> int:
        return overlap(self.labels(column, known)[1], known)

    def positions(self, column: int, data: RelationalArray, axis: int) -> Ints:
        """With -1 for a label that the array lacks."""
        codes, labels = self.labels(column, data.labels[axis])
        found = (
            period_positions(data, labels)
            if axis == data.side.time
            else data.labels[axis].get_indexer(labels)
        )
        if not (found >= 0).any():
            raise ArrayonError(
                f"No label of {self.name} is on axis {data.axes[axis]!r}: it has {list(labels[:3])}, "
                f"and the axis {list(data.labels[axis][:3])}."
            )
        return found[codes]

    def is_matrix(self, known: pd.Index) -> bool:
        return 2 * overlap(self.frame.columns, known) >= self.frame.shape[1] - 1 > 0

    def as_pairs(self) -> SideTable:
        """From a matrix with labels in its header and first column, a row for each of its cells."""
        rows, body = self.frame.iloc[:, 0].to_numpy(), self.frame.iloc[:, 1:]
        pairs = {
            0: rows.repeat(body.shape[1]),
            1: np.tile(body.columns, len(rows)),
            2: body.to_numpy().ravel(),
        }
        return self._replace(frame=pd.DataFrame(pairs).set_axis(["", "", self.name], axis=1))

    def heading(self, column: int) -> str:
        return (
            self.name
            if self.frame.columns[column].casefold() in ("", "value")
            else self.frame.columns[column]
        )

    def values(
        self, column: int, options: Options, as_categories: bool = False
    ) -> tuple[Floats, tuple[str, ...]]:
        """Numbers, or positions in the categories; NaN where there is none."""
        own, heading = self.frame.iloc[:, column], self.frame.columns[column]
        stated = self.typed and isinstance(own.dtype, pd.CategoricalDtype)
        if as_categories or stated or not (own.dtype.kind in "biuf" or mostly_numbers(encode(own)[1])):
            codes, texts = encode(own)
            texts = texts.str.strip()
            if not stated:  # spellings that differ only in case are one category, under the commonest
                commonest = texts[np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable")]
                spellings = {text.casefold(): text for text in commonest[::-1]}
                texts = texts.map(lambda text: spellings[text.casefold()])
            names = text_index(own.cat.categories) if stated else sorted(set(texts))
            kept = pd.Index(
                [name for name in names if name in texts and not is_unobserved(name)], dtype=object
            )
            return np.where((found := kept.get_indexer(texts)) < 0, np.nan, found)[codes], tuple(kept)

        def place(row: int) -> str:
            return f"row {as_text(own.index[row])}, column {heading!r} of {self.name}"

        try:
            numbers = read_values(own, place, Options(kind="real", decimal=options.decimal)).numbers
        except OpenQuestionError as doubt:
            raise ArrayonError(f"{doubt} Say which with decimal.") from None
        except ArrayonError as error:
            raise ArrayonError(
                str(error).partition(", or give")[0] + ", or name the column in categorical."
            ) from None
        if np.isinf(numbers).any():
            raise ArrayonError(f"The number in {place(int(np.argmax(np.isinf(numbers))))} is infinite.")
        return numbers, ()
