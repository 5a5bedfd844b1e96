"""The latent distance model (Hoff, Raftery and Handcock 2002)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from arrayon.arrays import Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.mcmc.whitened import Scale
from arrayon.models.budget import Budget
from arrayon.models.latent.function import Function
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel, check_dim
from arrayon.models.latent.support import Listed, Support, place
from arrayon.models.latent.terms import Arrays, Vjp

_SOFTENING = np.float32(1e-4)
"""Added to squared distances, so that the gradient is defined where two nodes meet."""


@dataclass(frozen=True)
class LatentDistance(LatentModel):
    """`W[i, j] = -slope * |U[i] - U[j]|`. With several layers or channels, each has a slope of either sign.

    Args:
        dim: The dimension of the space.
    """

    dim: int = 3

    needs_shared = True
    blends_entities = True
    budget = Budget(10e9, chains=4, short=150, long=150, least=100)

    def __post_init__(self) -> None:
        check_dim(self.dim)

    def function(self, layout: Layout) -> Distances:
        return Distances(layout, self.dim)


class Distances(Function):
    listed_only = True

    def __init__(self, layout: Layout, dim: int) -> None:
        self.slope = Scale(layout.amplitude, 0.7)
        departures = layout.slices if layout.slices > 1 else 0
        super().__init__(
            layout, dim, {"positions_0": (layout.rows, dim), "departures": (departures,), "scales": (1,)}
        )

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        slope, departures = self.slope.at(parameters["scales"][0]), parameters["departures"]
        slopes = slope * (1 + departures) if len(departures) else np.array([slope], np.float32)

        def vjp(gradient: Arrays) -> Arrays:
            return {
                "positions_0": gradient["rows"],
                "departures": slope * gradient["core"][: len(departures)],
                "scales": [self.slope.slope(slopes, gradient["core"])],
            }

        return {"rows": parameters["positions_0"], "core": slopes}, vjp

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Any
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        places, points, slopes = cast(Listed, support).places, parts["rows"], parts["core"]
        latent = np.empty((self.layout.channels, places.shape[1]), np.float32)
        distances = np.empty(places.shape[1], np.float32)
        _measure(places, points, slopes, distances, latent)

        def vjp(gradient: Floats) -> Arrays:
            found = {"rows": np.zeros_like(points), "core": np.zeros_like(slopes)}
            _vjp(places, points, slopes, distances, gradient, found["rows"], found["core"])
            return found

        return latent, vjp


@vector_kernel
def _measure(places: Ints, points: Floats, slopes: Floats, distances: Floats, latent: Floats) -> None:
    layers = len(slopes) // len(latent)
    for cell in range(len(distances)):
        layer, j, i = place(places, cell, 0)
        square = _SOFTENING
        for d in range(points.shape[1]):
            square += (points[i, d] - points[j, d]) ** 2
        distances[cell] = np.sqrt(square)
        for channel in range(len(latent)):
            latent[channel, cell] = -slopes[np.uintp(channel * layers) + layer] * distances[cell]


@vector_kernel
def _vjp(
    places: Ints,
    points: Floats,
    slopes: Floats,
    distances: Floats,
    gradient: Floats,
    for_points: Floats,
    for_slopes: Floats,
) -> None:
    layers = len(slopes) // len(gradient)
    for channel in range(len(gradient)):
        for cell in range(len(distances)):
            s, j, i = place(places, cell, channel * layers)
            for_slopes[s] -= gradient[channel, cell] * distances[cell]
            force = gradient[channel, cell] * slopes[s] / distances[cell]
            for d in range(points.shape[1]):
                push = force * (points[i, d] - points[j, d])
                for_points[i, d] -= push
                for_points[j, d] += push
