"""Charts of the effects, and of cells' courses over time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from arrayon.answers.forecasts import Outlook
from arrayon.answers.tables import prediction_columns
from arrayon.arrays import Cells
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit
from arrayon.report.charts import GREY, View, literal, titled, view
from arrayon.report.style import BLUE, INK

_MOST_EFFECTS, _MOST_COURSES, _MOST_PERIODS, _HORIZON = 40, 12, 100, 3


def effects_view(effects: pd.DataFrame) -> View:
    """Each over its own deviation, since their units differ."""
    standard = effects[["mean", "low", "high"]].div(effects["sd"].where(effects["sd"] > 0), axis=0)
    shown = np.sort(np.argsort(-standard["mean"].abs().fillna(0).to_numpy())[:_MOST_EFFECTS])
    (mean, low, high), rows = standard.iloc[shown].to_numpy().T, list(range(len(shown)))
    names = [literal(name, 32) for name in effects.index[shown]]
    dots = {"x": mean.tolist(), "y": rows, "mode": "markers", "hoverinfo": "text"}
    dots |= {
        "text": [f"{name}: {own:.3g}" for name, own in zip(names, effects["mean"].iloc[shown], strict=True)],
        "marker": {"size": 9, "color": np.where(low * high > 0, BLUE, GREY).tolist()},
        "error_x": {"array": (high - mean).tolist(), "arrayminus": (mean - low).tolist(), "color": GREY},
    }
    some = f" The {len(shown)} surest of {len(effects):,} are shown." * (len(shown) < len(effects))
    return view(
        "effects",
        f"Further from zero is surer, not larger. A blue dot's 90% interval leaves out zero.{some}",
        [dots],
        height=120 + 26 * len(shown),
        xaxis=titled(
            "effect over its standard deviation", zeroline=True, zerolinecolor=INK, rangemode="tozero"
        ),
        yaxis={"tickvals": rows, "ticktext": names, "autorange": "reversed"},
    )


def course_views(fit: Fit) -> Iterator[View]:
    """For the cells with most in them: the data, the model's mean, and its forecast."""
    data = fit.data
    if (time := data.side.time) is None or data.categories or not len(data.cells):
        return
    count, fullest = data.shape[time], _fullest(data, time)
    periods = np.arange(max(0, count - _MOST_PERIODS), count + _HORIZON)
    cells = np.repeat(fullest, len(periods), axis=0)
    cells[:, time] = np.tile(periods, len(fullest))
    columns = prediction_columns(Outlook.of(fit), cells, 0.9)
    of, what = ("value", "values") if "value_low" in columns else ("mean", "chance")
    lines = np.reshape([columns[name] for name in (f"{of}_low", f"{of}_high", "mean")], (3, len(fullest), -1))
    seen = data.values_at(cells[cells[:, time] < count]).reshape(len(fullest), -1)
    names = [*map(literal, data.labels[time][periods[:-_HORIZON]]), *(f"+{k + 1}" for k in range(_HORIZON))]
    ticks, line = slice(None, None, 1 + len(periods) // 14), {"x": periods.tolist(), "mode": "lines"}
    edge = line | {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
    for cell, values, low, high, mean in zip(fullest, seen, *lines, strict=True):
        traces = [
            edge | {"y": low.tolist()},
            edge | {"y": high.tolist(), "fill": "tonexty", "fillcolor": "rgba(42, 111, 176, 0.15)"},
            line | {"y": mean.tolist(), "name": "mean", "line": {"color": BLUE}},
            line | {"y": values.tolist(), "name": "data", "mode": "markers", "marker": {"color": INK}},
        ]
        border = {"type": "line", "x0": count - 0.5, "x1": count - 0.5, "yref": "paper", "y0": 0, "y1": 1}
        yield view(
            ", ".join(data.labels[axis][at] for axis, at in enumerate(cell) if axis != time),
            f"The band is the 90% interval of the {what}. Right of the dotted line is the forecast.",
            traces,
            height=340,
            xaxis=titled(data.axes[time], tickvals=periods[ticks].tolist(), ticktext=names[ticks]),
            shapes=[border | {"line": {"color": GREY, "dash": "dot"}}],
        )


def _fullest(data: RelationalArray, time: int) -> Cells:
    sizes = pd.Series(np.abs(data.family.stabilised(data.values)))
    totals = sizes.groupby([own * (axis != time) for axis, own in enumerate(data.cells.T)]).sum()
    return np.array(totals.nlargest(_MOST_COURSES).index.tolist(), data.cells.dtype)
