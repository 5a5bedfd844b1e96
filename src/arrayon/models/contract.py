"""What every model provides. The chain loop, the predictions, the file and the plots need nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.likelihoods.laws import Law
from arrayon.models.newcomers import Arrivals, Kin, find_donors

type Draw = Mapping[str, Any]
"""Named arrays and numbers. Every draw of a fit has the same names; an array's shape may vary.

The numbers are the fit's traces, and one of them is `log_likelihood`.
"""

_BATCH_VALUES = 2_000_000


class Schedule(NamedTuple):
    """A chain runs `warmup` iterations, then keeps one in `thin` until it has `draws`."""

    chains: int
    warmup: int
    draws: int
    thin: int = 1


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


class Sampler[State](ABC):
    """A model bound to its training data. Chains on many threads share it, so it never changes."""

    @abstractmethod
    def start(self, rng: Rng) -> State: ...

    @abstractmethod
    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        """Run one short iteration. `warmed` is the share of warm-up that is done; at 1, tuning is frozen."""

    @abstractmethod
    def record(self, state: State) -> Draw:
        """What predictions need of the state, as copies."""


class Model(ABC):
    """A prior. Subclasses are frozen dataclasses of plain settings, and hold no fitted state."""

    @abstractmethod
    def check(self, data: RelationalArray) -> None:
        """Raise `UnsupportedError`, before taking any memory, if the data does not suit the model."""

    @abstractmethod
    def schedule(self, data: RelationalArray) -> Schedule:
        """The default amount of sampling. It never depends on the clock or the machine."""

    @abstractmethod
    def draw_bytes(self, data: RelationalArray) -> int:
        """About how large a draw is, so that draws can be thinned to fit in memory."""

    @abstractmethod
    def bind(self, data: RelationalArray) -> Sampler[Any]: ...

    @abstractmethod
    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        """A draw from the prior, for an array with the axes and kind of `data`, which has no cells."""

    @abstractmethod
    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        """The distribution of the cells, which are canonical, under each draw."""

    @abstractmethod
    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure: ...

    @abstractmethod
    def grow(self, data: RelationalArray, draw: Draw, kin: Kin) -> Draw:
        """The same draw for an array that has new entities at the ends of its axes."""

    def find_kin(self, arrivals: Arrivals, draw: Draw, rng: Rng) -> Kin:
        """Draw what new entities are like, given their cells. By default each copies a known one."""
        known = arrivals.known
        return find_donors(partial(self.law, known, [draw]), arrivals, self.tied_axes(known), rng)

    def tied_axes(self, data: RelationalArray) -> tuple[int, ...]:
        """The axes on which an entity has one and the same set of variables."""
        return data.shared or ()

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        """The posterior mean of each cell, or the probabilities of its categories."""
        laws = (self.law(data, draws, cells[rows]) for rows in batches(data, draws, cells))
        return np.concatenate([law.mean().mean(axis=0, dtype=np.float64) for law in laws])


def batches(data: RelationalArray, draws: Sized, cells: Cells) -> Iterator[slice]:
    """Runs of cells, at least one, that are short enough to hold their law under every draw."""
    step = max(1, _BATCH_VALUES // (len(draws) * max(1, len(data.categories))))
    return (slice(start, start + step) for start in range(0, max(1, len(cells)), step))


def best_draw(draws: Sequence[Draw]) -> Draw:
    """The one draw that stands for a fit in pictures."""
    return max(draws, key=lambda draw: draw["log_likelihood"])
