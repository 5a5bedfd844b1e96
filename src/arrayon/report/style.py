"""The colours and short texts that the static figures and the page share."""

import math
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    ListedColormap,
    LogNorm,
    Normalize,
    SymLogNorm,
)
from matplotlib.ticker import LogLocator, MaxNLocator, SymmetricalLogLocator

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray

INK = "#1f2d3d"
BLUE = "#2a6fb0"
UNOBSERVED = "#d9d4c7"
AMOUNTS = LinearSegmentedColormap.from_list("amounts", ["#ffffff", "#a9cbe6", "#3f86c0", "#12365f"])
_TRACES = LinearSegmentedColormap.from_list("traces", ["#bcd7ec", "#3f86c0", "#0b2545"])
_SIGNED = LinearSegmentedColormap.from_list("signed", ["#5b2a86", "#b79fd1", "#ffffff", "#7fb2d9", "#12365f"])
_DISTINCT = (
    "#4e8cc4",
    "#f2a93b",
    "#5fb394",
    "#a07cbd",
    "#d9697a",
    "#62bcd9",
    "#8a6a3f",
    "#e88fb8",
    "#9bb43c",
)
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_SKEWED = 20
"""Values whose top is this many times their median are coloured by their logarithm."""


class Scale(NamedTuple):
    colours: Colormap
    norm: Normalize
    title: str = ""
    names: tuple[str, ...] = ()
    """What the values 0, 1, ... are called, if they are classes and not amounts."""
    outline: str = "#e0592a"


def scale_for(data: RelationalArray, pixels: Floats, binned: bool) -> Scale:
    """One colour scale for all these pixels of the array."""
    if data.categories:
        blank = ["#ffffff"] * (data.unlisted == "zero")
        colours = [*blank, *distinct_colours(len(data.categories) - len(blank))]
        return _classes(colours, data.categories)._replace(outline=INK)
    if data.kind == "binary" and not binned:
        return _classes(["#ffffff", "#1b4a7c"], ("0", "1"))
    title = "share of ones" if data.kind == "binary" else "mean value" if binned else "value"
    return amount_scale(pixels[~np.isnan(pixels)], title)


def amount_scale(values: Floats, title: str) -> Scale:
    """Zero is white. A few extreme values do not wash out the rest."""
    sizes = np.abs(values[values != 0])
    if not len(sizes):
        return Scale(AMOUNTS, Normalize(0, 1), title)
    least, median, top = np.quantile(sizes, [0.01, 0.5, 0.995])
    skewed = top > _SKEWED * median
    if values.min() < 0 <= values.max():
        return Scale(
            _SIGNED, SymLogNorm(median, vmin=-top, vmax=top) if skewed else Normalize(-top, top), title
        )
    if values.min() >= 0 and (skewed or (len(sizes) < len(values) / 2 and top > 3 * least)):
        return Scale(_TRACES.with_extremes(under="#ffffff"), LogNorm(least, top), title)
    low, high = (0, top) if values.min() == 0 else np.quantile(values, [0.005, 0.995])
    return Scale(AMOUNTS, Normalize(low, high) if low < high else Normalize(min(low, 0), max(high, 0)), title)


def shades(scale: Scale, values: Floats) -> Floats:
    """Where values stand on the scale: from 0 to 1, below 0 for a zero on a log scale, and NaN as given."""
    blank = isinstance(scale.norm, LogNorm) & (values == 0)
    placed = scale.norm(np.clip(values, scale.norm.vmin, scale.norm.vmax).ravel())
    return np.where(blank, -1.0, np.ma.filled(placed, np.nan).reshape(values.shape))


def ticks_of(scale: Scale) -> list[float]:
    norm: Any = scale.norm
    low, high = norm.vmin, norm.vmax
    if isinstance(norm, LogNorm):
        ticks = LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5), numticks=12).tick_values(low, high)
    elif isinstance(norm, SymLogNorm):
        ticks = SymmetricalLogLocator(base=10, linthresh=norm.linthresh).tick_values(low, high)
    else:
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]


def distinct_colours(count: int) -> list:
    if count <= len(_DISTINCT):
        return list(_DISTINCT[:count])
    return list(colormaps["turbo"](np.linspace(0.04, 0.96, count)))


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def shorten(label: str, most: int) -> str:
    """One printable line of at most `most` characters. The middle goes: labels often differ at the end."""
    if len(label) > most:
        label = f"{label[: most - 1 - most // 3]}…{label[-(most // 3) :]}"
    return "".join(" " if unicodedata.category(letter) in _UNPRINTABLE else letter for letter in label)


def _classes(colours: list, names: tuple[str, ...]) -> Scale:
    return Scale(ListedColormap(colours), Normalize(-0.5, len(names) - 0.5), names=names)
