"""`W` as a sum of weights between two nodes' slots."""

import math

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent import starts
from arrayon.models.latent.features.buffet import ABSENT, Buffet
from arrayon.models.latent.function import Function, symmetric_if
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.terms import Arrays, Vjp

_FIRST_ATTRIBUTES = 2
_TYPICAL_SLOTS = 48
"""About how many slots are in use, for estimates of time and memory."""


class Features(Function):
    """Slots fall in groups, and two slots have a weight if they are in one group.

    Binary features are all in one group. Where features have classes, each feature is a group.
    """

    def __init__(self, layout: Layout, buffet: Buffet) -> None:
        slots = buffet.features * buffet.classes
        self.buffet, self.group = buffet, slots if buffet.classes == 1 else buffet.classes
        self.amplitude = Scale(layout.amplitude, 0.5)
        shapes = {"white": (layout.slices, slots // self.group, self.group, self.group), "scales": (1,)}
        super().__init__(layout, min(slots, _TYPICAL_SLOTS), shapes)

    def hyper(self, classes: Ints, concentrations: Floats) -> Arrays:
        """The state, and what follows from it: the slots in use, and the pairs of them that have a weight."""
        indicators = self.buffet.one_hot(classes)
        used = np.flatnonzero(indicators.any(axis=0))
        column, row = np.nonzero(used[:, None] // self.group == used // self.group)
        return {
            "classes": classes,
            "concentrations": concentrations,
            "indicators": np.ascontiguousarray(indicators[:, used]),
            "pairs": column * len(used) + row,
            "sources": used[column] * self.group + used[row] % self.group,
        }

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        indicators, pairs, sources = (parameters[name] for name in ("indicators", "pairs", "sources"))
        amplitude, slices, used = (
            self.amplitude.at(parameters["scales"][0]),
            self.layout.slices,
            indicators.shape[1],
        )
        core = np.zeros((slices, used**2), np.float32)
        core[:, pairs] = amplitude * parameters["white"].reshape(slices, -1)[:, sources]
        core = symmetric_if(self.layout.undirected, core.reshape(slices, used, used))

        def vjp(gradient: Arrays) -> Arrays:
            for_core = symmetric_if(self.layout.undirected, gradient["core"]).reshape(slices, used**2)
            for_white = np.zeros_like(parameters["white"]).reshape(slices, -1)
            for_white[:, sources] = amplitude * for_core[:, pairs]
            return {"white": for_white, "scales": [self.amplitude.slope(core, gradient["core"])]}

        return {"rows": indicators, "columns": indicators, "core": core}, vjp

    def draw_hyper(self, rng: Rng) -> Arrays:
        return self.hyper(*self.buffet.draw(self.layout.rows, rng))

    def guide(self, data: RelationalArray) -> Arrays:
        return starts.spectra(data, self.layout, [0])

    def start(self, parameters: Arrays, guide: Arrays, rng: Rng) -> Arrays:
        """Features die far more easily than they grow, so start with many: clusters of several sizes."""
        nodes, (features, classes) = self.layout.rows, self.buffet
        found = np.full((nodes, features), ABSENT, np.int32)
        if classes == 1:
            clusters = min(round(1.5 * math.sqrt(nodes)), features // 2)
            found[np.arange(nodes), starts.clusters(guide["spectrum_0"], clusters, rng)] = 0
        for feature in range(_FIRST_ATTRIBUTES * (classes > 1)):
            found[:, feature] = starts.clusters(
                guide["spectrum_0"], min(round(math.sqrt(nodes)), classes - 2), rng
            )
        return self.hyper(found, np.ones(2))

    def describe(self, parameters: Arrays) -> Arrays:
        indicators = parameters["indicators"]
        found = {
            "positions_0": indicators[:, np.argsort(-indicators.sum(axis=0), kind="stable")],
            "features": int((parameters["classes"] != ABSENT).any(axis=0).sum()),
        }
        return found | ({"classes": indicators.shape[1]} if self.buffet.classes > 1 else {})

    def extra_work(self) -> float:
        return 3.0 * self.layout.slices * self.rank * self.layout.rows * (self.layout.rows + self.rank)
