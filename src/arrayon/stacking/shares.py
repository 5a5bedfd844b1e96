"""How far to trust each member of a stack, from its held-out predictions."""

import numpy as np
from scipy import optimize, special

from arrayon.arrays import Floats

_PRIOR_CELLS = 3.0
"""Each member's share starts with the credit for this many cells."""


def learn_shares(log_densities: Floats, weights: Floats) -> Floats:
    """The mixture of the members, a column each, that best predicts the cells."""
    densities = np.exp(np.nan_to_num(log_densities - log_densities.max(axis=1, keepdims=True), neginf=-700))

    def cost(logits: Floats) -> tuple[float, Floats]:
        shares = special.softmax(logits)
        mixed = densities @ shares
        credit = shares * ((weights / mixed) @ densities) + _PRIOR_CELLS
        return -weights @ np.log(mixed) - _PRIOR_CELLS * np.log(shares).sum(), shares * credit.sum() - credit

    # Not by EM, which crawls when nearly all the cells are zeros that every member expects.
    start = np.zeros(densities.shape[1])
    return special.softmax(optimize.minimize(cost, start, jac=True, bounds=[(-15, 15)] * len(start)).x)
