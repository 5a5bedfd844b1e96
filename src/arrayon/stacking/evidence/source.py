"""What each source of evidence is given, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray

type Features = Iterator[tuple[str, Floats]]


class Query(NamedTuple):
    cells: Cells
    """Canonical."""
    values: Floats
    """Their own, which a source must take out of whatever it counts."""
    pooled: Floats
    """The members' chance of a one."""
    seen: Floats
    """How much of each entity is observed, beside the average. Counts are scaled up by it."""


class Source(ABC):
    marker: ClassVar[str]
    """Part of the name of one of its features, by which a saved stack knows that it was used."""

    @abstractmethod
    def __init__(self, data: RelationalArray, pool: Callable[[Cells], Floats]) -> None: ...

    @staticmethod
    @abstractmethod
    def suits(data: RelationalArray) -> bool: ...

    @abstractmethod
    def features(self, query: Query) -> Features: ...
