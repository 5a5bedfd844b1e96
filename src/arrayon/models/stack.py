"""The default model: several models, combined as cells held out from the training data advise."""

from collections.abc import Sequence
from dataclasses import dataclass

from arrayon.errors import ArrayonError
from arrayon.models.contract import Model


@dataclass(frozen=True)
class Stack:
    """Fit several models and combine them, for binary data also with the evidence of neighbouring cells.

    Args:
        models: Models or their names. By default, those that suit the data's shape, kind and size.
    """

    models: Sequence[Model | str] | None = None

    def __post_init__(self) -> None:
        if self.models is None:
            return
        if isinstance(self.models, str) or not isinstance(self.models, Sequence) or not self.models:
            raise ArrayonError(f"A stack needs a list of at least one model, not {self.models!r}.")
        object.__setattr__(self, "models", tuple(self.models))
