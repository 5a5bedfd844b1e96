"""A function, the additive terms and a link, as a likelihood of one vector of whitened parameters."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.likelihoods.link import Evidence, Link
from arrayon.mcmc.hamiltonian import Likelihood
from arrayon.models.latent import terms
from arrayon.models.latent.function import Arrays, Function, Scale, Shapes
from arrayon.models.latent.support import Support

NOISE = Scale(0.5, 1.0)
_CURVATURE_PROBES = 8


def all_shapes(function: Function) -> Shapes:
    return function.shapes | terms.term_shapes(function.layout) | {"noise": (1,)}


def latent_values(
    function: Function, parts: Mapping[str, Any], support: Support
) -> tuple[Floats, Callable[[Floats], Arrays]]:
    """`W` on a support, as `(channels, cells)`, from the parts of the function and of the terms."""
    latent, pull_function = function.combine(parts, support)
    pull_terms = support.add_terms(latent, *terms.by_slice(function.layout, parts))
    return (
        latent,
        lambda gradient: (
            pull_function(gradient) | terms.pull_by_slice(function.layout, *pull_terms(gradient))
        ),
    )


class Target:
    def __init__(self, function: Function, link: Link, support: Support, values: Floats) -> None:
        self.function, self.support, self.evidence = function, support, Evidence(link, values)
        self.spans: dict[str, tuple[slice, tuple[int, ...]]] = {}
        self.size = 0
        for name, shape in all_shapes(function).items():
            self.spans[name] = slice(self.size, self.size + math.prod(shape)), shape
            self.size += math.prod(shape)

    def unpack(self, position: Floats) -> Arrays:
        """Views of the vector, by name."""
        return {name: position[span].reshape(shape) for name, (span, shape) in self.spans.items()}

    def parts(self, parameters: Arrays) -> Arrays:
        return self.function.parts(parameters)[0] | terms.terms(self.function.layout, parameters)[0]

    def likelihood(self, hyper: Arrays) -> Likelihood:
        def evaluate(position: Floats, summed: bool) -> tuple[float, Floats]:
            total, slope, for_latent, pull = self.forward(self.unpack(position) | hyper, summed)
            return total, pull(for_latent, slope)

        return evaluate

    def log_likelihood(self, parameters: Arrays) -> float:
        return self.forward(parameters)[0]

    def curvature(self, parameters: Arrays, rng: Rng) -> Floats:
        """The diagonal of the prior's precision plus the empirical Fisher information, by random probes."""
        _, _, for_latent, pull = self.forward(parameters, False)
        slope = math.sqrt(2 * self.evidence.n_valued) * self.evidence.link.noisy
        squares = np.zeros(self.size, np.float32)
        for _ in range(_CURVATURE_PROBES):
            signs = rng.integers(2, size=for_latent.shape, dtype=np.int8) * 2 - 1
            squares += pull(for_latent * signs, slope) ** 2
        return 1 + squares / _CURVATURE_PROBES

    def forward(
        self, parameters: Arrays, summed: bool = True
    ) -> tuple[float, float, Floats, Callable[[Floats, float], Floats]]:
        """The log-likelihood, its gradients for `log(noise)` and for `W`, and their pull to the vector."""
        parts, pull_function = self.function.parts(parameters)
        additive, pull_terms = terms.terms(self.function.layout, parameters)
        latent, pull_parts = latent_values(self.function, parts | additive, self.support)
        total, slope = self.evidence.score(latent, NOISE.at(parameters["noise"][0]), summed)

        def pull(for_latent: Floats, for_noise: float) -> Floats:
            for_parts = pull_parts(for_latent)
            named = pull_function(for_parts) | pull_terms(for_parts) | {"noise": [NOISE.spread * for_noise]}
            return np.concatenate([named[name] for name in self.spans], axis=None, dtype=np.float32)

        return total, slope, latent, pull
