"""The sorted array with its blocks, or beside its fitted surface, as a static figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.contract import Structure, Surface
from arrayon.report.annotation import annotate
from arrayon.report.canvas import PLAIN, NotebookFigure
from arrayon.report.slices import Outlines, SortedArray
from arrayon.report.style import UNOBSERVED, Scale, number, scale_for, shades, shorten, ticks_of

MOST_LAYERS = 60
_MOST_NAMED_CLASSES = 24
_LABELS_AN_INCH = 11
_FRAME = "#9aa5b1"


def plot_sorted(
    data: RelationalArray,
    structure: Structure,
    title: str,
    layers: Sequence[Any] | None = None,
    outlined: str = "blocks",
    attribute: str | None = None,
) -> Figure:
    """The array in the structure's orders. With over two axes, `layers` names the slices to show."""
    view, surface = SortedArray(data, structure), structure.surface
    chosen = view.telling(5 if surface else 6) if layers is None else view.find(layers)
    if len(chosen) > MOST_LAYERS:
        raise ArrayonError(f"One figure holds at most {MOST_LAYERS} layers, not {len(chosen):,}.")
    pixels = np.array([view.pixels(layer) for layer in chosen])
    sparing = any(map(view.crowded, chosen))
    outlines = [view.outlines(*pair, sparing=sparing) for pair in zip(chosen, pixels, strict=True)]
    scale = scale_for(data, pixels, view.binned)
    figure, panels = _lay_out(view, len(chosen) + (surface is not None))
    for panel, layer, image, lines in zip(panels, chosen, pixels, outlines, strict=False):
        _draw_slice(panel, view, scale, image, lines)
        panel.set_title(
            shorten(view.name(layer), 40), fontsize=9, pad=6 if attribute is None else 16, **PLAIN
        )
    if surface is not None:
        _draw_surface(figure, panels[-1], surface)
    if not scale.names:
        _add_colour_bar(figure, panels[: len(chosen)], scale)
    marks = [] if attribute is None else annotate(figure, panels[: len(chosen)], view, attribute)
    _add_key(figure, _key(view, scale, pixels, outlines, outlined) + marks)
    figure.suptitle(title, fontsize=12, **PLAIN)
    return figure


def _lay_out(view: SortedArray, count: int) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 3 else 2 if count == 4 else max(3, int(np.ceil(np.sqrt(count))))
    rows = -(-count // columns)
    aspect = float(np.clip(view.shape[0] / view.shape[1], 0.45, 1.5))
    width = {1: 6.0, 2: 4.6}.get(columns, 3.5) / max(1, aspect**0.5)
    figure = NotebookFigure(columns * width + 1.6, rows * (width * aspect + 0.3) + 1.5)
    panels = [figure.add_subplot(rows, columns, index + 1, box_aspect=aspect) for index in range(count)]
    for index, panel in enumerate(panels):
        panel.spines[:].set(color=_FRAME, linewidth=0.6)
        _label_axis(panel.yaxis, view, view.plane[0], width * aspect, index % columns == 0)
        _label_axis(panel.xaxis, view, view.plane[1], width, index + columns >= count)
    return figure, panels


def _label_axis(side: Any, view: SortedArray, axis: int, inches: float, outer: bool) -> None:
    size, name = view.data.shape[axis], shorten(view.data.axes[axis], 30)
    side.set_ticks([])
    side.set_tick_params(length=0, pad=2)
    if outer and size <= _LABELS_AN_INCH * inches:
        labels = [shorten(label, 22) for label in view.labels(axis)]
        upright = side.axis_name == "x" and max(map(len, labels)) * size > 8 * inches
        fontsize = min(8.5, 60 * inches / size)
        side.set_ticks(np.arange(size) + 0.5, labels, fontsize=fontsize, rotation=90 * upright, **PLAIN)
    else:
        name = f"{name} ({size:,})"
    side.set_label_text(name if outer else "", fontsize=9, **PLAIN)


def _draw_slice(panel: Axes, view: SortedArray, scale: Scale, pixels: Floats, outlines: Outlines) -> None:
    colours = scale.colours.with_extremes(bad=UNOBSERVED)(shades(scale, pixels))
    height, width = np.multiply(pixels.shape, view.steps)
    panel.imshow(colours, extent=(0, width, height, 0), aspect="auto", interpolation="none")
    thickness = float(np.clip(4.5 / np.sqrt(1 + outlines.drawn), 0.45, 1.2))
    panel.add_collection(LineCollection(list(outlines.segments), colors=scale.outline, linewidths=thickness))
    panel.set(xlim=(0, view.shape[1]), ylim=(view.shape[0], 0))


def _draw_surface(figure: Figure, panel: Axes, surface: Surface) -> None:
    panel.set(xticks=[], yticks=[], xlabel="", ylabel="")
    image = panel.imshow(surface.heights, cmap="viridis", aspect="auto", interpolation="bilinear")
    panel.set_title(shorten(surface.title, 60), fontsize=9, **PLAIN)
    bar = figure.colorbar(image, cax=panel.inset_axes((1.03, 0.15, 0.035, 0.7)))
    bar.ax.tick_params(labelsize=8)
    bar.ax.spines[:].set_visible(False)


def _add_colour_bar(figure: Figure, panels: list[Axes], scale: Scale) -> None:
    mapping = ScalarMappable(scale.norm, scale.colours)
    bar = figure.colorbar(mapping, ax=panels, shrink=0.6, aspect=28, pad=0.02)
    bar.set_label(scale.title, fontsize=9, **PLAIN)
    bar.minorticks_off()
    bar.set_ticks(ticks_of(scale), labels=[number(tick, 7) for tick in ticks_of(scale)], fontsize=8)
    bar.ax.spines[:].set(color=_FRAME, linewidth=0.6)


def _key(
    view: SortedArray, scale: Scale, pixels: Floats, outlines: list[Outlines], outlined: str
) -> list[tuple[Any, str]]:
    entries: list[tuple[Any, str]] = [
        (Patch(facecolor=scale.colours(index), edgecolor=_FRAME), shorten(scale.names[index], 24))
        for index in _classes_seen(scale, pixels)
    ]
    if np.isnan(pixels).any():
        entries.append((Patch(facecolor=UNOBSERVED, edgecolor=_FRAME), "unobserved"))
    if any(lines.drawn for lines in outlines):
        every = all(lines.drawn == lines.blocks for lines in outlines)
        entries.append((Line2D([], [], color=scale.outline), outlined if every else "blocks that stand out"))
    if view.binned:
        entries.append((Patch(visible=False), "a pixel is {:,} x {:,} cells".format(*view.steps)))
    return entries


def _add_key(figure: Figure, entries: list[tuple[Any, str]]) -> None:
    if entries:
        handles, names = zip(*entries, strict=True)
        columns = min(len(entries), int(figure.get_figwidth() * 9 / (max(map(len, names)) / 1.6 + 5)))
        key = figure.legend(
            handles, [" "] * len(names), loc="outside lower center", ncols=columns, frameon=False
        )
        for text, name in zip(key.get_texts(), names, strict=True):
            text.set(text=name, fontsize=9, **PLAIN)


def _classes_seen(scale: Scale, pixels: Floats) -> list[int]:
    """The classes that the key names: all that are in the picture, or the commonest."""
    if not scale.names:
        return []
    seen, counts = np.unique(pixels[~np.isnan(pixels)].astype(int), return_counts=True)
    return sorted(seen[np.argsort(-counts)[:_MOST_NAMED_CLASSES]].tolist())
