"""Static figures of a partition and of an embedding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from numpy.typing import ArrayLike

from arrayon.arrays import Floats
from arrayon.errors import ArrayonError
from arrayon.report.canvas import PLAIN, NotebookFigure
from arrayon.report.geometry import FACES, box_corners, flatten, nameable, pulled_apart
from arrayon.report.style import BLUE, INK, distinct_colours, shorten

_LIGHT = np.array([0.92, 0.92, 0.78, 0.78, 1.0, 1.0])
"""How bright each face of a box is."""
_ABOVE: dict[str, Any] = PLAIN | {"textcoords": "offset points", "ha": "center", "fontsize": 7.5}


def plot_partition(boxes: ArrayLike, title: str = "", axes: Sequence[str] = ()) -> Figure:
    """A partition of a square or a cube, as `(blocks, 2, ndim)`: each block's least and greatest corner.

    That is what `arrayon.partitions.sample` returns, and what a structure holds as its `boxes`.
    """
    corners = np.asarray(boxes, float)
    if corners.shape[1:] not in ((2, 2), (2, 3)) or not len(corners):
        raise ArrayonError(
            f"A partition has the shape (blocks, 2, 2) or (blocks, 2, 3), not {corners.shape}."
        )
    corners = corners[(corners[:, 0] < corners[:, 1]).all(axis=1)]
    corners = (corners - corners.min(axis=(0, 1))) / np.ptp(corners, axis=(0, 1))
    colours = colormaps["Set3"](np.arange(len(corners)) % 12)[:, :3]
    names = {f"{side}label": shorten(name, 30) for side, name in zip("xyz", axes, strict=False)}
    figure = (_square if corners.shape[2] == 2 else _cubes)(corners, colours, names)
    figure.suptitle(title, fontsize=12, **PLAIN)
    return figure


def plot_embedding(embedding: pd.DataFrame, title: str = "", groups: pd.Series | None = None) -> Figure:
    """The entities of `Posterior.embedding` on a plane, named where there is room.

    `groups` colours them, by label: a column of `Posterior.clusters`, or any of your own.
    """
    points, (across, up) = flatten(embedding.to_numpy(float))
    colours = [BLUE] if groups is None else _group_colours(groups.reindex(embedding.index))
    figure = NotebookFigure(6.4, 5.6)
    panel = figure.add_subplot(xlabel=across, ylabel=up)
    size = np.clip(4000 / len(points), 3, 45)
    panel.scatter(
        points[:, 0], points[:, 1], size, color=colours, alpha=0.85, edgecolors="white", linewidths=size / 80
    )
    for row in nameable(points):
        panel.annotate(shorten(str(embedding.index[row]), 18), tuple(points[row]), (0, 4.5), **_ABOVE)
    panel.spines[["top", "right"]].set_visible(False)
    panel.margins(0.08)
    figure.suptitle(title, fontsize=12, **PLAIN)
    return figure


def _group_colours(groups: pd.Series) -> list[Any]:
    codes, distinct = groups.factorize()
    palette = [*distinct_colours(len(distinct)), "#b8bec6"]
    return [palette[code] for code in codes]


def _square(corners: Floats, colours: Floats, names: dict[str, str]) -> Figure:
    """The first axis runs down, as the rows of an array do."""
    figure = NotebookFigure(5, 5.2)
    panel = figure.add_subplot(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[], aspect="equal")
    rectangles = corners[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [1, 0]]
    panel.add_collection(PolyCollection(list(rectangles), facecolors=colours, **_edges(len(corners))))
    panel.set_ylabel(names.get("xlabel", ""), **PLAIN)
    panel.set_xlabel(names.get("ylabel", ""), **PLAIN)
    return figure


def _cubes(corners: Floats, colours: Floats, names: dict[str, str]) -> Figure:
    """The cube from outside, and with its blocks pulled apart to show the inside."""
    figure = NotebookFigure(9.5, 5)
    lit = colours[:, np.newaxis] * _LIGHT[:, np.newaxis]
    apart = pulled_apart(corners)
    # Only faces that turn to the viewer are drawn, since matplotlib has no depth buffer.
    facing = np.broadcast_to(np.arange(6) % 2 == 1, (len(corners), 6))
    outer = facing & np.isclose(corners[:, 1], 1).repeat(2, axis=1)
    for place, (boxes, shown, alpha) in enumerate([(corners, outer, 1), (apart, facing, 0.7)], 1):
        panel: Any = figure.add_subplot(1, 2, place, projection="3d", proj_type="ortho", elev=24, azim=38)
        faces = box_corners(boxes)[:, FACES][shown]
        panel.add_collection3d(
            Poly3DCollection(faces, facecolors=lit[shown], alpha=alpha, **_edges(len(boxes)))
        )
        panel.set(
            xlim=(0, 1), ylim=(0, 1), zlim=(0, 1), xticks=[], yticks=[], zticks=[], box_aspect=(1, 1, 1)
        )
        panel.set_title("from outside" if place == 1 else "pulled apart", fontsize=9, **PLAIN)
        for side in (panel.xaxis, panel.yaxis, panel.zaxis):
            side.pane.set_visible(False)
            side.line.set_color("none")
        for side, name in names.items():
            getattr(panel, f"set_{side}")(name, labelpad=-10, **PLAIN)
    return figure


def _edges(blocks: int) -> dict[str, Any]:
    return {"edgecolors": INK, "linewidths": float(np.clip(4 / np.sqrt(blocks), 0.15, 0.9))}
