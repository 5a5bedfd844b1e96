"""Hamiltonian steps with a diagonal mass, for single-precision vectors whose prior is standard normal.

Warm-up has two halves. The first forgives energy errors in proportion to the dimension, so that long
steps carry the chain to the bulk of the posterior. The second tunes the step of the exact sampler.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.compiled import kernel

type Likelihood = Callable[[Floats, bool], tuple[float, Floats]]
"""The log-likelihood at a position, and its gradient. Given False, it may skip the former."""

_ROUGH_UNTIL = 0.5
_TARGET_ERROR = 0.25
"""The typical energy error at which about four paths in five are accepted."""
_ROUGH_ERROR_PER_DIMENSION = 0.001
_MASS_MEMORY = 0.88
_MASS_PERIOD = 6
_MASS_UNTIL = 0.9
_JITTER = (0.4, 1.2)
_LONGEST_STEP = 0.6
_FARTHEST = 1e3


@dataclass
class Tuning:
    mass: Floats
    """The mean stiffness. It evens out the Hessian's rows, and can be learned far from equilibrium."""
    step: float
    rough_step: float
    next_mass: Floats
    """Adopted only now and then: a mass that follows the latest path inflates the energy errors."""
    n_updates: int = 0

    @classmethod
    def guess(cls, mass: Floats) -> Self:
        return cls(mass, 0.25 * len(mass) ** -0.25, 0.05, mass.copy())


class Move(NamedTuple):
    position: Floats
    log_likelihood: float
    acceptance: float
    energy_error: float
    """This and the acceptance are those of the worse half of the path."""
    stiffness: Floats
    """How fast the force on each coordinate changed along the path, for each unit of its step."""


class _Point(NamedTuple):
    position: Floats
    momentum: Floats
    log_likelihood: float
    gradient: Floats

    @property
    def energy(self) -> float:
        return _half_square(self.position) + _half_square(self.momentum) - self.log_likelihood


class _Path(NamedTuple):
    position: Floats
    momentum: Floats
    steps: Floats
    force: Floats
    changes: Floats
    """The sum of the squared changes of the force."""


def adaptive_step(
    likelihood: Likelihood, position: Floats, tuning: Tuning, n_leapfrog: int, rng: Rng, warmed: float
) -> Move:
    """One transition, after which `tuning` learns from it unless `warmed` is 1."""
    rough = warmed < _ROUGH_UNTIL
    step = (tuning.rough_step if rough else tuning.step) * rng.uniform(*_JITTER)
    tolerance = 1 + rough * _ROUGH_ERROR_PER_DIMENSION * len(position)
    move = transition(likelihood, position, step / np.sqrt(tuning.mass), n_leapfrog, rng, tolerance)
    if warmed < 1:
        _learn(tuning, move, tolerance, warmed)
    return move


def _learn(tuning: Tuning, move: Move, tolerance: float, warmed: float) -> None:
    # The energy error grows as the square of the step, and says more than an acceptance near 1 does.
    shortfall = (
        math.log(_TARGET_ERROR * tolerance / (abs(move.energy_error) + 1e-9)) if move.acceptance else -9
    )
    factor = math.exp(min(max(shortfall / 2, -2.5), 0.7) * min(0.25, 0.04 + 0.6 * (1 - warmed)))
    if warmed < _ROUGH_UNTIL:
        tuning.rough_step = min(tuning.rough_step * factor, _LONGEST_STEP)
        tuning.step = tuning.rough_step * tolerance**-0.25
    else:
        tuning.step = min(tuning.step * factor, _LONGEST_STEP)
    if move.acceptance > 0.01:
        tuning.next_mass += (1 - _MASS_MEMORY) * (np.maximum(move.stiffness, 1) - tuning.next_mass)
        tuning.n_updates += 1
        if tuning.n_updates < _MASS_PERIOD or (tuning.n_updates % _MASS_PERIOD == 0 and warmed < _MASS_UNTIL):
            tuning.mass = tuning.next_mass.copy()


def transition(
    likelihood: Likelihood, position: Floats, steps: Floats, n_leapfrog: int, rng: Rng, tolerance: float = 1.0
) -> Move:
    """A path of `n_leapfrog` leapfrog steps, of a length for each coordinate. Exact when `tolerance` is 1.

    Each half of the path is accepted or rejected by itself, and a rejection turns the momentum round
    (Horowitz 1991). So a path that runs into a wall of the likelihood still moves the chain.
    """
    here = _Point(position, rng.standard_normal(len(position), np.float32), *likelihood(position, True))
    steps, changes, errors, acceptances = steps.astype(np.float32), np.zeros_like(position), [], []
    for length in filter(None, (n_leapfrog - n_leapfrog // 2, n_leapfrog // 2)):
        there = _integrate(likelihood, here, steps, length, changes)
        errors.append(math.inf if there is None else there.energy - here.energy)
        acceptances.append(math.exp(-max(errors[-1], 0) / tolerance) if math.isfinite(errors[-1]) else 0.0)
        here = there if there and rng.random() < acceptances[-1] else here._replace(momentum=-here.momentum)
    stiffness = np.sqrt(changes / n_leapfrog) / (steps + 1e-20)
    return Move(here.position, here.log_likelihood, min(acceptances), max(errors, key=abs), stiffness)


def _integrate(
    likelihood: Likelihood, start: _Point, steps: Floats, n_leapfrog: int, changes: Floats
) -> _Point | None:
    """Where leapfrog steps lead, or None if they fly off."""
    log_likelihood, gradient = start.log_likelihood, start.gradient
    path = _Path(start.position.copy(), start.momentum.copy(), steps, gradient - start.position, changes)
    for step in range(n_leapfrog):
        if _leapfrog(path, gradient, 1.0 if step else 0.5, 1.0):
            return None
        log_likelihood, gradient = likelihood(path.position, step == n_leapfrog - 1)
    _leapfrog(path, gradient, 0.5, 0.0)
    return _Point(path.position, path.momentum, log_likelihood, gradient)


def _half_square(vector: Floats) -> float:
    double = vector.astype(np.float64)
    return float(double @ double) / 2


@kernel
def _leapfrog(path: _Path, gradient: Floats, kick: float, drift: float) -> int:
    """Update the momentum, then the position. Returns how many coordinates have flown off."""
    lost = 0
    for k in range(len(gradient)):
        force = gradient[k] - path.position[k]
        path.changes[k] += (force - path.force[k]) ** 2
        path.force[k] = force
        path.momentum[k] += np.float32(kick) * path.steps[k] * force
        path.position[k] += np.float32(drift) * path.steps[k] * path.momentum[k]
        lost += not abs(path.position[k]) < np.float32(_FARTHEST)
    return lost
