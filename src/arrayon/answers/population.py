"""Predictions for labels that the fit never saw: the average over the entities that it did."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arrayon.answers.selection import CHUNK_CELLS
from arrayon.arrays import Cells, Floats, Ints
from arrayon.families import laws
from arrayon.models.fit import Fit, Predictor, Route, Routed

OTHER_UNKNOWN = -2
"""In a cell, a new label is -1. A second one on the shared axes is this, unless the cell is a loop."""
_STAND_INS = 200
_STAND_INS_FOR_LAWS = 40
_DRAWS_A_STAND_IN = 8


@dataclass(frozen=True, eq=False)
class Population(Routed):
    """A fit's own answers for known labels, and those of stand-ins for the others."""

    fit: Fit

    def routes(self, cells: Cells) -> Iterator[Route]:
        new = (cells < 0).any(axis=1)
        yield np.flatnonzero(~new), self.fit, cells[~new]
        if new.any():
            yield np.flatnonzero(new), _StandIns(self.model, self.data, self.fit), cells[new]


@dataclass(frozen=True, eq=False)
class _StandIns(Predictor):
    fit: Fit

    def mean(self, cells: Cells) -> Floats:
        distinct, rows = np.unique(cells, axis=0, return_inverse=True)
        means = []
        for some in np.array_split(distinct, 1 + len(distinct) * _STAND_INS // CHUNK_CELLS):
            asked = list(self._with_stand_ins(some, _STAND_INS))
            # Without a stack's local evidence, which would be the stand-in's own.
            found = np.asarray(
                sum(share * part.mean(np.concatenate(asked)) for share, part in self.fit.parts)
            )
            means.append(found.reshape(len(asked), len(some), *found.shape[1:]).mean(axis=0))
        return np.concatenate(means)[rows.ravel()]

    def law(self, cells: Cells) -> laws.Law:
        few = self.fit.thinned(_DRAWS_A_STAND_IN)
        return laws.Stacked([few.law(asked) for asked in self._with_stand_ins(cells, _STAND_INS_FOR_LAWS)])

    @property
    def n_laws(self) -> int:
        return _STAND_INS_FOR_LAWS * self.fit.thinned(_DRAWS_A_STAND_IN).n_laws

    def _with_stand_ins(self, cells: Cells, count: int) -> Iterator[Cells]:
        data = self.data
        chosen = np.column_stack([self._evenly_by_degree(axis, count) for axis in range(data.ndim)])
        for entities in chosen:
            asked = np.where(cells < 0, entities, cells)
            if data.shared is not None:
                (first, second), size = data.shared, data.shape[data.shared[0]]
                loops = cells[:, first] == cells[:, second]
                asked[loops, second] = asked[loops, first]
                clashes = np.flatnonzero((asked[:, first] == asked[:, second]) & ~loops)
                moved = np.where(cells[clashes, first] < 0, first, second)
                asked[clashes, moved] = (asked[clashes, moved] + 1) % size
            yield asked.astype(np.int32)

    def _evenly_by_degree(self, axis: int, count: int) -> Ints:
        """A sample with its due share of hubs, which a random one would leave to luck."""
        data = self.data
        ends = data.ends_of(axis) if data.undirected else (axis,)
        degrees = np.bincount(data.cells[:, ends].ravel(), minlength=data.shape[axis])
        places = ((np.arange(count) + 0.5) * len(degrees) / count).astype(int)
        return np.random.default_rng(axis).permutation(np.argsort(degrees, kind="stable")[places])
