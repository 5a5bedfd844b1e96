"""Points thrown on a vast array, as a Poisson process. The cells that are hit are a model's nonzeros."""

from collections.abc import Sequence

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng


def scatter(boxes: Ints, rates: Floats, orders: Sequence[Ints], weights: Sequence[Floats], rng: Rng) -> Cells:
    """In each box, a cell's intensity is the box's rate times the weights of its entities."""
    sums = [np.append(0, own[order].cumsum()) for own, order in zip(weights, orders, strict=True)]
    masses = [own[boxes[:, :, axis]] for axis, own in enumerate(sums)]
    hit = np.repeat(np.arange(len(boxes)), rng.poisson(rates * np.prod(np.diff(masses)[..., 0], axis=0)))
    ranks = (
        own.searchsorted(rng.uniform(*mass[hit].T), "right") - 1
        for own, mass in zip(sums, masses, strict=True)
    )
    return np.column_stack([order.take(own, mode="clip") for order, own in zip(orders, ranks, strict=True)])
