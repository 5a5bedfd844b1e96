"""Charts of the entities' positions and of the chains' traces."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from arrayon.arrays import Floats
from arrayon.models.fit import BOOKKEEPING, SampledFit
from arrayon.report.charts import Spec, View, literal, titled, view
from arrayon.report.geometry import flatten, nameable
from arrayon.report.style import distinct_colours

_MOST_POINTS = 3000
_COLOURED_GROUPS = 9
_MOST_CHAINS, _MOST_DRAWS = 16, 400


def embedding_view(name: str, embedding: Floats, clusters: pd.DataFrame) -> View:
    """The entities on a plane, coloured by their cluster."""
    points, (across, up) = flatten(embedding)
    rows = np.sort(np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS])
    points, labels = points[rows], np.array([literal(label) for label in clusters.index[rows]], object)
    groups = np.minimum(clusters["cluster"].to_numpy()[rows], _COLOURED_GROUPS)
    colours, size = [*distinct_colours(_COLOURED_GROUPS), "#b8bec6"], np.clip(150 / len(rows) ** 0.5, 4, 11)
    traces = [
        _at(points[groups == k], labels[groups == k])
        | {"name": f"group {k}" if k < _COLOURED_GROUPS else "other groups", "mode": "markers"}
        | {"marker": {"color": colours[k], "size": size}, "hoverinfo": "text+name"}
        for k in np.unique(groups)
    ]
    named = nameable(points)
    names = _at(
        points[named], np.array([literal(label, 18) for label in clusters.index[rows[named]]], object)
    )
    names |= {"mode": "text", "textposition": "top center", "textfont": {"size": 11}, "cliponaxis": False}
    sample = f" {len(rows):,} of {len(embedding):,} are shown, picked at random." * (
        len(rows) < len(embedding)
    )
    caption = f"Dots that lie close together behave alike. Point at one for its name.{sample}"
    traces.append(names | {"hoverinfo": "skip", "showlegend": False})
    return view(name, caption, traces, height=520, xaxis=titled(across), yaxis=titled(up))


def trace_views(part: SampledFit, prefix: str) -> Iterator[View]:
    """A view for each number that the draws record, the log-likelihood first."""
    table = part.traces
    chains = [own.iloc[:: -(-len(own) // _MOST_DRAWS)] for _, own in table.groupby("chain")]
    shown = chains[:_MOST_CHAINS]
    which = f" (the first {len(shown)} of {len(chains):,})" * (len(shown) < len(chains))
    caption = (
        f"A line for each chain{which}, after its warm-up. Lines that still drift call for a longer fit."
    )
    for name in ["log_likelihood", *table.columns.drop([*BOOKKEEPING, "log_likelihood"])]:
        lines = [
            {"x": own["iteration"].tolist(), "y": own[name].tolist(), "name": f"chain {own['chain'].iloc[0]}"}
            | {
                "mode": "lines" if len(own) > 1 else "markers",
                "line": {"color": to_hex(colour), "width": 1.4},
            }
            for own, colour in zip(shown, distinct_colours(len(shown)), strict=True)
        ]
        title = "log-likelihood" if name == "log_likelihood" else name.replace("_", " ")
        yield view(prefix + title, caption, lines, height=340, xaxis=titled("iteration"), yaxis=titled(title))


def _at(points: Floats, texts: np.ndarray) -> Spec:
    return {"x": points[:, 0].tolist(), "y": points[:, 1].tolist(), "text": texts.tolist()}
