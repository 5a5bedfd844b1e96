"""The term that every `W` has: a level for each slice, and a number for each row and column entity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.support import Support
from arrayon.models.latent.terms import Arrays, Term, Vjp

_LEVEL_SPREAD = 1.5
"""A level is this times the sinh of a standard normal, because sparse arrays need very low ones."""
_LAYER_SCALE = Scale(0.7, 0.7)
_ENTITY_SCALE = Scale(0.3, 0.8)
_SCALES = {"layer_terms": _LAYER_SCALE, "row_terms": _ENTITY_SCALE, "column_terms": _ENTITY_SCALE}


class Margins(Term):
    """Its parts are `levels` by slice, and `row_terms` and `column_terms` by channel."""

    def __init__(self, layout: Layout) -> None:
        lengths = {
            "level": 1,
            "layer_terms": layout.layers if layout.layers > 1 else 0,
            "row_terms": layout.rows,
            "column_terms": 0 if layout.undirected else layout.columns,
        }
        shapes = {name: (layout.channels, length) for name, length in lengths.items()}
        super().__init__(layout, {**shapes, "term_scales": (3,)})

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        layer_scale, *entity_scales = parameters["term_scales"].tolist()
        layer_scale = _LAYER_SCALE.at(layer_scale)
        row_scale, column_scale = map(_ENTITY_SCALE.at, entity_scales)
        layers, rows = layer_scale * parameters["layer_terms"], row_scale * parameters["row_terms"]
        columns = column_scale * parameters["column_terms"]
        levels = _LEVEL_SPREAD * np.sinh(parameters["level"]) + (layers if layers.size else 0)

        def vjp(gradient: Arrays) -> Arrays:
            for_layers, for_rows = gradient["levels"][:, : layers.shape[1]], gradient["row_terms"]
            for_columns = gradient["column_terms"]
            if self.layout.undirected:
                for_rows, for_columns = for_rows + for_columns, columns
            return {
                "level": _LEVEL_SPREAD * np.cosh(parameters["level"][:, 0]) * gradient["levels"].sum(axis=1),
                "layer_terms": layer_scale * for_layers,
                "row_terms": row_scale * for_rows,
                "column_terms": column_scale * for_columns,
                "term_scales": [
                    _LAYER_SCALE.slope(layers, for_layers),
                    _ENTITY_SCALE.slope(rows, for_rows),
                    _ENTITY_SCALE.slope(columns, for_columns),
                ],
            }

        return {
            "levels": levels,
            "row_terms": rows,
            "column_terms": rows if self.layout.undirected else columns,
        }, vjp

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Floats
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        sums = support.add_terms(latent, *self.by_slice(parts))

        def vjp(gradient: Floats) -> Arrays:
            rows, columns = (own.reshape(len(latent), self.layout.layers, -1) for own in sums(gradient))
            return {"levels": columns.sum(2), "row_terms": rows.sum(1), "column_terms": columns.sum(1)}

        return latent, vjp

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        for place, (name, scale) in enumerate(_SCALES.items()):
            scale.redraw(parameters["term_scales"][place : place + 1], parameters[name], rng)
        return {}

    def by_slice(self, parts: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The terms of each slice's rows and columns, with the slice's level among the latter."""
        columns = parts["levels"][:, :, None] + parts["column_terms"][:, None]
        return parts["row_terms"].repeat(self.layout.layers, axis=0), columns.reshape(self.layout.slices, -1)


def entity_scale(parameters: Arrays, axis: int) -> float:
    """Of the terms of the rows or of the columns."""
    return _ENTITY_SCALE.at(parameters["term_scales"][1 + axis])


def whiten_levels(levels: Floats) -> Floats:
    return np.arcsinh(levels / _LEVEL_SPREAD)
