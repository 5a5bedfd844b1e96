"""What a stack's inner fits taught, and its form in a file."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from arrayon.arrays import Floats
from arrayon.models.contract import Draw
from arrayon.stacking.corrector import Corrector
from arrayon.stacking.trees import Forest

IDLE = Corrector(np.empty(0, str), np.zeros(1), np.empty((0, 2)))


class Learned(NamedTuple):
    shares: Floats
    """Of the members that have one. Any further member only advises."""
    losses: Floats
    """On the inner held-out cells: of each of those, of the pool, and then of the corrected pool."""
    titles: np.ndarray = np.empty(0, str)
    """The advisers, and the sources of evidence."""
    gains: Floats = np.empty(0)
    """How much worse the loss is without each member, and how much better with any one of the `titles`."""
    correctors: tuple[Corrector, ...] = (IDLE,)

    def in_role(self, role: int) -> Corrector | None:
        return next((own for own in self.correctors if own.role == role), None)

    @property
    def shifters(self) -> list[Corrector]:
        return [own for own in self.correctors if own.role >= 0 and not own.is_idle]

    def as_draws(self) -> list[Draw]:
        """One for each corrector."""
        common = _without(self, "correctors")
        return [common | as_draw(own) for own in self.correctors]

    @classmethod
    def of_draws(cls, draws: Sequence[Draw]) -> Self:
        return cls(**_fields(cls, draws[0]), correctors=tuple(map(corrector_of, draws)))


def as_draw(corrector: Corrector) -> dict[str, Any]:
    return _without(corrector, "forest") | corrector.forest._asdict()


def corrector_of(draw: Draw) -> Corrector:
    return Corrector(**_fields(Corrector, draw), forest=Forest(**_fields(Forest, draw)))


def _without(record: NamedTuple, name: str) -> dict[str, Any]:
    return {field: value for field, value in record._asdict().items() if field != name}


def _fields(record: Any, draw: Draw) -> dict[str, Any]:
    return {name: draw[name] for name in record._fields if name in draw}
