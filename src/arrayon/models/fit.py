"""A fitted model, and its predictions for cells. Cells are positions; values are as the array stores them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.data.side import Side
from arrayon.families.family import Family
from arrayon.families.laws import Law, Pinned, mixed
from arrayon.models.contract import Draw, Model, Structure

if TYPE_CHECKING:
    from arrayon.models.sampled import SampledModel

BOOKKEEPING = ["chain", "iteration", "seconds"]
"""The traces that say where a draw was made, not what it is."""
_BATCH_VALUES = 2_000_000
"""Numbers in one array of a law: 16 MB."""
_FIBRE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """A distribution for each cell, and the answers that follow from it."""

    model: Model
    data: RelationalArray

    @abstractmethod
    def mean(self, cells: Cells) -> Floats: ...

    @abstractmethod
    def law(self, cells: Cells) -> Law:
        """The cells' distribution under each of `n_laws` equally likely draws."""

    @property
    @abstractmethod
    def n_laws(self) -> int: ...

    @property
    def family(self) -> Family:
        return self.data.family

    def laws(self, cells: Cells) -> Iterator[tuple[slice, Law]]:
        """`law` for runs of the cells that are short enough to hold."""
        return ((rows, self.law(cells[rows])) for rows in batches(self.data, self.n_laws, cells))

    def predictive(self, cells: Cells, mean: Floats | None = None) -> Iterator[tuple[slice, Law]]:
        """As `laws`, where only their mixture matters. The cells' `mean` may spare some work."""
        if not self.family.finite:
            return self.laws(cells)
        return iter([(slice(None), self.family.law_of((self.mean(cells) if mean is None else mean)[None]))])

    def log_predictive(self, cells: Cells, values: Floats, mean: Floats | None = None) -> Floats:
        return gathered(
            (rows, mixed(law.log_density(values[rows]))) for rows, law in self.predictive(cells, mean)
        )

    def mean_and_quantiles(self, cells: Cells, levels: Sequence[float]) -> tuple[Floats, Floats]:
        """Each cell's mean, and the quantiles of what is predicted from it, a row a level."""
        means = ((rows, self.family.predicted(law.mean())) for rows, law in self.laws(cells))
        ends = gathered((rows, np.quantile(own, levels, axis=0).swapaxes(0, 1)) for rows, own in means)
        return self.mean(cells), ends.swapaxes(0, 1)

    def value_quantiles(self, cells: Cells, levels: Sequence[float]) -> Floats:
        """Quantiles of a new value in each cell, a row a level."""
        laws = self.predictive(cells)
        return gathered(
            (rows, np.transpose([self.family.quantile(law, level) for level in levels])) for rows, law in laws
        ).T


type Route = tuple[Ints, Predictor, Cells]
"""Some rows of the cells that were asked for, who answers for them, and as which cells."""


class Routed(Predictor):
    """One that leaves each cell to another."""

    @abstractmethod
    def routes(self, cells: Cells) -> Iterable[Route]:
        """The first may be empty."""

    def mean(self, cells: Cells) -> Floats:
        return gathered((rows, own.mean(some)) for rows, own, some in self.routes(cells))

    def laws(self, cells: Cells) -> Iterator[tuple[Any, Law]]:
        return routed_laws(self.routes(cells))

    def law(self, cells: Cells) -> Law:
        raise NotImplementedError("Its cells have different draws, so it has only `laws`.")

    @property
    def n_laws(self) -> int:
        return 1


def routed_laws(routes: Iterable[Route]) -> Iterator[tuple[Any, Law]]:
    return ((places[rows], law) for places, own, some in routes for rows, law in own.laws(some))


def gathered(parts: Iterable[tuple[Any, Floats]]) -> Floats:
    """Answers for some rows each, as slices in order or as positions, put back together."""
    rows, answers = zip(*parts, strict=True)
    joined = np.concatenate(answers)
    return joined if isinstance(rows[0], slice) else joined[np.argsort(np.concatenate(rows))]


