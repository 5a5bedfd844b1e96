"""How far to trust each piece of evidence, from held-out predictions."""

import numpy as np
from scipy import special

from arrayon.arrays import Floats

_FIRST_PENALTY, _PENALTY_STEPS = 3.0, 10
_POOLING = 0.1
"""How strongly each coefficient's penalty is drawn to the others', in observations."""
_LEAST_SPREAD = 0.25
"""Features are logs and indicators. One that hardly varies must not be blown up to look important."""
_CHECK_FOLDS = 5
_NEWTON_STEPS = 30


def learn_coefficients(
    features: Floats, offset: Floats, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """A logistic regression on top of `offset`: its coefficients, and its cross-validated logits.

    The last coefficient is a constant. All are zero if the regression does not beat the offset alone.
    """
    curvature = weights * special.expit(offset) * special.expit(-offset) + weights * values
    centre = np.average(features, axis=0, weights=curvature)
    spread = np.sqrt(np.average((features - centre) ** 2, axis=0, weights=curvature)).clip(_LEAST_SPREAD)
    design = np.column_stack([(features - centre) / spread, np.ones(len(features))])
    fold, logits = np.arange(len(values)) % _CHECK_FOLDS, offset.copy()
    for checked in range(_CHECK_FOLDS):
        rows = fold != checked
        logits[~rows] += design[~rows] @ _regress(design[rows], offset[rows], values[rows], weights[rows])
    if _loss(logits, values, weights) >= _loss(offset, values, weights):
        return np.zeros(design.shape[1]), offset
    best = _regress(design, offset, values, weights)
    return np.append(best[:-1] / spread, best[-1] - best[:-1] @ (centre / spread)), logits


def _regress(design: Floats, offset: Floats, values: Floats, weights: Floats) -> Floats:
    """Each coefficient learns its own ridge penalty (MacKay 1992), which switches useless features off."""
    coefficients: Floats = np.zeros(design.shape[1])
    penalties: Floats = np.full(design.shape[1], _FIRST_PENALTY)
    for _ in range(_PENALTY_STEPS):
        coefficients, hessian = _newton(design, offset, values, weights, penalties, coefficients)
        determined = 1 - penalties * np.linalg.inv(hessian).diagonal()
        typical = (coefficients @ coefficients + 1e-6) / (determined.sum() + 1e-6)
        penalties = np.clip((determined + _POOLING) / (coefficients**2 + _POOLING * typical / 3), 0.05, 1e5)
    return _newton(design, offset, values, weights, penalties, coefficients)[0]


def _newton(
    design: Floats, offset: Floats, values: Floats, weights: Floats, penalties: Floats, start: Floats
) -> tuple[Floats, Floats]:
    def objective(coefficients: Floats) -> float:
        return _loss(offset + design @ coefficients, values, weights) + float(penalties @ coefficients**2) / 2

    coefficients, current = start, objective(start)
    for _ in range(_NEWTON_STEPS):
        chance = special.expit(offset + design @ coefficients)
        gradient = design.T @ (weights * (chance - values)) + penalties * coefficients
        hessian = (design.T * (weights * chance * (1 - chance))) @ design + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 1e-2:
            break
        while (proposed := objective(coefficients - step)) > current:
            step /= 2
        coefficients, current = coefficients - step, proposed
    return coefficients, hessian


def _loss(logits: Floats, values: Floats, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, logits) - values * logits))
