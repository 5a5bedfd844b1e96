"""Gaussian processes through random inducing points (the subset-of-regressors approximation).

With `L L' = k(Z, Z)` for inducing points `Z`, a function's values at positions `U` are the basis
`k(U, Z) L^-T` times standard normal weights.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent.function import Function
from arrayon.models.latent.gp import kernel
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.terms import Arrays, Shapes

NUGGET = 0.02
_INDUCING_SPREAD = 1.2
"""Inducing points are a little more spread out than positions, to cover the outermost."""
_POINTS_A_PATCH = 2


class InducingFunction(Function):
    """Its `scales` are the amplitude, then an inverse length scale for each axis that has positions."""

    gain: ClassVar[float] = 1.0
    """The amplitude's prior median, as a multiple of the layout's."""

    def __init__(self, layout: Layout, dim: int, inducing: dict[int, int], shapes: Shapes) -> None:
        """`inducing` says how many inducing points each of those axes has."""
        self.amplitude = Scale(self.gain * layout.amplitude, 0.5)
        self.stretches = {
            k: kernel.stretch_prior(count / _POINTS_A_PATCH, dim) for k, count in inducing.items()
        }
        for k, count in inducing.items():
            shapes |= {f"positions_{k}": (layout.sizes[k], dim), f"inducing_{k}": (count, dim)}
        super().__init__(layout, inducing[0], shapes | {"scales": (1 + len(inducing),)})

    def stretch(self, parameters: Arrays, space: int) -> float:
        return self.stretches[space].at(parameters["scales"][1 + self.spaces.index(space)])

    def anchors(self, parameters: Arrays, space: int) -> Floats:
        """The inducing points, in units of the length scale."""
        return self.stretch(parameters, space) * _INDUCING_SPREAD * parameters[f"inducing_{space}"]

    def basis(self, parameters: Arrays, space: int) -> tuple[Floats, Callable[[Floats, Arrays], None]]:
        """An axis's basis, and a vjp that adds to the gradients so far. Call them in the axes' order."""
        stretch, anchors = self.stretch(parameters, space), self.anchors(parameters, space)
        points, prior = stretch * parameters[f"positions_{space}"], self.stretches[space]
        _, inverse, root_vjp = kernel.root(anchors, NUGGET)
        near, near_vjp = kernel.gram(points, anchors)
        basis = np.dot(near, inverse.T)

        def vjp(gradient: Floats, found: Arrays) -> None:
            for_points, for_anchors = near_vjp(np.dot(gradient, inverse))
            for_anchors -= root_vjp(np.dot(gradient.T, basis))
            found[f"positions_{space}"] = stretch * for_points
            found[f"inducing_{space}"] = stretch * _INDUCING_SPREAD * for_anchors
            found["scales"].append(prior.slope(points, for_points) + prior.slope(anchors, for_anchors))

        return basis, vjp

    def start(self, parameters: Arrays, guide: Arrays, rng: Rng) -> Arrays:
        super().start(parameters, guide, rng)
        for k in self.spaces:
            positions, inducing = parameters[f"positions_{k}"], parameters[f"inducing_{k}"]
            inducing[:] = _spread_out(positions, len(inducing), rng) / _INDUCING_SPREAD
        return {}

    def describe(self, parameters: Arrays) -> Arrays:
        found = super().describe(parameters)
        found |= {f"inducing_{k}": _INDUCING_SPREAD * parameters[f"inducing_{k}"] for k in self.spaces}
        found |= {f"length_scale_{k}": 1 / self.stretch(parameters, k) for k in self.spaces}
        return found | {"amplitude": self.amplitude.at(parameters["scales"][0])}

    def extra_work(self) -> float:
        return sum(3e6 + 5.0 * self.layout.sizes[k] * self.rank**2 for k in self.spaces)


def _spread_out(points: Floats, count: int, rng: Rng) -> Floats:
    """Some of the points, each the farthest from those before it."""
    chosen, gaps = [], rng.random(len(points)) + 1e6
    for _ in range(count):
        chosen.append(points[np.argmax(gaps)])
        gaps = np.minimum(gaps, ((points - chosen[-1]) ** 2).sum(axis=1))
    return np.array(chosen)
