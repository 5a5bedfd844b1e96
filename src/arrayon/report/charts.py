"""What the page's Plotly charts share: their look, their treatment of users' text, and their packing."""

import base64
import gzip
import html
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap, LogNorm, to_hex
from plotly.io.json import to_json_plotly

from arrayon.report.style import INK, Scale, number, shades, shorten, ticks_of

type Spec = dict[str, Any]
"""A figure, a trace or a part of one, in Plotly's schema."""

GREY = "#8793a1"
_AXIS = {"automargin": True, "gridcolor": "#e9edf1", "zeroline": False, "ticks": "", "title": {"standoff": 8}}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


class View(NamedTuple):
    """One of the figures that a chart's menu offers."""

    name: str
    caption: str
    packed: str
    """The figure as JSON, gzipped, in base 64."""


def view(name: str, caption: str, traces: list[Spec], **layout: Any) -> View:
    figure = to_json_plotly({"data": traces, "layout": {"template": _TEMPLATE, **layout}})
    return View(shorten(name, 90), caption, pack(figure))


def pack(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def within(budget: int, views: Iterable[View]) -> list[View]:
    """The first views, as many as fit in `budget` bytes. Later ones are never made."""
    kept = []
    for made in views:
        budget -= sum(map(len, made))
        if budget < 0:
            break
        kept.append(made)
    return kept


def literal(text: str, most: int = 50) -> str:
    """Text in which Plotly finds no tag, entity, formula or `%{placeholder}`."""
    return html.escape(shorten(text, most), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def titled(text: str, **axis: Any) -> Spec:
    return {"title": {"text": literal(text)}, **axis}


def colouring(scale: Scale) -> Spec:
    """The colour scale and bar for values that went through `shades`."""
    if isinstance(scale.colours, ListedColormap):
        count = len(scale.names)
        stops = [[(k + end) / count, to_hex(scale.colours(k))] for k in range(count) for end in (0, 1)]
        ticks = np.arange(0.0, count, -(-count // 24))
        names = [literal(scale.names[int(k)], 24) for k in ticks]
    else:
        stops = [[at, to_hex(scale.colours(at))] for at in np.linspace(0, 1, 17)]
        ticks = np.array(ticks_of(scale))
        names = [number(tick, 7) for tick in ticks]
    if isinstance(scale.norm, LogNorm):
        stops[:1] = [[0, "#ffffff"], [1e-6, stops[0][1]]]
    bar = {
        "tickvals": shades(scale, ticks).tolist(),
        "ticktext": names,
        "thickness": 12,
        "outlinecolor": GREY,
    }
    size = {"len": min(0.8, 0.06 * len(names) + 0.04) if scale.names else 0.6, "outlinewidth": 0.5}
    return {"colorscale": stops, "colorbar": {"title": {"text": scale.title, "side": "right"}, **bar, **size}}
