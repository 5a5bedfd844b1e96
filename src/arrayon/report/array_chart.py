"""The sorted array as a heat map with its blocks, a view for each slice."""

import math
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Ints
from arrayon.models.contract import Surface
from arrayon.report.charts import GREY, Spec, View, colouring, literal, titled, view, within
from arrayon.report.slices import Layer, Outlines, SortedArray
from arrayon.report.style import UNOBSERVED, Scale, number, scale_for, shades

_BYTES = 2_200_000
_MOST_SLICES = 300
_PIXELS_IN_ALL = 1_500_000
_MOST_TICKS = 50


def slice_views(array: SortedArray) -> dict[Layer, View]:
    """The fullest slices, for as many as the page has room."""
    area = math.prod(len(edges) - 1 for edges in array.edges)
    layers = array.fullest(min(_MOST_SLICES, _PIXELS_IN_ALL // area))
    pixels = np.array([array.pixels(layer) for layer in layers])
    scale, layout = scale_for(array.data, pixels, array.binned), _layout(array)
    views = (_slice(array, *pair, scale, layout) for pair in zip(layers, pixels, strict=True))
    kept = dict(zip(layers, within(_BYTES, views), strict=False))
    return {layer: kept[layer] for layer in array.in_order(list(kept))}


def surface_view(surface: Surface) -> View:
    heat = {"type": "heatmap", "z": surface.heights.astype(float).round(2).tolist(), "colorscale": "Viridis"}
    heat |= {
        "zsmooth": "best",
        "hovertemplate": "%{z}<extra></extra>",
        "colorbar": {"thickness": 12, "len": 0.6},
    }
    hidden = {"visible": False, "constrain": "domain"}
    caption = f"{surface.title}: the smooth function that the model takes the array to be a noisy sample of."
    up = hidden | {"autorange": "reversed", "scaleanchor": "x"}
    return view("Fitted surface", caption, [heat], height=520, meta={"widest": 640}, xaxis=hidden, yaxis=up)


def _slice(array: SortedArray, layer: Layer, pixels: Floats, scale: Scale, layout: Spec) -> View:
    text = _value_texts(pixels, scale, array.binned)
    if not array.binned:
        blocks = _block_numbers(array, layer)
        text += np.array(["", *(f"<br>block {k}" for k in range(blocks.max()))], object)[blocks]
    # On a log scale only a zero is white, so the least other value stands just above it.
    placed = shades(scale, pixels).round(3)
    heights = np.where(placed < 0, 0, np.maximum(placed, 0.001))
    rows, columns = (literal(array.data.axes[axis]) for axis in array.plane)
    heat = {"type": "heatmap", "z": heights.tolist(), "text": text.tolist(), "zmin": 0, "zmax": 1}
    heat["hovertemplate"] = f"{rows}: %{{y}}<br>{columns}: %{{x}}<br>%{{text}}<extra></extra>"
    outlines = array.outlines(layer, pixels)
    traces = [heat | colouring(scale), _lines(outlines, array.steps, scale.outline)]
    return view(array.name(layer, with_axes=False), _caption(array, pixels, outlines), traces, **layout)


def _value_texts(pixels: Floats, scale: Scale, binned: bool) -> np.ndarray:
    def describe(value: float) -> str:
        if np.isnan(value):
            return "no value"
        if scale.names:
            return f"{'commonest' if binned else 'value'}: <b>{literal(scale.names[int(value)])}</b>"
        return f"{scale.title}: <b>{number(value, 4)}</b>"

    distinct, rows = np.unique(pixels, return_inverse=True)
    return np.array([describe(value) for value in distinct.tolist()], object)[rows].reshape(pixels.shape)


def _block_numbers(array: SortedArray, layer: Layer) -> Ints:
    """Each cell's block, counted from 1."""
    numbers = np.zeros(array.shape, int)
    for block, ((top, left), (bottom, right)) in zip(*array.rectangles(layer), strict=True):
        numbers[top:bottom, left:right] = block + 1
    return np.triu(numbers) + np.triu(numbers, 1).T if array.data.undirected else numbers


def _lines(outlines: Outlines, steps: tuple[int, ...], colour: str) -> Spec:
    ends = (outlines.segments / steps[::-1] - 0.5).round(2)
    broken = np.pad(ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    line = {"color": colour, "width": 1.6 if outlines.drawn < 40 else 1}
    return {
        "x": broken[:, 0].tolist(),
        "y": broken[:, 1].tolist(),
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
    }


def _caption(array: SortedArray, pixels: Floats, outlines: Outlines) -> str:
    notes = {
        "A pixel stands for {:,} rows by {:,} columns.".format(*array.steps): array.binned,
        "Beige cells have no value in the data.": np.isnan(pixels).any(),
        "The data is undirected, so the picture mirrors itself.": array.data.undirected,
        "Lines mark the blocks.": 0 < outlines.drawn == outlines.blocks,
        f"Of {outlines.blocks:,} blocks, lines mark the {outlines.drawn:,} that stand out.": (
            outlines.drawn < outlines.blocks
        ),
        "Point at a cell for its labels; drag to zoom, and double-click to go back.": True,
    }
    return " ".join(note for note, holds in notes.items() if holds)


def _layout(array: SortedArray) -> Spec:
    height, width = (len(edges) - 1 for edges in array.edges)
    aspect = float(np.clip(array.shape[0] / array.shape[1], 0.45, 1.3))
    down = {"range": [height - 0.5, -0.5], "scaleanchor": "x", "scaleratio": aspect * width / height}
    tall = int(min(760, 200 + 720 * aspect, 300 + 24 * height))
    return {
        "height": tall,
        "meta": {"widest": int(tall / aspect) + 170},
        "plot_bgcolor": UNOBSERVED,
        "showlegend": False,
        "xaxis": _axis(array, 1) | {"range": [-0.5, width - 0.5]},
        "yaxis": _axis(array, 0) | down,
    }


def _axis(array: SortedArray, side: int) -> Spec:
    """Pixels are numbered, and each number is shown as its label: as categories, equal texts would merge."""
    axis, edges = array.plane[side], array.edges[side]
    labels = array.labels(axis)
    names = [
        literal(labels[start], 36) + f" and {stop - start - 1:,} more" * int(stop - start > 1)
        for start, stop in zip(edges.tolist(), edges[1:].tolist(), strict=False)
    ]
    ticks: dict[str, Any] = {"showticklabels": False}
    if len(labels) <= _MOST_TICKS:
        upright = side == 1 and max(map(len, names)) * len(names) > 60
        ticks = {"dtick": 1, "tickangle": -90 * upright, "tickfont": {"size": 12 if len(labels) <= 30 else 9}}
    frame = {"showgrid": False, "showline": True, "mirror": True, "linecolor": GREY, "constrain": "domain"}
    aliases = {
        "labelalias": {str(k): name for k, name in enumerate(names)},
        "tickformat": "d",
        "hoverformat": "d",
    }
    return titled(f"{array.data.axes[axis]} ({len(labels):,})", **ticks, **frame, **aliases)
