"""The term that a cell of a directed array shares with its mirror, which gives reciprocity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.support import Support
from arrayon.models.latent.terms import Arrays, Term, Vjp

MOST_PAIRS = 1_000_000
"""Over all layers. Each is a parameter, and in a larger array the model's function stands in for them."""


class Dyads(Term):
    """Its parts are `dyad_terms` by channel, layer and pair, and their `dyad_spread`."""

    def __init__(self, layout: Layout) -> None:
        pairs, self.scale = layout.rows * (layout.rows - 1) // 2, Scale(0.4 * layout.amplitude, 0.8)
        pairs *= layout.slices * pairs <= MOST_PAIRS
        super().__init__(layout, {"dyad_terms": (layout.channels, layout.layers, pairs), "dyad_scales": (1,)})

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        spread = self.scale.at(parameters["dyad_scales"][0])
        terms = spread * parameters["dyad_terms"]

        def vjp(gradient: Arrays) -> Arrays:
            own = gradient["dyad_terms"]
            return {"dyad_terms": spread * own, "dyad_scales": [self.scale.slope(terms, own)]}

        return {"dyad_terms": terms, "dyad_spread": spread}, vjp

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Floats
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        shape = parts["dyad_terms"].shape
        places, count = self.places(support, shape), shape[1] * shape[2]
        for row, own in zip(latent, parts["dyad_terms"], strict=True):
            row += np.append(own, np.float32(0)).take(places)

        def vjp(gradient: Floats) -> Arrays:
            sums = [np.bincount(places, row, count + 1)[:-1] for row in gradient]
            return {"dyad_terms": np.array(sums, np.float32).reshape(shape)}

        return latent, vjp

    def places(self, support: Support, shape: tuple[int, ...]) -> Ints:
        """Each cell's term, or one past the last for a self-pair or a new entity."""
        if "dyads" not in support.kept:
            layers, *ends = self.layout.locate(support.cells).astype(np.int64)
            low, high = np.minimum(*ends), np.maximum(*ends)
            pairs = high * (high - 1) // 2 + low
            known = (low < high) & (pairs < shape[2]) & (self.layout.layers == shape[1])
            support.kept["dyads"] = np.where(known, layers * shape[2] + pairs, shape[1] * shape[2])
        return support.kept["dyads"]

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        self.scale.redraw(parameters["dyad_scales"], parameters["dyad_terms"], rng)
        return {}
