"""The cells of a text file or a sheet as text, before any of them has a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from arrayon.arrays import Bools, Ints
from arrayon.errors import ArrayonError
from arrayon.reading.labels import encode
from arrayon.reading.spreadsheet_text import unprotect

EMPTY = 0
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Grid:
    codes: Ints
    """For each cell, its position in `texts`."""
    texts: pd.Index
    """Distinct, without surrounding spaces, and the empty text first."""
    rows: Ints
    """The source's numbers of the rows, from 1."""
    columns: Ints
    lengths: Ints
    """How many fields the source gave each row."""
    entries: pd.Index
    """As `texts`, but with the number itself where a sheet holds a fraction."""

    @classmethod
    def of(cls, codes: Ints, texts: Sequence[str], rows: Ints, lengths: Ints) -> Self:
        cleaned = ["", *(unprotect(text.strip()) if "'" in text else text.strip() for text in texts)]
        merged, distinct = encode(np.array(cleaned, object))
        return cls(merged[1:][codes], distinct, rows, np.arange(1, codes.shape[1] + 1), lengths, distinct)

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def filled(self) -> Bools:
        return self.codes != EMPTY

    def take(self, rows: Any = ALL, columns: Any = ALL) -> Self:
        return replace(
            self,
            codes=self.codes[rows][:, columns],
            rows=self.rows[rows],
            columns=self.columns[columns],
            lengths=self.lengths[rows],
        )

    def trimmed(self) -> Self:
        """Without its empty rows and columns."""
        rows, columns = self.filled.any(axis=1), self.filled.any(axis=0)
        return self.take(ALL if rows.all() else rows, ALL if columns.all() else columns)

    def text(self, rows: Any = ALL, columns: Any = ALL) -> np.ndarray:
        return self.texts.to_numpy()[self.codes[rows, columns]]

    def frame(self, names: Sequence[object]) -> pd.DataFrame:
        """Categorical columns, indexed by the source's row numbers."""
        texts = pd.CategoricalDtype(self.entries)
        columns = (pd.Categorical.from_codes(codes, dtype=texts) for codes in self.codes.T)
        return pd.DataFrame(dict(enumerate(columns)), index=self.rows).set_axis(list(names), axis=1)

    def place(self, entry: int) -> str:
        """Where the source has a cell, which is given by its position in C order."""
        row, column = divmod(entry, self.width)
        return f"row {self.rows[row]}, column {self.columns[column]}"

    def check_lengths(self) -> None:
        """A row that stops short may have been cut off, which an empty cell would hide."""
        short = np.flatnonzero((self.lengths < self.columns[-1]) & self.filled.any(axis=1))
        if len(short):
            row, length = self.rows[short[0]], self.lengths[short[0]]
            raise ArrayonError(
                f"Row {row} ends after column {length}, but the table has {self.columns[-1]} columns."
            )
