"""The poster's sampler: elliptical slices for the Gaussian process, and slices for everything else."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc.elliptical import elliptical_step
from arrayon.mcmc.slice import slice_step
from arrayon.models.latent.gp import kernel
from arrayon.models.latent.gp.inducing import NUGGET
from arrayon.models.latent.gp.theta import Theta
from arrayon.models.latent.margins import Margins
from arrayon.models.latent.sampler import Chain, HamiltonianSampler
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays

_CORE_STEPS = 10
_GAUSSIAN = ("homophily", "layer_terms", "row_terms", "column_terms")
_HYPERPARAMETERS = ("scales", "term_scales", "level", "family")
_POSITION_WIDTH = 1.5
_HYPERPARAMETER_WIDTH = 0.3


class SliceSampler(HamiltonianSampler):
    """It starts as the Hamiltonian sampler does, and has nothing to tune."""

    def move(self, state: Chain, rng: Rng, warmed: float) -> None:
        parameters = self.parameters(state)

        def whole() -> float:
            return self.target.log_likelihood(parameters)

        for name in ("white",) * _CORE_STEPS + _GAUSSIAN:
            if parameters[name].size:
                _around_ellipse(parameters[name], whole, rng)
        for name in _HYPERPARAMETERS:
            for single in parameters[name].reshape(-1, 1):
                _along_line(single, whole, _HYPERPARAMETER_WIDTH, rng)
        for space in self.function.spaces:
            for point in parameters[f"inducing_{space}"]:
                _along_line(point, whole, _HYPERPARAMETER_WIDTH, rng)
            entities = _Entities(self.target, parameters, space)
            for entity, point in enumerate(parameters[f"positions_{space}"]):
                _along_line(point, entities.likelihood(entity), _POSITION_WIDTH, rng)
        state.log_likelihood = whole()


def _around_ellipse(view: Floats, log_likelihood: Callable[[], float], rng: Rng) -> None:
    def at(values: Floats) -> float:
        view[:] = values
        return log_likelihood()

    elliptical_step(at, view.copy(), rng)


def _along_line(view: Floats, log_likelihood: Callable[[], float], width: float, rng: Rng) -> None:
    def at(values: Floats) -> float:
        view[:] = values
        return log_likelihood() - float(values @ values) / 2

    slice_step(at, view.astype(np.float64), width, rng)


class _Entities:
    """The likelihood of one entity's cells at a time, for an axis whose entities move in turn."""

    def __init__(self, target: Target, parameters: Arrays, space: int) -> None:
        self.function, self.parameters, self.space = cast(Theta, target.function), parameters, space
        self.layout = layout = self.function.layout
        self.family, self.settings = (
            target.family,
            target.family.settings(target.family_parameters(parameters)),
        )
        self.parts = target.parts(parameters)
        self.row_terms, self.column_terms = Margins(layout).by_slice(self.parts)
        self.targets = target.observations.targets.reshape(-1, layout.layers, layout.columns, layout.rows)
        self.anchors, self.stretch = (
            self.function.anchors(parameters, space),
            self.function.stretch(parameters, space),
        )
        self.whitening = kernel.root(self.anchors, NUGGET)[1].T
        self.layers = self.function.basis(parameters, 2)[0] if space == 2 else None

    def likelihood(self, entity: int) -> Callable[[], float]:
        """A function that reads the entity's position from the parameters, and keeps the bases up to date."""
        if self.layers is not None:
            return lambda: self._as_layer(entity)
        sides = [0, 1] if self.layout.tied else [self.space]
        cells: list[Any] = [self.targets.take(entity, axis=3 - side) for side in sides]
        if self.layout.tied:
            cells[1][..., entity] = np.nan  # a self-loop counts once
        targets = np.concatenate(cells, axis=2)

        def log_likelihood() -> float:
            self.parts["columns" if self.space else "rows"][entity] = self._basis(entity)
            return self._score(np.hstack([self._line(entity, side) for side in sides]), targets)

        return log_likelihood

    def _basis(self, entity: int) -> Floats:
        point = self.stretch * self.parameters[f"positions_{self.space}"][entity : entity + 1]
        return kernel.gram(point, self.anchors)[0][0] @ self.whitening

    def _line(self, entity: int, side: int) -> Floats:
        """The latent values of the entity's row, or column, in every slice."""
        rows, columns, core = (self.parts[name] for name in ("rows", "columns", "core"))
        if side == 0:
            return core @ rows[entity] @ columns.T + self.column_terms + self.row_terms[:, entity, None]
        return columns[entity] @ core @ rows.T + self.row_terms + self.column_terms[:, entity, None]

    def _as_layer(self, entity: int) -> float:
        layers, slices = cast(Floats, self.layers), np.s_[entity :: self.layout.layers]
        layers[entity] = self._basis(entity)
        core = self.function.core(self.parameters, layers)[0][slices]
        latent = self.parts["columns"] @ core @ self.parts["rows"].T
        latent += self.row_terms[slices, None] + self.column_terms[slices, :, None]
        return self._score(latent, np.ascontiguousarray(self.targets[:, entity]))

    def _score(self, latent: Floats, targets: Floats) -> float:
        latent, targets = latent.reshape(self.layout.channels, -1), targets.reshape(len(targets), -1)
        terms = np.zeros(latent.shape[1], np.float32)
        self.family.kernel(latent, targets, self.settings, np.zeros_like(self.settings), terms)
        return float(terms.sum(dtype=float))
