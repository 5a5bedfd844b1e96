"""Predictions for cells, averaged over a fit's draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import special

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.likelihoods.laws import Bernoulli, Categorical, Law, NumericLaw
from arrayon.models.contract import Draw, Structure, batches

BOOKKEEPING = ["chain", "iteration", "seconds"]
"""The traces that say where a draw was made, not what it is."""
_BISECTIONS = 40
_WIDENINGS = 200


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, its training data and its draws. Cells are positions; values are as the array stores them."""

    model: Any
    data: RelationalArray
    draws: Sequence[Draw]
    members: tuple[Fit, ...] = ()
    """The fits that a subclass is made of. Its own parameters are then its one draw."""

    @property
    def parts(self) -> list[tuple[float, Fit]]:
        """The plain fits behind the predictions, each with its share. Their models implement `Model`."""
        return [(1.0, self)]

    @cached_property
    def structure(self) -> Structure:
        return self.model.structure(self.data, self.draws)

    @property
    def traces(self) -> pd.DataFrame:
        """A row a draw, and a column for each single number in it."""
        names = [name for name, value in self.draws[0].items() if np.ndim(value) == 0]
        return pd.DataFrame({name: [draw[name] for draw in self.draws] for name in names})

    @property
    def numeric(self) -> bool:
        return self.data.kind in ("count", "real")

    def mean(self, cells: Cells) -> Floats:
        distinct, rows = self.data.distinct(cells)
        return self.model.expect(self.data, self.draws, distinct)[rows]

    def combine(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        """What `mean` would give if the parts' means were these. It uses nothing of a cell's own value."""
        return means[0]

    def log_predictive(self, cells: Cells, values: Floats) -> Floats:
        if not self.numeric:
            return log_probability(self.mean(cells), values)
        densities = (law.log_density(values[rows]) for rows, law in self._numeric(cells))
        return np.concatenate([special.logsumexp(part, axis=0) - np.log(len(part)) for part in densities])

    def cdf(self, cells: Cells, values: Floats) -> Floats:
        """The chance that a new value of each cell is at most the given one."""
        return np.concatenate([law.cdf(values[rows]).mean(axis=0) for rows, law in self._numeric(cells)])

    def mean_and_quantiles(self, cells: Cells, levels: Sequence[float]) -> tuple[Floats, Floats]:
        """Each cell's mean, and that mean's quantiles, a row a level."""
        return self.mean(cells), self._quantiles_over_draws(cells, levels)

    def value_quantiles(self, cells: Cells, levels: Sequence[float]) -> Floats:
        """Quantiles of a new count or real value in each cell, a row a level."""
        whole = self.data.kind == "count"
        parts = [[_quantile(law, level, whole) for level in levels] for _, law in self._numeric(cells)]
        return np.concatenate(parts, axis=1)

    def law(self, cells: Cells) -> Law:
        """The cells' distribution under each of `n_laws` equally likely draws."""
        return self.model.law(self.data, self.draws, self.data.canonical(cells))

    @property
    def n_laws(self) -> int:
        return len(self.draws)

    def resampled(self, count: int) -> Fit:
        """The same fit with `count` evenly spaced draws."""
        places = (2 * np.arange(count) + 1) * len(self.draws) // (2 * count)
        return replace(self, draws=[self.draws[place] for place in places.tolist()])

    def thinned(self, most: int) -> Fit:
        """A quicker, rougher copy, in which no part has more than `most` draws."""
        if self.members:
            return replace(self, members=tuple(member.thinned(most) for member in self.members))
        return self.resampled(min(most, len(self.draws)))

    def laws(self, cells: Cells) -> Iterator[tuple[slice, Law]]:
        """`law` for runs of the cells that are short enough to hold."""
        for rows in batches(self.data, range(self.n_laws), cells):
            yield rows, self.law(cells[rows])

    def _quantiles_over_draws(self, cells: Cells, levels: Sequence[float]) -> Floats:
        return np.concatenate(
            [np.quantile(law.mean(), levels, axis=0) for _, law in self.laws(cells)], axis=1
        )

    def _numeric(self, cells: Cells) -> Iterator[tuple[slice, NumericLaw]]:
        return cast(Iterator[tuple[slice, NumericLaw]], self.laws(cells))


def log_probability(predicted: Floats, values: Floats) -> Floats:
    """Of binary values given each one's chance of 1, or of categories given a row of chances for each."""
    return (Categorical if predicted.ndim == 2 else Bernoulli)(predicted).log_density(values)


def _quantile(law: NumericLaw, level: float, whole: bool) -> Floats:
    """The least value at which the mixture over draws reaches `level`, by bisection."""

    def reached(values: Floats) -> np.ndarray:
        return law.cdf(values).mean(axis=0) >= level

    centre = np.median(law.mean(), axis=0)
    width = np.abs(centre) + np.ptp(np.quantile(law.mean(), [0.1, 0.9], axis=0), axis=0) + whole
    width[width == 0] = 1.0
    for _ in range(_WIDENINGS):
        narrow = reached(centre - width) | ~reached(centre + width)
        if not narrow.any():
            break
        width[narrow] *= 4
    low, high = centre - width, centre + width
    for _ in range(_BISECTIONS):
        if whole and (high - low < 1).all():
            break
        middle = (low + high) / 2
        enough = reached(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    if whole:
        return np.floor(high)
    return np.where((low < 0) & (high >= 0), 0.0, high)
