"""How far to trust each member of a stack, from its held-out predictions."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from scipy import optimize, special

from arrayon.arrays import Floats
from arrayon.families.crps import summed_gaps

_PRIOR_CELLS, _PRIOR_LINKS = 0.7, 3.0
"""Each member's share starts with the credit for this many cells. A few links say less than a few numbers."""


def shares_by_density(log_densities: Floats, weights: Floats, are_links: bool = False) -> Floats:
    """The mixture of the members, a column each, that best predicts the cells."""
    densities = np.exp(np.nan_to_num(log_densities - log_densities.max(axis=1, keepdims=True), neginf=-700))

    def loss(shares: Floats) -> tuple[float, Floats]:
        mixed = densities @ shares
        return float(-weights @ np.log(mixed)), -(weights / mixed) @ densities

    return _best_shares(loss, densities.shape[1], _PRIOR_LINKS if are_links else _PRIOR_CELLS)


def shares_by_crps(samples: Sequence[Floats], values: Floats, weights: Floats) -> Floats:
    """The mixture with the least CRPS, from each member's samples for the cells."""
    count = len(samples[0])
    errors = np.array([np.abs(own - values).mean(axis=0) @ weights for own in samples])
    within = [summed_gaps(own) @ weights for own in samples]
    gaps = np.diag(within) * 2 / (count * (count - 1))
    for one, other in combinations(range(len(samples)), 2):
        pooled = summed_gaps(np.concatenate([samples[one], samples[other]])) @ weights
        gaps[one, other] = gaps[other, one] = (pooled - within[one] - within[other]) / count**2

    def loss(shares: Floats) -> tuple[float, Floats]:
        # The log-likelihood of errors whose scale is the score, so that a cell counts as it does above.
        score = max(float(errors @ shares - shares @ gaps @ shares / 2), 1e-300)
        return len(values) * np.log(score), len(values) * (errors - gaps @ shares) / score

    return _best_shares(loss, len(samples), _PRIOR_CELLS)


def _best_shares(loss: Callable[[Floats], tuple[float, Floats]], count: int, prior: float) -> Floats:
    def cost(logits: Floats) -> tuple[float, Floats]:
        shares = special.softmax(logits)
        total, slopes = loss(shares)
        credit = prior - shares * slopes
        return total - prior * np.log(shares).sum(), shares * credit.sum() - credit

    # Not by EM, which crawls when nearly all the cells are zeros that every member expects.
    return special.softmax(optimize.minimize(cost, np.zeros(count), jac=True, bounds=[(-15, 15)] * count).x)
