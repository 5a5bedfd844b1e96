"""A regression of cells on features that their question leaves known, in the data's own family.

Every known cell teaches it, each with the features that it would have had if it had been the one asked for.
Its draws are from the normal approximation at the mode. For links, boosted trees then move them.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize

from arrayon.arrays import Cells, Floats, Rng
from arrayon.data.regressors import log_exposure
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError
from arrayon.families.laws import Law
from arrayon.models.budget import Budget, Schedule
from arrayon.models.contract import Draw, Structure
from arrayon.models.fit import batches
from arrayon.models.latent.observations import Observations
from arrayon.models.newcomers import Blends
from arrayon.models.sampled import SampledModel, Sampler
from arrayon.stacking.corrector import Corrector
from arrayon.stacking.learned import as_draw, corrector_of

type Table = dict[str, Floats]

MOST_TAUGHT = 60_000
SCHEDULE = Schedule(1, 0, 16)
_SPREAD = 0.35
"""Of the prior on a standardised feature's coefficient, in amplitudes of the family."""
_TREES, _ZEROS_A_LINK = 100, 12
_STEPS = 300


@dataclass(frozen=True)
class Specialist(SampledModel):
    @abstractmethod
    def lesson(self, data: RelationalArray, rng: Rng) -> tuple[Table, Cells, Floats]:
        """The features of some known cells, those cells, and how many each stands for."""

    @abstractmethod
    def features(self, data: RelationalArray, cells: Cells) -> Table: ...

    def budget_for(self, data: RelationalArray) -> Budget:
        return Budget(math.inf, chains=1, short=SCHEDULE.draws, long=SCHEDULE.draws)

    def iteration_work(self, data: RelationalArray) -> float:
        return 1e8

    def draw_bytes(self, data: RelationalArray) -> int:
        return 100_000

    def bind(self, data: RelationalArray) -> _Learner:
        return _Learner(self, data)

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        raise UnsupportedError("It has no prior to draw from.")

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        return self._law(data, draws, cells, self.features(data.for_sampling, cells))

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        features, runs = self.features(data.for_sampling, cells), batches(data, len(draws), cells)
        laws = (
            self._law(data, draws, cells[rows], {name: own[rows] for name, own in features.items()})
            for rows in runs
        )
        return np.concatenate([law.mean().mean(axis=0) for law in laws])

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        return Structure(tuple(map(np.arange, data.shape)))

    def blend_newcomers(self, new_cells: Any, draw: Draw, rng: Rng) -> Blends:
        return []

    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        return draw

    def _law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells, features: Table) -> Law:
        first = draws[0]
        known = {name: features.get(name, np.zeros(len(cells))) for name in first["features"].tolist()}
        design = _design(known, first["ends"], first["centres"], first["units"])
        latent = np.stack([draw["weights"] @ design for draw in draws], axis=1) + log_exposure(data, cells)
        if len(first["leaves"]):
            latent += corrector_of(first).shift(known) - latent.mean(axis=1)
        return data.family.latent_law(latent, draws)


def _design(features: Table, ends: Floats, centres: Floats, units: Floats) -> Floats:
    """A row a feature, cut off where it ended in the lesson, and a row of ones."""
    rows = (np.array(list(features.values()), float).clip(*ends.T[..., None]) - centres[:, None]) * units[
        :, None
    ]
    return np.vstack([rows, np.ones(rows.shape[1])])


class _Learner(Sampler[Any]):
    """Its state is all of a draw, and the mode and spread from which the next one's weights come."""

    def __init__(self, model: Specialist, data: RelationalArray) -> None:
        self.model, self.data = model, data

    def start(self, rng: Rng) -> dict[str, Any]:
        data, family = self.data, self.data.family
        features, cells, weights = self.model.lesson(data, rng)
        table, values = np.array(list(features.values()), float), data.values_at(cells)
        ends, centres = np.column_stack([table.min(axis=1), table.max(axis=1)]), table.mean(axis=1)
        units = np.divide(1, table.std(axis=1), out=np.zeros(len(table)), where=ends[:, 1] > ends[:, 0])
        state = {"ends": ends, "centres": centres, "units": units}
        state |= _mode(
            Observations(family, values), _design(features, **state), log_exposure(data, cells), weights
        )
        trees = Corrector(np.array(list(features), str), np.zeros(len(table) + 1), ends)
        if family.is_link and 0 < values.sum() < len(values):
            zeros = float(weights @ (1 - values) / (weights @ values))
            trees = Corrector.learn_whole(
                features, values, weights, _TREES, min(zeros, max(_ZEROS_A_LINK, zeros**0.75))
            )
        return state | as_draw(trees)

    def advance(self, state: dict[str, Any], rng: Rng, warmed: float) -> dict[str, Any]:
        noise = rng.standard_normal((*state["mode"].shape, 1))
        return state | {
            "weights": state["mode"] + np.linalg.solve(state["roots"].swapaxes(1, 2), noise)[..., 0]
        }

    def record(self, state: dict[str, Any]) -> Draw:
        return {name: own for name, own in state.items() if name not in ("mode", "roots")}


def _mode(observed: Observations, design: Floats, offset: Floats, weights: Floats) -> dict[str, Any]:
    """The likeliest weights and parameters of the family, and each channel's Cholesky factor of precision."""
    family, shape = observed.family, (observed.family.channels, len(design))
    penalties = np.append(np.full(len(design) - 1, (_SPREAD * family.amplitude) ** -2), 0.01)
    # Whitened by the design, so that the search needs few steps however alike the features are.
    unwhiten = np.linalg.inv(np.linalg.cholesky(design @ design.T / 4 + np.diag(penalties)))
    step = (1 + observed.n_valued) ** -0.5

    def unpack(vector: Floats) -> tuple[Floats, Floats]:
        return vector[: math.prod(shape)].reshape(shape) @ unwhiten, vector[math.prod(shape) :] * step

    def cost(vector: Floats) -> tuple[float, Floats]:
        (own, whitened), terms = unpack(vector), np.zeros(len(weights), np.float32)
        latent = (own @ design + offset).astype(np.float32)
        total, slopes = observed.score(latent, family.parameters(whitened), True, terms)
        gradient = (own * penalties - (latent * weights) @ design.T) @ unwhiten.T
        total += (weights - 1) @ terms - np.vdot(own, own * penalties) / 2 - whitened @ whitened / 2
        return -total, np.append(gradient, (whitened - slopes) * step)

    start = np.zeros(math.prod(shape) + family.n_parameters)
    best = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    own, whitened = unpack(best.x)
    parameters = family.parameters(whitened)
    curvatures = observed.curvatures((own @ design + offset).astype(np.float32), parameters) * weights
    roots = np.linalg.cholesky([(design * row) @ design.T + np.diag(penalties) for row in curvatures])
    return {"mode": own, "roots": roots, "log_likelihood": -float(best.fun), **parameters}
