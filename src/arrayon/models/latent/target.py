"""The terms of `W` and a family, as a likelihood of one vector of whitened parameters."""

import math
from collections.abc import Callable

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.families.family import Family, Parameters
from arrayon.mcmc.hamiltonian import Likelihood
from arrayon.models.latent.dyads import Dyads
from arrayon.models.latent.function import Function
from arrayon.models.latent.margins import Margins
from arrayon.models.latent.observations import Observations
from arrayon.models.latent.slopes import Slopes
from arrayon.models.latent.support import Support
from arrayon.models.latent.terms import Arrays, Sum, Term

_CURVATURE_PROBES = 8


def predictor(function: Function) -> Sum:
    """`W`: a model's function, and the terms that any model has."""
    layout, side = function.layout, function.layout.data.side
    has_slopes = bool(side.covariates or side.attributes)
    terms: list[Term] = [Margins(layout, function.uses_pattern)]
    if has_slopes or side.exposure:
        terms.append(Slopes(layout, function.likeness))
    if layout.tied and not layout.undirected and (has_slopes or function.always_reciprocal):
        terms.append(Dyads(layout))
    return Sum(function, *terms)


class Target:
    def __init__(self, function: Function, family: Family, support: Support, values: Floats) -> None:
        self.function, self.predictor, self.support = function, predictor(function), support
        self.family, self.observations = family, Observations(family, values)
        self.spans: dict[str, tuple[slice, tuple[int, ...]]] = {}
        self.size = 0
        for name, shape in (self.predictor.shapes | {"family": (family.n_parameters,)}).items():
            self.spans[name] = slice(self.size, self.size + math.prod(shape)), shape
            self.size += math.prod(shape)

    def unpack(self, position: Floats) -> Arrays:
        """Views of the vector, by name."""
        return {name: position[span].reshape(shape) for name, (span, shape) in self.spans.items()}

    def parts(self, parameters: Arrays) -> Arrays:
        return self.predictor.parts(parameters)[0]

    def latent(self, parameters: Arrays) -> Floats:
        return self.predictor.add(self.parts(parameters), self.support)[0]

    def family_parameters(self, parameters: Arrays) -> Parameters:
        return self.family.parameters(parameters["family"])

    def likelihood(self, hyper: Arrays) -> Likelihood:
        def evaluate(position: Floats, summed: bool) -> tuple[float, Floats]:
            total, slope, for_latent, vjp = self.forward(self.unpack(position) | hyper, summed)
            return total, vjp(for_latent, slope)

        return evaluate

    def log_likelihood(self, parameters: Arrays) -> float:
        return self.forward(parameters)[0]

    def curvature(self, parameters: Arrays, rng: Rng) -> Floats:
        """The diagonal of the prior's precision plus the empirical Fisher information, by random probes."""
        _, _, for_latent, vjp = self.forward(parameters, False)
        slope = self.observations.information(self.latent(parameters), parameters["family"]) ** 0.5
        squares = np.zeros(self.size, np.float32)
        for _ in range(_CURVATURE_PROBES):
            signs = rng.integers(2, size=for_latent.shape, dtype=np.int8) * 2 - 1
            squares += vjp(for_latent * signs, slope) ** 2
        return 1 + squares / _CURVATURE_PROBES

    def forward(
        self, parameters: Arrays, summed: bool = True, terms: Floats | None = None
    ) -> tuple[float, Floats, Floats, Callable[[Floats, Floats], Floats]]:
        """The log-likelihood, its gradients for the family and for `W`, and their map to the vector."""
        parts, parts_vjp = self.predictor.parts(parameters)
        latent, latent_vjp = self.predictor.add(parts, self.support)
        total, slope = self.observations.score(latent, self.family_parameters(parameters), summed, terms)

        def vjp(for_latent: Floats, for_family: Floats) -> Floats:
            named = parts_vjp(latent_vjp(for_latent)) | {"family": for_family}
            return np.concatenate([named[name] for name in self.spans], axis=None, dtype=np.float32)

        return total, slope, latent, vjp
