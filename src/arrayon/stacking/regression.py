"""Weighted regressions, logistic or linear, on top of an offset. A design has a row a feature."""

from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Floats

_FIRST_PENALTY, _PENALTY_STEPS = 3.0, 5
_POOLING = 0.1
"""How strongly each coefficient's penalty is drawn to the others', in observations."""
_LEAST_SPREAD = 0.25
"""Features are logs and indicators. One that hardly varies must not be blown up to look important."""
_CHECK_FOLDS = 4
_CLEAR_GAIN = 1.0
"""Standard errors."""
_NEWTON_STEPS = 30
_CLOSE_ENOUGH = 0.05
"""Twice the nats that a further step could gain."""


class Problem(NamedTuple):
    offset: Floats
    targets: Floats
    weights: Floats
    """For a linear regression, one over the targets' variances."""
    binary: bool = True

    def at(self, rows: np.ndarray) -> Problem:
        return Problem(self.offset[rows], self.targets[rows], self.weights[rows], self.binary)

    def loss(self, shifts: Floats | float = 0.0) -> float:
        return float(self.losses(shifts).sum())

    def losses(self, shifts: Floats | float = 0.0) -> Floats:
        fitted = self.offset + shifts
        if not self.binary:
            return self.weights * (fitted - self.targets) ** 2 / 2
        return self.weights * (
            np.maximum(fitted, 0) + np.log1p(np.exp(-np.abs(fitted))) - self.targets * fitted
        )

    def derivatives(self, shifts: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The first and second of each cell's loss."""
        if not self.binary:
            return self.weights * (self.offset + shifts - self.targets), self.weights
        chances = special.expit(self.offset + shifts)
        return self.weights * (chances - self.targets), self.weights * chances * (1 - chances)


def regress(features: Floats, problem: Problem, checked: bool = True) -> tuple[Floats, Floats]:
    """The coefficients, of which the last is a constant, and each cell's shift.

    If `checked`, the shifts are cross-validated, and all is zero unless they clearly beat the offset alone.
    """
    importance = problem.derivatives()[1] + problem.weights * problem.targets * problem.binary
    centre = features @ importance / importance.sum()
    spread = np.sqrt((features - centre[:, None]) ** 2 @ importance / importance.sum()).clip(_LEAST_SPREAD)
    design = np.ones((len(features) + 1, features.shape[1]), np.float32)
    design[:-1] = (features - centre[:, None]) / spread[:, None]
    best = _with_learned_penalties(design, problem)
    shifts, fold = best @ design, np.arange(design.shape[1]) % _CHECK_FOLDS
    for held in (fold == number for number in range(_CHECK_FOLDS * checked)):
        shifts[held] = _with_learned_penalties(design[:, ~held], problem.at(~held)) @ design[:, held]
    gains = problem.losses() - problem.losses(shifts)
    if checked and gains.sum() <= _CLEAR_GAIN * np.sqrt(gains @ gains):
        return np.zeros(len(design)), np.zeros_like(shifts)
    return np.append(best[:-1] / spread, best[-1] - best[:-1] @ (centre / spread)), shifts


def _with_learned_penalties(design: Floats, problem: Problem) -> Floats:
    """Each coefficient learns its own ridge penalty (MacKay 1992), which switches useless features off."""
    coefficients: Floats = np.zeros(len(design))
    penalties: Floats = np.full(len(design), _FIRST_PENALTY)
    for _ in range(2):
        coefficients, information = newton(design, problem, penalties, coefficients)
        # The loss is nearly quadratic here, so the penalties can settle without another look at the cells.
        pull = (information + np.diag(penalties)) @ coefficients
        for _ in range(_PENALTY_STEPS):
            covariance = np.linalg.inv(information + np.diag(penalties))
            guess, determined = covariance @ pull, (1 - penalties * covariance.diagonal()).clip(0)
            typical = (guess @ guess + 1e-6) / (determined.sum() + 1e-6)
            penalties = np.clip((determined + _POOLING) / (guess**2 + _POOLING * typical / 3), 0.05, 1e5)
    return newton(design, problem, penalties, coefficients)[0]


def newton(design: Floats, problem: Problem, penalties: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The best coefficients under ridge penalties, and the information that the cells hold on them."""

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        shifts = coefficients.astype(design.dtype) @ design
        return problem.loss(shifts) + float(penalties @ coefficients**2) / 2, shifts

    coefficients, (current, shifts) = start, objective(start)
    for _ in range(_NEWTON_STEPS):
        slopes, curvatures = problem.derivatives(shifts)
        scaled = design * np.sqrt(curvatures).astype(design.dtype)
        gradient, information = (
            design @ slopes.astype(design.dtype) + penalties * coefficients,
            (scaled @ scaled.T).astype(float),
        )
        information += 1e-6 * np.diag(information.diagonal())  # more than single precision can have lost
        step = np.linalg.solve(information + np.diag(penalties), gradient)
        while step @ gradient > _CLOSE_ENOUGH and (proposed := objective(coefficients - step))[0] > current:
            step /= 2
        if step @ gradient <= _CLOSE_ENOUGH:
            break
        coefficients, (current, shifts) = coefficients - step, proposed
    return coefficients, information
