"""Learns, from held-out predictions, how far to trust each member of a stack and each piece of evidence."""

import numpy as np
from scipy import special

from arrayon.arrays import Floats

_EM_STEPS = 200
_PRIOR_CELLS = 3.0
"""Each member's share starts with the credit for this many cells."""
_PENALTIES = (3000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 0.3)
_CHECK_FOLDS = 5
_NEWTON_STEPS = 30


def learn_shares(log_densities: Floats, weights: Floats) -> Floats:
    """The mixture of the members, a column each, that best predicts the cells."""
    densities = np.exp(np.nan_to_num(log_densities - log_densities.max(axis=1, keepdims=True), neginf=-700))
    shares = np.full(densities.shape[1], 1 / densities.shape[1])
    for _ in range(_EM_STEPS):
        credit = shares * ((weights / (densities @ shares)) @ densities) + _PRIOR_CELLS
        shares = credit / credit.sum()
    return shares


def learn_coefficients(
    features: Floats, offset: Floats, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """A ridge logistic regression on top of `offset`, with the penalty that cross-validates best.

    Returns the coefficients, of which the last is a constant, and the cross-validated logits.
    The strongest penalty leaves the offset all but alone.
    """
    curvature = weights * special.expit(offset) * special.expit(-offset) + weights * values
    centre = np.average(features, axis=0, weights=curvature)
    spread = np.sqrt(np.average((features - centre) ** 2, axis=0, weights=curvature))
    spread[spread < 1e-9] = np.inf
    design = np.column_stack([(features - centre) / spread, np.ones(len(features))])
    fold, logits = np.arange(len(values)) % _CHECK_FOLDS, np.empty((len(_PENALTIES), len(values)))
    for checked in range(_CHECK_FOLDS):
        rows, coefficients = fold != checked, np.zeros(design.shape[1])
        training = design[rows], offset[rows], values[rows], weights[rows]
        for number, penalty in enumerate(_PENALTIES):
            coefficients = _newton(*training, penalty, coefficients)
            logits[number, ~rows] = offset[~rows] + design[~rows] @ coefficients
    chosen = np.argmin([_loss(row, values, weights) for row in logits])
    best = _newton(design, offset, values, weights, _PENALTIES[chosen], np.zeros(design.shape[1]))
    return np.append(best[:-1] / spread, best[-1] - best[:-1] @ (centre / spread)), logits[chosen]


def _newton(
    design: Floats, offset: Floats, values: Floats, weights: Floats, penalty: float, start: Floats
) -> Floats:
    def objective(coefficients: Floats) -> float:
        return (
            _loss(offset + design @ coefficients, values, weights)
            + penalty * float(coefficients @ coefficients) / 2
        )

    coefficients, current = start, objective(start)
    for _ in range(_NEWTON_STEPS):
        chance = special.expit(offset + design @ coefficients)
        gradient = design.T @ (weights * (chance - values)) + penalty * coefficients
        hessian = (design.T * (weights * chance * (1 - chance))) @ design + penalty * np.eye(len(start))
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 1e-2:
            break
        while (proposed := objective(coefficients - step)) > current:
            step /= 2
        coefficients, current = coefficients - step, proposed
    return coefficients


def _loss(logits: Floats, values: Floats, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, logits) - values * logits))
