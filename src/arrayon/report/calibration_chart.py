"""Charts of whether held-out predictions mean what they say."""

import numpy as np
from scipy import stats

from arrayon.arrays import Floats
from arrayon.evaluation.scores import HeldOut
from arrayon.report.charts import GREY, Spec, View, titled, view
from arrayon.report.style import BLUE, number

_EVEN_EDGES = np.array([0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98])
_LOG_EDGES = 10 ** np.arange(-12, 0, 0.5)
_RARE = 0.05
_MOST_POINTS = 2000
_IDEAL = {"mode": "lines", "line": {"color": GREY, "dash": "dot", "width": 1.5}, "hoverinfo": "skip"}
_LAYOUT: Spec = {"height": 400, "showlegend": False, "meta": {"widest": 640}}
_ON_THE_LINE = (
    "Held-out cells are grouped by the chance that the model gave them. If the chances can be taken at face "
    "value, the dots lie on the dotted line, give or take the bars (90% intervals)."
)


def calibration_views(held: HeldOut) -> list[View]:
    weights = np.ones(len(held.values)) if held.weights is None else held.weights
    if held.ranks is not None and held.predicted.ndim == 1:
        return [_rank_histogram(held.ranks, weights), _against_observed(held.predicted, held.values)]
    chances, happened = held.predicted, held.values == 1
    if chances.ndim == 2:
        categories = np.arange(chances.shape[1])
        chances, happened = chances.ravel(), (held.values[:, np.newaxis] == categories).ravel()
        weights = weights.repeat(len(categories))
    views = [_reliability(chances, happened, weights, log=False)]
    if 0 < np.average(happened, weights=weights) < _RARE:
        views.append(_reliability(chances, happened, weights, log=True))
    return views[::-1] if chances.max() < 0.2 else views


def _reliability(chances: Floats, happened: np.ndarray, weights: Floats, *, log: bool) -> View:
    _, group = np.unique(np.digitize(chances, _LOG_EDGES if log else _EVEN_EDGES), return_inverse=True)
    total, cells, hits = np.bincount(group, weights), np.bincount(group), np.bincount(group, happened)
    said, seen = np.bincount(group, weights * chances) / total, np.bincount(group, weights * happened) / total
    # Jeffreys intervals from the cells that were scored, with the odds scaled back if those are a sample.
    ends = stats.beta.ppf([[0.05], [0.95]], hits + 0.5, cells - hits + 0.5)
    sample_odds = np.where(hits > 0, seen * total / np.maximum(hits, 1), weights.min())
    sample_odds /= np.where(hits < cells, (1 - seen) * total / np.maximum(cells - hits, 1), weights.min())
    low, high = ends * sample_odds / (1 - ends + ends * sample_odds)
    shown = (hits > 0) & (said > 0) if log else cells > 0
    bars = {
        "array": (high - seen).clip(0)[shown].tolist(),
        "arrayminus": (seen - low).clip(0)[shown].tolist(),
    }
    text = [
        f"{count:,} predictions<br>mean chance {number(chance)}<br>came true {number(share)}"
        for count, chance, share in zip(cells[shown], said[shown], seen[shown], strict=True)
    ]
    dots = _dots(said[shown], seen[shown], 9) | {"text": text, "hoverinfo": "text"}
    dots["error_y"] = {**bars, "color": BLUE, "thickness": 1, "width": 0}
    span = [said[shown].min(initial=1) / 2 if log else 0, 1]
    axis = {"type": "log", "exponentformat": "power", "dtick": 1} if log else {"range": [-0.03, 1.03]}
    axes = {"xaxis": titled("predicted chance", **axis), "yaxis": titled("share that came true", **axis)}
    name = "Small chances, on log scales" if log else "Chances against outcomes"
    return view(name, _ON_THE_LINE, [{"x": span, "y": span, **_IDEAL}, dots], **axes, **_LAYOUT)


def _rank_histogram(ranks: Floats, weights: Floats) -> View:
    shares = np.histogram(ranks.clip(0, 1), 10, (0, 1), weights=weights)[0] / weights.sum()
    bars = {"type": "bar", "x": np.arange(0.05, 1, 0.1).tolist(), "y": shares.tolist(), "width": 0.094}
    bars |= {"marker": {"color": BLUE}, "hovertemplate": "%{y:.1%} of the cells<extra></extra>"}
    caption = (
        "Where each held-out value fell in the range predicted for it, from the lowest tenth to the highest. "
        "Level bars mean that the ranges are right; a U, that they are too narrow; a hump, too wide."
    )
    axes = {
        "xaxis": titled("place in the predicted range", tickformat=".0%"),
        "yaxis": titled("share of held-out cells", tickformat=".0%"),
    }
    return view(
        "Predicted ranges", caption, [bars, {"x": [0, 1], "y": [0.1, 0.1], **_IDEAL}], **axes, **_LAYOUT
    )


def _against_observed(predicted: Floats, values: Floats) -> View:
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_POINTS]
    span = [min(values[rows].min(), predicted[rows].min()), max(values[rows].max(), predicted[rows].max())]
    dots = _dots(predicted[rows], values[rows], 5)
    dots |= {"opacity": 0.6, "hovertemplate": "predicted %{x:.4~g}<br>observed %{y:.4~g}<extra></extra>"}
    which = "Each dot is a held-out cell" + (f" ({len(rows):,} picked at random)" * (len(rows) < len(values)))
    caption = f"{which}. On the dotted line, the prediction was exact."
    axes = {"xaxis": titled("predicted mean"), "yaxis": titled("observed value")}
    return view(
        "Predicted against observed", caption, [{"x": span, "y": span, **_IDEAL}, dots], **axes, **_LAYOUT
    )


def _dots(across: Floats, up: Floats, size: int) -> Spec:
    return {
        "x": across.tolist(),
        "y": up.tolist(),
        "mode": "markers",
        "marker": {"color": BLUE, "size": size},
    }
