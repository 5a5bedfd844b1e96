"""What each source of evidence is given, and what it gives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.relational import RelationalArray

type Features = Iterator[tuple[str, Floats]]


class Pool(Protocol):
    """The members' predictions, before any correction."""

    def pooled_mean(self, cells: Cells) -> Floats: ...

    def residuals(self, cells: Cells) -> Floats: ...


class Query(NamedTuple):
    cells: Cells
    """Canonical."""
    values: Floats
    linked: Bools
    """Whether each is a link itself, which a source must take out of whatever it counts."""
    seen: Floats
    """How much of each entity is observed, beside the average. Counts are scaled up by it."""
    pooled: Floats | None
    """The members' mean, if there are members."""


class Source(ABC):
    title: ClassVar[str]
    """Its row in a stack's contributions."""
    marker: ClassVar[str]
    """Part of the name of one of its features, by which a saved stack knows that it was used."""
    needs_pool: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, data: RelationalArray, pool: Pool) -> None: ...

    @staticmethod
    @abstractmethod
    def suits(data: RelationalArray) -> bool: ...

    @abstractmethod
    def features(self, query: Query) -> Features: ...

    def reason(self, cell: Ints) -> str:
        """The path, rule or neighbour that says most about a canonical cell, in the user's labels."""
        return ""


def fact(data: RelationalArray, cell: Ints) -> str:
    return f"({', '.join(labels[at] for labels, at in zip(data.labels, cell, strict=True))})"


def with_entity(cell: Ints, axis: int, entity: int) -> Ints:
    return np.where(np.arange(len(cell)) == axis, entity, cell)


def typed_cell(data: RelationalArray, first: int, kind: int, second: int) -> Ints:
    """Of a step between two entities. Its kind is a layer, plus the number of those if it goes back."""
    ends = list(data.shared or ())
    others = [axis for axis in range(data.ndim) if axis not in ends]
    sizes, cell = [data.shape[axis] for axis in others], np.zeros(data.ndim, int)
    backwards, layer = divmod(int(kind), math.prod(sizes))
    cell[ends], cell[others] = [first, second][:: 1 - 2 * backwards], np.unravel_index(layer, sizes)
    return cell


def has_pattern(data: RelationalArray) -> bool:
    """Whether it says something which cells are links."""
    return data.family.is_link or 0 < 2 * len(data.links) < data.n_possible


def log_above(values: Any, floor: float) -> Floats:
    return np.log(np.maximum(values, 0, dtype=np.float32) + np.float32(floor))
