"""The things that an axis names. Two axes that name the same things refer to one set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from arrayon.errors import ArrayonError, plain

_MOST_COMPARED_LABELS = 200_000
"""The search for lookalikes is a courtesy, and must not slow a large array down."""


@dataclass(frozen=True, eq=False)
class EntitySet:
    labels: pd.Index
    """Text."""

    def extended(self, labels: pd.Index) -> Self:
        """With those of the labels that are new."""
        return replace(self, labels=self.labels.append(labels[~labels.isin(self.labels)].unique()))

    @cached_property
    def lookalikes(self) -> tuple[str, str] | None:
        first: dict[str, str] = {}
        for label in self.labels[:_MOST_COMPARED_LABELS]:
            if first.setdefault(plain(label), label) != label:
                return first[plain(label)], label
        return None


def entity_sets(labels: Sequence[pd.Index], shared: tuple[int, int] | None = None) -> tuple[EntitySet, ...]:
    """One for each axis."""
    sets = list(map(EntitySet, labels))
    if shared is not None:
        if not labels[shared[0]].equals(labels[shared[1]]):
            raise ArrayonError("Two axes that name the same entities must have the same labels.")
        sets[shared[1]] = sets[shared[0]]
    return tuple(sets)
