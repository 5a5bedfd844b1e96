"""The summary's blocks in three dimensions, to rotate."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from arrayon.answers.summary import Summary
from arrayon.arrays import Bools, Floats
from arrayon.data.relational import RelationalArray
from arrayon.report.charts import GREY, Spec, View, colouring, literal, titled, view
from arrayon.report.geometry import FACES, box_corners, pulled_apart
from arrayon.report.style import INK, Scale, amount_scale, number, scale_for, shades
from arrayon.report.tables import figures_of
from arrayon.report.wording import some_of

_TRIANGLES = np.concatenate([FACES[:, [0, 1, 2]], FACES[:, [0, 2, 3]]])
_WIRE = [0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4]
"""A walk along every edge of a box."""
_LEAST_SIDE = 0.008
"""A thinner block would not be seen."""
_LIGHTING = {"ambient": 0.82, "diffuse": 0.3, "specular": 0, "fresnel": 0}


def cube_views(data: RelationalArray, summary: Summary) -> list[View]:
    figures = figures_of(summary.table, data)
    values, scale, striking = _colour_by(data, figures)
    boxes = summary.boxes / data.shape
    boxes[:, 1] = np.maximum(boxes[:, 1], boxes[:, 0] + _LEAST_SIDE)
    colours = [to_hex(colour) for colour in scale.colours(shades(scale, values))]
    texts = [_describe(data, summary, figures, block) for block in range(len(boxes))]
    key: Spec = {
        "type": "scatter3d",
        "x": [None],
        "y": [None],
        "z": [None],
        "mode": "markers",
        "hoverinfo": "skip",
    }
    key["marker"] = {"color": [0], "cmin": 0, "cmax": 1, "showscale": True, **colouring(scale)}

    def drawn(name: str, caption: str, boxes: Floats, solid: Bools) -> View:
        corners = box_corners(boxes)
        solids = [_solid(corners[k], colours[k], texts[k]) for k in np.flatnonzero(solid)]
        traces = [_wires(corners[~solid], "#ccd3db"), _wires(corners[solid], INK), *solids, key]
        half = " The data is undirected, so only one order of each pair counts." * data.undirected
        how = "Drag to turn the array, and point at a block for its members."
        return view(name, f"{caption}{half} {how}", traces, height=600, showlegend=False, scene=_scene(data))

    rule = "that differ from the commonest category" if data.categories else "with a mean above the array's"
    views = [
        drawn("All blocks, pulled apart", "Every block.", pulled_apart(boxes), np.ones(len(boxes), bool))
    ]
    if striking.any():
        views.insert(0, drawn("Blocks that stand out", f"The blocks {rule} are solid.", boxes, striking))
    return views


def _colour_by(data: RelationalArray, figures: pd.DataFrame) -> tuple[Floats, Scale, Bools]:
    """What colours each block, on which scale, and whether it stands out."""
    cells = figures["cells"].to_numpy(float)
    if data.categories:
        codes = pd.Index(data.categories).get_indexer(figures["likeliest"])
        return codes.astype(float), scale_for(data, codes, False), codes != np.bincount(codes, cells).argmax()
    means = figures["mean"].to_numpy(float)
    return means, amount_scale(means, "block mean"), means > np.average(means, weights=cells)


def _describe(data: RelationalArray, summary: Summary, figures: pd.DataFrame, block: int) -> str:
    members = zip(data.axes, summary.table.iloc[block, : data.ndim], strict=True)
    lines = [f"{literal(axis)}: {literal(some_of(labels, 3), 90)}" for axis, labels in members]
    what = f"share of {literal(figures['likeliest'].iloc[block])}" if data.categories else "mean"
    return "<br>".join([f"<b>block {block}</b>", *lines, f"{what}: {number(figures['mean'].iloc[block])}"])


def _solid(corners: Floats, colour: str, text: str) -> Spec:
    shape = dict(zip("xyzijk", [*corners.T.tolist(), *_TRIANGLES.T.tolist()], strict=True))
    look = {"color": colour, "flatshading": True, "lighting": _LIGHTING}
    return {"type": "mesh3d", "text": text, "hoverinfo": "text", **shape, **look}


def _wires(corners: Floats, colour: str) -> Spec:
    walks = np.pad(corners[:, _WIRE], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)
    points = dict(zip("xyz", walks.T.tolist(), strict=True))
    return {
        "type": "scatter3d",
        "mode": "lines",
        "line": {"color": colour, "width": 2},
        "hoverinfo": "skip",
        **points,
    }


def _scene(data: RelationalArray) -> Spec:
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False, "showspikes": False, "color": GREY}
    axes = {
        f"{side}axis": titled(f"{name} ({size:,})", range=[-0.01, 1.01], **bare)
        for side, name, size in zip("xyz", data.axes, data.shape, strict=True)
    }
    return {
        **axes,
        "aspectmode": "cube",
        "camera": {"eye": {"x": 1.55, "y": 1.25, "z": 0.85}, "center": {"z": -0.13}},
    }
