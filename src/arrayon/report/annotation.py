"""An attribute as strips of colour along the axes of the sorted array."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from arrayon.errors import ArrayonError
from arrayon.report.canvas import PLAIN
from arrayon.report.slices import SortedArray
from arrayon.report.style import UNOBSERVED, distinct_colours, shorten

_MOST_CATEGORIES = 24
_STRIPS = ((1.012, 0, 0.03, 1), (0, 1.012, 1, 0.03))
"""Beside the rows and above the columns, in shares of a panel."""


def annotate(figure: Figure, panels: list[Axes], view: SortedArray, name: str) -> list[tuple[Any, str]]:
    """Draw the strips, and return their entries for the key."""
    data = view.data
    drawn = [
        (side, own)
        for side, axis in enumerate(view.plane)
        for own in data.side.attributes
        if own.axes[0] == data.ends_of(axis)[0]
    ]
    chosen = [(side, own) for side, own in drawn if own.name.casefold() == str(name).casefold()]
    if not chosen:
        known = list(dict.fromkeys(own.name for _, own in drawn))
        raise ArrayonError(f"The drawn axes have no attribute {name!r}. They have {known or 'none'}.")
    categories = list(dict.fromkeys(category for _, own in chosen for category in own.categories))
    if len(categories) > _MOST_CATEGORIES:
        raise ArrayonError(
            f"{name!r} has {len(categories):,} categories; a figure tells {_MOST_CATEGORIES} apart."
        )
    if categories and not all(own.categories for _, own in chosen):
        raise ArrayonError(f"{name!r} is a number on one axis and a category on the other.")
    strips = {}
    for side, own in chosen:
        axis = view.plane[side]
        values = own.at(data.latest_cells(own.axes[0]))[data.labels[axis].get_indexer(view.labels(axis))]
        codes = np.array([*map(categories.index, own.categories), np.nan])
        strips[side] = codes[np.nan_to_num(values, nan=-1).astype(int)] if categories else values
    colours = ScalarMappable(Normalize(), "viridis")
    if categories:
        colours = ScalarMappable(
            Normalize(-0.5, len(categories) - 0.5), ListedColormap(distinct_colours(len(categories)))
        )
    colours.set_cmap(colours.cmap.with_extremes(bad=UNOBSERVED))
    colours.norm.autoscale_None(np.ma.masked_invalid(np.concatenate(list(strips.values()))))
    for panel in panels:
        for side, values in strips.items():
            strip = panel.inset_axes(_STRIPS[side])
            strip.imshow(
                colours.to_rgba(np.expand_dims(values, 1 - side)), aspect="auto", interpolation="none"
            )
            strip.set_axis_off()
    title = shorten(chosen[0][1].name, 20)
    if not categories:
        figure.colorbar(colours, ax=panels, shrink=0.6, aspect=28, pad=0.02).set_label(
            title, fontsize=9, **PLAIN
        )
    return [
        (Patch(facecolor=colours.cmap(code)), f"{title}: {shorten(own, 20)}")
        for code, own in enumerate(categories)
    ]
