"""The chain of every smooth model: a short climb from the start, then Hamiltonian steps."""

from dataclasses import dataclass, replace

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc import hamiltonian
from arrayon.mcmc.ascent import Ascent, climb
from arrayon.mcmc.hamiltonian import Tuning
from arrayon.models.contract import Draw
from arrayon.models.latent.dyads import Dyads
from arrayon.models.latent.margins import whiten_levels
from arrayon.models.latent.shear import Shear
from arrayon.models.latent.slopes import Slopes
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays
from arrayon.models.sampled import Sampler

_START_SPREAD = 0.1
_CLIMB_STEPS = 100
_CLIMB_UNTIL = 0.25
_CLIMB_RATE = 0.1


@dataclass
class Chain:
    position: Floats
    hyper: Arrays
    tuning: Tuning
    ascent: Ascent | None = None
    """None once the climb is over."""
    log_likelihood: float = 0.0
    acceptance: float = 1.0
    information: float = 1.0
    """For a shear: the likelihood's mean curvature."""
    curvatures: Floats | None = None
    """For sweeps: the likelihood's usual one in each latent value."""


class HamiltonianSampler(Sampler[Chain]):
    def __init__(self, target: Target, guide: Arrays, n_leapfrog: int) -> None:
        self.target, self.function, self.guide, self.n_leapfrog = target, target.function, guide, n_leapfrog
        slopes = target.predictor.find(Slopes)
        self.shear = Shear(target, slopes, target.predictor.find(Dyads)) if slopes and slopes.names else None

    def start(self, rng: Rng) -> Chain:
        position = _START_SPREAD * rng.standard_normal(self.target.size, np.float32)
        parameters = self.target.unpack(position)
        levels = self.target.family.base_levels(self.target.observations.targets)
        parameters["level"][:, 0] = whiten_levels(levels)
        hyper = self.function.start(parameters, self.guide, rng)
        return Chain(position, hyper, Tuning.guess(np.ones_like(position)), Ascent.at_rest(len(position)))

    def adopt(self, state: Chain) -> Chain:
        """Its chain may have swept, and tuned its paths for a few of the parameters alone."""
        if len(state.tuning.mass) != self.target.size:
            state.tuning = Tuning.guess(
                self.target.curvature(self.parameters(state), np.random.default_rng(0))
            )
        return replace(state, curvatures=None)

    def from_prior(self, rng: Rng) -> Chain:
        position = rng.standard_normal(self.target.size, np.float32)
        return Chain(position, self.target.predictor.draw_hyper(rng), Tuning.guess(np.ones_like(position)))

    def advance(self, state: Chain, rng: Rng, warmed: float) -> Chain:
        # A path that flies off overflows on its way, and is then rejected.
        with np.errstate(over="ignore", invalid="ignore"):
            if state.ascent is None:
                self._shear(state, rng, warmed)
                self.move(state, rng, warmed)
            else:
                self._climb(state, state.ascent, rng, warmed)
        return state

    def move(self, state: Chain, rng: Rng, warmed: float) -> None:
        state.hyper |= self.target.predictor.update_hyper(self.parameters(state), rng)
        self.hamiltonian_step(state, rng, warmed)

    def hamiltonian_step(self, state: Chain, rng: Rng, warmed: float) -> None:
        likelihood = self.target.likelihood(state.hyper)
        move = hamiltonian.adaptive_step(
            likelihood, state.position, state.tuning, self.n_leapfrog, rng, warmed
        )
        state.position, state.log_likelihood, state.acceptance = move[:3]

    def record(self, state: Chain) -> Draw:
        parameters, target = self.parameters(state), self.target
        kept = {
            **target.parts(parameters),
            **self.function.describe(parameters),
            **target.family_parameters(parameters),
        }
        draw = {name: np.array(value, order="C") if np.ndim(value) else value for name, value in kept.items()}
        return draw | {"log_likelihood": state.log_likelihood, "acceptance": state.acceptance}

    def parameters(self, state: Chain) -> Arrays:
        return self.target.unpack(state.position) | state.hyper

    def _shear(self, state: Chain, rng: Rng, warmed: float) -> None:
        if self.shear is not None:
            if warmed < 1:
                state.information = self.shear.information(self.parameters(state))
            self.shear.move(self.parameters(state), state.information, rng)

    def _climb(self, state: Chain, ascent: Ascent, rng: Rng, warmed: float) -> None:
        rates = np.full_like(state.position, _CLIMB_RATE)
        for name, view in self.target.unpack(rates).items():
            # At a mode, scales are too large and the noise too small.
            view *= not name.endswith(("scales", "family", "dyad_terms"))
        state.position = climb(
            self.target.likelihood(state.hyper), state.position, ascent, rates, self.n_leapfrog
        )
        state.log_likelihood = self.target.log_likelihood(self.parameters(state))
        if ascent.taken >= _CLIMB_STEPS or warmed >= _CLIMB_UNTIL:
            state.ascent, state.tuning = (
                None,
                Tuning.guess(self.target.curvature(self.parameters(state), rng)),
            )