class Fit(Predictor):
    draws: Sequence[Draw]
    """With the `members`, all that its file must hold."""
    members: Sequence[SampledFit] = ()
    """The other fits that it is made of, heaviest first."""

    @property
    @abstractmethod
    def parts(self) -> list[tuple[float, SampledFit]]:
        """The sampled fits behind the predictions, each with its share."""

    @property
    @abstractmethod
    def structure(self) -> Structure: ...

    @abstractmethod
    def with_parts(self, change: Callable[[SampledFit], SampledFit]) -> Fit: ...

    def combine(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        """What `mean` would give if the parts' means were these. It uses nothing of a cell's own value."""
        return means[0]

    def strengths(self, cells: Cells) -> Floats:
        """One number for each cell, by which links are ranked."""
        return self.family.link_strength(self.mean(cells))["mean"]

    def fibres(self, anchors: Cells, axis: int) -> Floats:
        """The `strengths` of each anchor's cell with each entity of an axis, but -inf for links."""
        size, found = self.data.shape[axis], []
        for some in np.array_split(anchors, 1 + len(anchors) * size // _FIBRE_CELLS):
            cells = some.repeat(size, axis=0)
            cells[:, axis] = np.tile(np.arange(size), len(some))
            found.append(np.full(len(cells), -np.inf))
            lacking = ~self.data.are_links(cells)
            found[-1][lacking] = self.strengths(cells[lacking])
        return np.concatenate(found).reshape(-1, size)

    def forecaster(self, covariates_known: bool) -> Fit:
        """What answers for the next period, when it is asked for cells of the last."""
        return self

    def with_side(self, side: Side) -> Fit:
        data = self.data.with_side(side)
        return self.with_parts(lambda part: replace(part, data=data))

    def corrections(self, cells: Cells) -> dict[str, tuple[Floats, list[str]]]:
        """By source: how it would move each cell from the parts' pool, in any one unit, and why."""
        return {}

    def contributions(self) -> pd.DataFrame | None:
        """What each member adds."""
        return None

    def thinned(self, most: int) -> Fit:
        """A quicker, rougher copy, in which no part has more than `most` draws."""
        return self.with_parts(lambda part: part.resampled(min(most, len(part.draws))))

    def _are_pinned(self, cells: Cells) -> Bools:
        """Which are self-pairs in data that has no self-loops, and so surely no link."""
        rules_out = not self.data.self_loops and self.family.pins_loops and not np.isnan(self.family.zero)
        return self.data.are_loops(cells) & rules_out

    def _pin_means(self, cells: Cells, means: Floats) -> Floats:
        means[self._are_pinned(cells)] = self.family.mean_of(self.family.zero)
        return means


@dataclass(frozen=True, eq=False)
class SampledFit(Fit):
    model: SampledModel
    draws: Sequence[Draw]

    @property
    def parts(self) -> list[tuple[float, SampledFit]]:
        return [(1.0, self)]

    @cached_property
    def structure(self) -> Structure:
        return self.model.structure(self.data, self.draws)

    @property
    def traces(self) -> pd.DataFrame:
        """A row a draw, and a column for each single number in it."""
        names = [name for name, value in self.draws[0].items() if np.ndim(value) == 0]
        return pd.DataFrame({name: [draw[name] for draw in self.draws] for name in names})

    def mean(self, cells: Cells) -> Floats:
        distinct, rows = self.data.distinct(cells)
        return self._pin_means(distinct, self.model.expect(self.data, self.draws, distinct))[rows]

    def law(self, cells: Cells) -> Law:
        law = self.model.law(self.data, self.draws, self.data.canonical(cells))
        if not (pinned := self._are_pinned(cells)).any():
            return law
        return Pinned(law, pinned, self.family.zero, self.family.mean_of(self.family.zero))

    @property
    def n_laws(self) -> int:
        return len(self.draws)

    def with_parts(self, change: Callable[[SampledFit], SampledFit]) -> SampledFit:
        return change(self)

    def resampled(self, count: int) -> SampledFit:
        """The same fit with `count` evenly spaced draws."""
        places = (2 * np.arange(count) + 1) * len(self.draws) // (2 * count)
        return replace(self, draws=[self.draws[place] for place in places.tolist()])


def batches(data: RelationalArray, draws: int, cells: Cells) -> Iterator[slice]:
    """Runs of cells, at least one, that are short enough to hold their law under so many draws."""
    step = max(1, _BATCH_VALUES // (draws * max(1, data.family.n_chances)))
    return (slice(start, start + step) for start in range(0, max(1, len(cells)), step))


def by_chain(draws: Sequence[Draw]) -> Ints:
    """The draws' numbers, a row a chain. Chains that ran against a clock are thinned to one length."""
    chains = defaultdict(list)
    for number, draw in enumerate(draws):
        chains[draw["chain"]].append(number)
    longest = max(map(len, chains.values()))
    kept = [np.array(chain) for chain in chains.values() if 2 * len(chain) >= longest]
    length = min(map(len, kept))
    return np.array([chain[np.linspace(0, len(chain) - 1, length).round().astype(int)] for chain in kept])
