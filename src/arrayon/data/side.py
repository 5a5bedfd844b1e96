"""What is known beside an array's values: covariates, attributes, similarities, an exposure, and time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.keys import keys_of


@dataclass(frozen=True, eq=False)
class Variable:
    """A number or a category for combinations of some axes' entities."""

    name: str
    axes: tuple[int, ...]
    cells: Cells
    """A column for each of those axes, in C order."""
    values: Floats
    categories: tuple[str, ...] = ()
    timed: bool = False
    """Whether its last axis is time. Then a value holds until the next, and may lie past the array's end."""

    @classmethod
    def of(
        cls,
        name: str,
        axes: tuple[int, ...],
        cells: Cells,
        values: Floats,
        categories: tuple[str, ...],
        timed: bool,
    ) -> Self:
        """Without the gaps. Of a repeated cell the last value counts."""
        cells, values = cells[~np.isnan(values)][::-1].astype(np.int32), values[~np.isnan(values)][::-1]
        keys = keys_of(_extents(cells), cells, list(range(len(axes))))
        rows = np.unique(keys, return_index=True)[1]
        return cls(name, axes, cells[rows], values[rows], categories, timed)

    def at(self, cells: Cells) -> Floats:
        """For cells of the array, with NaN where it is unknown."""
        if not len(self.values):
            return np.full(len(cells), np.nan)
        own, extents = cells[:, self.axes].astype(np.int64), self._extents
        if self.timed:
            own[:, -1] = np.minimum(own[:, -1], extents[-1] - 1)
        keys, period = keys_of(extents, own, list(range(len(extents)))), extents[-1] if self.timed else 1
        rows = self._keys.searchsorted(keys, "right") - 1
        found = (rows >= 0) & (self._keys[rows] // period == keys // period) & (own < extents).all(axis=1)
        return np.where(found, self.values[rows], np.nan)

    def updated(self, cells: Cells, values: Floats) -> Self:
        joined = np.concatenate([self.cells, cells]), np.append(self.values, values)
        return self.of(self.name, self.axes, *joined, self.categories, self.timed)

    def until(self, period: int, last: int) -> Self:
        """As it is known in a period, with what is later than `last` moved back to that."""
        if not self.timed:
            return self
        rows = np.flatnonzero(self.cells[:, -1] <= period)
        cells = self.cells[rows]
        cells[:, -1] = np.minimum(cells[:, -1], last)
        return self.of(self.name, self.axes, cells, self.values[rows], self.categories, True)

    @cached_property
    def _extents(self) -> tuple[int, ...]:
        return _extents(self.cells)

    @cached_property
    def _keys(self) -> Ints:
        return keys_of(self._extents, self.cells, list(range(len(self.axes))))


def _extents(cells: Cells) -> tuple[int, ...]:
    return tuple((cells.max(axis=0, initial=0) + 1).tolist())


@dataclass(frozen=True, eq=False)
class Similarity:
    name: str
    axis: int
    matrix: Floats
    """Symmetric, with NaN where unknown. It may lack the last entities."""
    is_distance: bool = False
    scale: float = 1.0
    """A typical distance, or the greatest similarity."""

    def kernel(self, size: int) -> Floats:
        """From 0 to 1, with ones on the diagonal."""
        scaled = self.matrix / self.scale
        kernel = np.pad(
            np.nan_to_num(np.exp(-scaled) if self.is_distance else scaled), (0, size - len(scaled))
        )
        np.fill_diagonal(kernel, 1)
        return kernel.clip(0, 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Side:
    covariates: tuple[Variable, ...] = ()
    attributes: tuple[Variable, ...] = ()
    """Each on the first axis of a set of entities, and perhaps on time."""
    similarities: tuple[Similarity, ...] = ()
    exposure: Variable | None = None
    time: int | None = None
    """The axis of the periods, which are in rising order."""
    times: tuple[float, ...] = ()
    typical_exposure: float = 1.0

    def __bool__(self) -> bool:
        return bool(self.kinds)

    @property
    def kinds(self) -> list[str]:
        """What there is, by its option's name."""
        given = {
            name: getattr(self, name) for name in ("covariates", "attributes", "similarities", "exposure")
        }
        return [name for name, own in (given | {"time": self.times}).items() if own]

    @property
    def variables(self) -> Iterator[Variable]:
        yield from (*self.covariates, *self.attributes, *filter(None, [self.exposure]))

    @property
    def period(self) -> float:
        """The usual time from one to the next."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0

    def describes(self, axis: int) -> bool:
        """Whether anything is known of the entities whose first axis this is."""
        return any(own.axes[0] == axis for own in self.attributes) or any(
            own.axis == axis for own in self.similarities
        )

    def until(self, period: int, last: int) -> Self:
        """See `Variable.until`."""
        covariates, attributes = (
            tuple(own.until(period, last) for own in some) for some in (self.covariates, self.attributes)
        )
        exposure = self.exposure and self.exposure.until(period, last)
        return replace(
            self,
            covariates=covariates,
            attributes=attributes,
            exposure=exposure,
            times=self.times[: last + 1],
        )
