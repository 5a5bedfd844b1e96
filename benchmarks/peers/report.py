"""The saved runs of the side-by-side benchmark, as a table and a figure."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

_TITLES = {"log_loss": "log-loss", "auc": "AUC", "ari": "adjusted Rand index"}
_COLOURS = {"graph-tool": "C1", "smurff": "C3", "tensorly": "C5", "hirm": "C7", "cubic": "C2", "irm": "C9"}
_COLOURS |= {"auto": "C4"}
_COLUMNS = 4

Point = dict[str, Any]
"""A `variant`, its CPU `seconds` and its scores; perhaps also `sweeps`, and CPU seconds `predicting`."""


@dataclass(frozen=True)
class Run:
    """One program on one data set."""

    data: str
    name: str
    """The peer, or arrayon's model."""
    scores: list[str]
    points: list[Point]
    cap: float
    rivals: list[str]
    """For a peer, the models that it is compared with."""

    def save(self, folder: Path) -> None:
        draft = folder / f"{self.data}.{self.name}.part"  # another half of the run may be reading
        draft.write_text(json.dumps(asdict(self), indent=1))
        draft.replace(draft.with_suffix(".json"))


def load_runs(folder: Path) -> list[Run]:
    return [Run(**json.loads(path.read_text())) for path in sorted(folder.glob("*.json"))]


def tables(runs: list[Run]) -> str:
    heads = ["data", "score", "peer", "its best", "its CPU s", "arrayon", "CPU s to match", "times faster"]
    heads += ["final score", "its CPU s", "then to predict"]
    rows = [_score_row(peer, ours, score) for peer, ours in _pairs(runs) for score in peer.scores]
    sweeps = [row for peer, ours in _pairs(runs) if (row := _sweep_row(peer, ours))]
    sweep_heads = ["data", "HIRM's IRM sweep, CPU ms", "arrayon's", "times faster"]
    return _markdown(heads, rows) + ("\n" + _markdown(sweep_heads, sweeps) if sweeps else "")


def figure(runs: list[Run]) -> Figure:
    panels = list(dict.fromkeys((run.data, score) for run in runs for score in run.scores))
    columns, rows = min(_COLUMNS, len(panels)), math.ceil(len(panels) / _COLUMNS)
    drawn = Figure(figsize=(4 * columns, 3.2 * rows), layout="constrained")
    for place, (data, score) in enumerate(panels, start=1):
        axes = drawn.add_subplot(rows, columns, place, title=data, xlabel="CPU seconds", xscale="log")
        axes.set_ylabel(f"{_TITLES[score]} ({'lower' if score == 'log_loss' else 'higher'} is better)")
        if score == "log_loss":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(_PlainMinorTicks(minor_thresholds=(2, 0.6)))
        for run in runs:
            if run.data == data and run.points:
                _draw(axes, run, score)
        axes.tick_params("x", which="minor", labelbottom=False)
        axes.legend(fontsize="x-small", framealpha=0.5)
    return drawn


class _PlainMinorTicks(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def _draw(axes: Axes, run: Run, score: str) -> None:
    """A run's curve; of a peer with several variants, the one that reached the best score."""
    variant = _best(run, score)["variant"]
    curve = sorted((point["seconds"], point[score]) for point in run.points if point["variant"] == variant)
    seconds, scores = zip(*curve, strict=True)
    label, style = (_label(run, variant), "s--") if run.rivals else (f"arrayon {run.name}", "o-")
    axes.plot(seconds, scores, style, color=_COLOURS.get(run.name, "C0"), label=label, markersize=3.5)


def _pairs(runs: list[Run]) -> Iterator[tuple[Run, Run]]:
    return (
        (peer, ours) for peer in runs for ours in runs if ours.data == peer.data and ours.name in peer.rivals
    )


def _loss(point: Point, score: str) -> float:
    return point[score] if score == "log_loss" else -point[score]


def _best(run: Run, score: str) -> Point:
    return min(run.points, key=lambda point: (_loss(point, score), point["seconds"]))


def _label(peer: Run, variant: str) -> str:
    return f"{peer.name} ({variant})" if variant else peer.name


def _score_row(peer: Run, ours: Run, score: str) -> list[str]:
    last = ours.points[-1]
    final = [f"{last[score]:.4f}", f"{last['seconds']:.2f}", f"{last['predicting']:.2f}"]
    if not peer.points:
        return [
            peer.data,
            _TITLES[score],
            peer.name,
            "no answer",
            f"over {peer.cap:g}",
            ours.name,
            "",
            "",
            *final,
        ]
    best = _best(peer, score)
    theirs = [_label(peer, best["variant"]), f"{best[score]:.4f}", f"{best['seconds']:.2f}"]
    matched = min((p["seconds"] for p in ours.points if _loss(p, score) <= _loss(best, score)), default=None)
    race = ["not matched", ""] if matched is None else [f"{matched:.2f}", f"{best['seconds'] / matched:.1f}"]
    return [peer.data, _TITLES[score], *theirs, ours.name, *race, *final]


def _sweep_row(peer: Run, ours: Run) -> list[str]:
    counted = [[point for point in run.points if point["sweeps"]] for run in (peer, ours)]
    if not all(counted):
        return []
    theirs, own = (1000 * points[-1]["seconds"] / points[-1]["sweeps"] for points in counted)
    return [peer.data, f"{theirs:.1f}", f"{own:.1f}", f"{theirs / own:.1f}"]


def _markdown(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])
