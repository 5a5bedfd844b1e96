"""Takes turns between a Gibbs sweep over the features and a Hamiltonian step on the weights."""

from typing import cast

import numpy as np

from arrayon.arrays import Bools, Floats, Ints, Rng
from arrayon.families.table import KERNELS
from arrayon.models.latent.features import gibbs
from arrayon.models.latent.features.function import Features
from arrayon.models.latent.function import symmetric_if
from arrayon.models.latent.margins import Margins
from arrayon.models.latent.sampler import Chain, HamiltonianSampler
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays

_INFORMATION_MEMORY = 0.8


class FeatureSampler(HamiltonianSampler):
    def __init__(self, target: Target, guide: Arrays, n_leapfrog: int) -> None:
        super().__init__(target, guide, n_leapfrog)
        self.features, self.layout = cast(Features, target.function), target.function.layout
        self.sides = 1 if self.layout.undirected else 2
        self.targets = self._targets_by_node()

    def move(self, state: Chain, rng: Rng, warmed: float) -> None:
        state.hyper |= self.target.predictor.update_hyper(self.parameters(state), rng)
        classes = self._sweep(self.parameters(state), rng)
        concentrations = self.features.buffet.update_concentrations(
            classes, state.hyper["concentrations"], rng
        )
        state.hyper |= self.features.hyper(classes, concentrations)
        if warmed < 1:
            self._learn_information(state)
        idle = self._set_mass(state)
        self.hamiltonian_step(state, rng, warmed)
        white = self.parameters(state)["white"].reshape(self.layout.slices, -1)
        white[:, idle] = rng.standard_normal((len(white), idle.sum()), np.float32)

    def _learn_information(self, state: Chain) -> None:
        """Keep a running mean of how much each cell says about a whitened weight."""
        parameters = self.parameters(state)
        slopes = self.target.forward(parameters, False)[2] * self.features.amplitude.at(
            parameters["scales"][0]
        )
        squares = slopes.reshape(-1, self.layout.columns, self.layout.rows) ** 2
        known = state.hyper.get("information", squares)
        state.hyper["information"] = _INFORMATION_MEMORY * known + (1 - _INFORMATION_MEMORY) * squares

    def _set_mass(self, state: Chain) -> Bools:
        """Give each weight a mass from the cells it is in now. Returns the idle ones, which stay put."""
        indicators, pairs, sources = (state.hyper[name] for name in ("indicators", "pairs", "sources"))
        mass = self.target.unpack(state.tuning.mass)["white"].reshape(self.layout.slices, -1)
        mass[:] = np.inf
        mass[:, sources] = 1
        if "information" in state.hyper:
            totals = symmetric_if(
                self.layout.undirected, indicators.T @ state.hyper["information"] @ indicators
            )
            mass[:, sources] += totals.reshape(len(mass), indicators.shape[1] ** 2)[:, pairs]
        return np.isinf(mass[0])

    def _sweep(self, parameters: Arrays, rng: Rng) -> Ints:
        layout, family, buffet = self.layout, self.target.family, self.features.buffet
        classes, (feast, restaurant) = parameters["classes"].copy(), parameters["concentrations"]
        cells = (layout.slices, self.sides, layout.rows)
        latent, trial = np.empty((2, *cells), np.float32)
        sweep = gibbs.Sweep(
            family=KERNELS.index(family.kernel),
            settings=(settings := family.settings(self.target.family_parameters(parameters))),
            slopes=np.zeros_like(settings),
            cell_terms=np.empty(trial.size // layout.channels, np.float32),
            buffet=float(feast),
            restaurant=float(restaurant) * (buffet.classes > 1),
            classes=classes,
            counts=buffet.one_hot(classes).sum(axis=0).astype(np.int32).reshape(buffet),
            weights=self._weights(parameters),
            terms=self._terms(parameters),
            offsets=self._offsets(parameters),
            targets=self.targets,
            effects=np.empty((buffet.features * buffet.classes, *cells), np.float32),
            latent=latent,
            trial=trial,
            trial_by_channel=trial.reshape(layout.channels, -1),
        )
        gibbs.sweep(sweep, rng)
        return classes

    def _weights(self, parameters: Arrays) -> Floats:
        amplitude = self.features.amplitude.at(parameters["scales"][0])
        tables = amplitude * symmetric_if(self.layout.undirected, parameters["white"])
        sides = np.stack([tables.swapaxes(2, 3), tables][: self.sides], axis=-1)
        return np.ascontiguousarray(np.moveaxis(sides, 0, 3)).reshape(
            -1, self.features.group, len(tables), self.sides
        )

    def _terms(self, parameters: Arrays) -> Floats:
        margins = Margins(self.layout)
        rows, columns = margins.by_slice(margins.parts(parameters)[0])
        return np.stack([np.stack(ends[: self.sides], axis=1) for ends in ([rows, columns], [columns, rows])])

    def _offsets(self, parameters: Arrays) -> Floats:
        nodes, terms = self.layout.rows, self.target.predictor.terms[2:]
        if not terms:
            return np.empty((0, 0, 0, 0), np.float32)
        latent = np.zeros((self.layout.channels, self.layout.volume), np.float32)
        for term in terms:
            term.add(term.parts(parameters)[0], self.target.support, latent)
        square = latent.reshape(-1, nodes, nodes)
        return np.ascontiguousarray(
            np.stack([square.transpose(2, 0, 1), square.transpose(1, 0, 2)][: self.sides], axis=2)
        )

    def _targets_by_node(self) -> Floats:
        """Side 0 is the node's row, with its self-loop, and side 1 the rest of its column."""
        nodes = self.layout.rows
        targets = self.target.observations.targets.reshape(-1, nodes, nodes)
        as_row, as_column = targets.transpose(2, 0, 1), targets.transpose(1, 0, 2).copy()
        as_column[np.arange(nodes), :, np.arange(nodes)] = np.nan
        sides = (
            np.fmax(as_row, as_column) if self.layout.undirected else np.stack([as_row, as_column], axis=2)
        )
        return np.ascontiguousarray(sides).reshape(nodes, len(self.target.observations.targets), -1)
