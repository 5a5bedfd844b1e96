"""What the page's script needs to look up an entity, list a block's members and point into the picture."""

from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers import nearby
from arrayon.answers.overview import Overview
from arrayon.answers.tables import natural_ranks
from arrayon.reading.lookup import find_cells
from arrayon.reading.spreadsheet_text import protect
from arrayon.report.slices import Layer, SortedArray
from arrayon.report.tables import table_of

LINKS_EACH = 5


def directory(
    overview: Overview, array: SortedArray, slices: list[Layer], odd: pd.DataFrame
) -> dict[str, Any]:
    fit, summary = overview.fit, overview.summary()
    data, (links, strengths) = fit.data, nearby.links_for_each(fit, LINKS_EACH)
    figures = table_of(odd.iloc[:, data.ndim :])
    return {
        "axes": data.axes,
        "safeAxes": list(map(protect, data.axes)),
        "sets": [_entities(overview, axes) for axes in data.axes_by_set],
        "undirected": data.undirected,
        "picture": {"plane": array.plane, "steps": array.steps, "others": array.others, "slices": slices},
        "spans": summary.spans,
        "links": {"cells": links.ravel(), "means": [float(f"{own:.3g}") for own in strengths.tolist()]},
        "surprises": {
            "cells": find_cells(data, odd.iloc[:, : data.ndim]).ravel(),
            "headings": figures.headings,
            "rows": [[entry.text for entry in row] for row in figures.rows],
        },
    }


def _entities(overview: Overview, axes: tuple[int, ...]) -> dict[str, Any]:
    labels, groups = overview.fit.data.labels[axes[0]], overview.clusters[axes[0]]
    return {
        "axes": axes,
        "labels": labels.tolist(),
        "formulas": [place for place, label in enumerate(labels) if protect(label) != label],
        "order": overview.summary().found.orders[axes[0]],
        "natural": natural_ranks(labels),
        "groups": groups["cluster"].to_numpy(),
        "certainty": np.rint(100 * groups["certainty"].to_numpy()).astype(int),
    }
