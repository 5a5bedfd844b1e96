"""What every model provides: a plan of chains to run, and a fit made from their draws."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.budget import Schedule

if TYPE_CHECKING:
    from arrayon.models.fit import Fit
    from arrayon.models.sampled import SampledModel

type Draw = Mapping[str, Any]
"""Named arrays and numbers. Every draw of a fit has the same names; an array's shape may vary.

The numbers are the fit's traces, and one of them is `log_likelihood`.
"""

MAX_DRAW_BYTES = 500_000_000
"""Of all the draws of a fit: a sixteenth of a laptop's memory."""


class Surface(NamedTuple):
    """A fitted function on a grid, for the picture beside the sorted array."""

    heights: Floats
    title: str


class Structure(NamedTuple):
    """What a fit can show of itself."""

    orders: tuple[Ints, ...]
    """For each axis, its entities' positions in an order that puts similar ones together."""
    boxes: Ints | None = None
    """`(blocks, 2, ndim)`: where each block starts and stops in those orders."""
    embeddings: tuple[Floats | None, ...] | None = None
    """For each axis that has them, a row of coordinates for each entity."""
    surface: Surface | None = None


class Effort(NamedTuple):
    """What a fit is asked for."""

    counts: Mapping[str, int]
    """The parts of a `Schedule` that the user gave."""
    seed: int
    key: tuple[int, ...] = ()
    """Sets its seeds apart from those of the other fits of a run."""
    work: float | None = None
    """In a timed fit, about how much the time allows."""


@dataclass(frozen=True, eq=False)
class Task:
    model: SampledModel
    data: RelationalArray
    schedule: Schedule
    key: tuple[int, ...] = ()
    weight: float = 1.0
    """Its part of a time budget."""
    starts: Sequence[Any] = ()
    """States for its first chains to go on from. They may have seen only a part of its data."""
    keeps_states: bool = False


class Run(NamedTuple):
    """What a task gave, chain after chain. A run that was broken off or out of time may have nothing."""

    draws: list[Draw]
    states: list[Any]


class Plan(NamedTuple):
    """Independent tasks, and the step from their runs to a fit or to the next plan."""

    tasks: list[Task]
    finish: Callable[[Sequence[Run]], Fit | Plan]
    salvage: Callable[[Sequence[Run]], Fit | None]
    """After Ctrl-C: a fit of what there is, made at once."""
    share: float = 1.0
    """How much of the time that is left goes to these tasks."""


@dataclass(frozen=True)
class Model(ABC):
    """Subclasses are frozen dataclasses of plain settings, and hold no fitted state."""

    family: str | None = field(default=None, kw_only=True)
    """The distribution of the values, by name. By default their kind decides."""
    uses: ClassVar[tuple[str, ...]] = ()
    """The kinds of side information that it learns from."""

    @property
    def name(self) -> str:
        """For a model that the catalogue does not list."""
        return repr(self).replace("family=None, ", "").replace(", family=None", "")

    @abstractmethod
    def check(self, data: RelationalArray) -> None:
        """Raise `UnsupportedError`, before taking any memory, if the data does not suit the model."""

    @abstractmethod
    def plan(self, data: RelationalArray, effort: Effort) -> Plan: ...

    @abstractmethod
    def restore(self, data: RelationalArray, draws: Sequence[Draw], members: Sequence[Any]) -> Fit:
        """The fit whose `draws` and `members` were saved."""

    @abstractmethod
    def prior_fit(self, data: RelationalArray, rng: Rng) -> Fit:
        """Of one draw from the prior, for an array with the axes and family of `data`, which has no cells."""


def best_draw(draws: Sequence[Draw]) -> Draw:
    """The one draw that stands for a fit in pictures."""
    return max(draws, key=lambda draw: draw["log_likelihood"])
