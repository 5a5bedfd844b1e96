"""The additive part of every `W`: a level for each slice, and a term for each row and column entity."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arrayon.arrays import Floats
from arrayon.models.latent.function import Arrays, Pull, Scale, Shapes
from arrayon.models.latent.layout import Layout

_LEVEL_SPREAD = 1.5
"""A level is this times the sinh of a standard normal, because sparse arrays need very low ones."""
_LAYER_SCALE = Scale(0.7, 0.7)
_ENTITY_SCALE = Scale(0.3, 0.8)


def term_shapes(layout: Layout) -> Shapes:
    channels = layout.channels
    return {
        "level": (channels, 1),
        "layer_terms": (channels, layout.layers if layout.layers > 1 else 0),
        "row_terms": (channels, layout.rows),
        "column_terms": (channels, 0 if layout.undirected else layout.columns),
        "term_scales": (3,),
    }


def whiten_levels(levels: Floats) -> Floats:
    return np.arcsinh(levels / _LEVEL_SPREAD)


def terms(layout: Layout, parameters: Arrays) -> tuple[Arrays, Pull]:
    """The terms in the units of `W`: `levels` by slice, `row_terms` and `column_terms` by channel."""
    layer_scale, *entity_scales = parameters["term_scales"].tolist()
    layer_scale = _LAYER_SCALE.at(layer_scale)
    row_scale, column_scale = map(_ENTITY_SCALE.at, entity_scales)
    layers, rows = layer_scale * parameters["layer_terms"], row_scale * parameters["row_terms"]
    columns = column_scale * parameters["column_terms"]
    levels = _LEVEL_SPREAD * np.sinh(parameters["level"]) + (layers if layers.size else 0)

    def pull(gradient: Arrays) -> Arrays:
        for_layers, for_rows = gradient["levels"][:, : layers.shape[1]], gradient["row_terms"]
        for_columns = gradient["column_terms"]
        if layout.undirected:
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

    return {"levels": levels, "row_terms": rows, "column_terms": rows if layout.undirected else columns}, pull


def by_slice(layout: Layout, parts: Mapping[str, Any]) -> tuple[Floats, Floats]:
    """The terms of each slice's rows and columns, with the slice's level among the latter."""
    columns = parts["levels"][:, :, None] + parts["column_terms"][:, None]
    return parts["row_terms"].repeat(layout.layers, axis=0), columns.reshape(layout.slices, -1)


def pull_by_slice(layout: Layout, for_rows: Floats, for_columns: Floats) -> Arrays:
    for_rows = for_rows.reshape(layout.channels, layout.layers, -1)
    for_columns = for_columns.reshape(layout.channels, layout.layers, -1)
    return {
        "levels": for_columns.sum(axis=2),
        "row_terms": for_rows.sum(axis=1),
        "column_terms": for_columns.sum(axis=1),
    }
