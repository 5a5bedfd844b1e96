"""The experiment of Nakano et al. (2021): test perplexity against wall time and against iterations.

Each trial holds out another fifth of the cells. The paper's methods run one chain of 1,000 iterations from
the prior, and predict with the later half of the draws so far. The default pools its chains as they end.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, parser, show, stopwatch, warm_up
from matplotlib.figure import Figure

import arrayon
from arrayon.data.folds import Split, holdout
from arrayon.evaluation.scores import score
from arrayon.models.budget import Schedule
from arrayon.models.fit import SampledFit
from arrayon.sampling.runner import run_chains

DATA = ("kinship", "umls", "nations")
METHODS = {
    "CPP-RJ": arrayon.CubicPartition(coupling=1, nested=True, start="prior"),
    "CPP-P": arrayon.CubicPartition(coupling=1, nested=True, sampler="particle", start="prior"),
    "MP-RJ": arrayon.Mondrian(start="prior"),
    "MP-P": arrayon.Mondrian(sampler="particle", start="prior"),
    "IRM": arrayon.InfiniteRelational(start="prior"),
    "default": arrayon.CubicPartition(),
}
ITERATIONS, THIN = 1000, 5
STOPS = (5, 10, 20, 50, 100, 200, 500, ITERATIONS)


def trial(method: str, name: str, number: int, seed: int) -> dict[str, list[float]]:
    model, split = METHODS[method], holdout(arrayon.datasets.load(name), 0.2, seed + number)
    warm_up(split.train, model)
    with stopwatch() as spent:
        fit, stretches = sample(method, split, seed + number)
    points = pd.DataFrame([point(replace(fit, draws=draws), split) for draws in stretches])
    # A chain has one thread, so this leaves out the time in which another program had its core.
    return points.assign(seconds=points["seconds"] * min(1, spent["cpu"] / spent["wall"])).to_dict("list")


def sample(method: str, split: Split, seed: int) -> tuple[SampledFit, list]:
    """The fit, and the draws that predict at each point of the curve."""
    model = METHODS[method]
    if method == "default":
        fit = arrayon.fit(split.train, model, jobs=1, seed=seed).fit
        counts = [count for count in (1, 2, 4, 8, 16) if count <= model.schedule(split.train).chains]
        stretches = [[draw for draw in fit.draws if draw["chain"] < count] for count in counts]
    else:
        # Without warm-up nothing adapts, so an iteration updates everything once.
        schedule = Schedule(chains=1, warmup=0, draws=ITERATIONS // THIN, thin=THIN)
        fit = SampledFit(model, split.train, run_chains(model, split.train, schedule, seed=seed, jobs=1))
        stretches = [fit.draws[stop // THIN // 2 : stop // THIN] for stop in STOPS]
    return fit, stretches


def point(fit: SampledFit, split: Split) -> dict[str, float]:
    last = {draw["chain"]: draw for draw in fit.draws}.values()
    return {
        "iterations": sum(draw["iteration"] for draw in last),
        "seconds": sum(draw["seconds"] for draw in last),
        "blocks": np.mean([draw["blocks"] for draw in last]),
        "perplexity": score(fit, split.cells, split.values)["perplexity"],
    }


def summarise(trials: list[dict]) -> pd.DataFrame:
    points = pd.concat(map(pd.DataFrame, trials)).groupby(level=0)
    return points.mean().assign(deviation=points["perplexity"].std())


def draw(curves: dict[tuple[str, str], pd.DataFrame], names: list[str], path: Path) -> None:
    figure = Figure((4 * len(names), 6.5), layout="constrained")
    panels = figure.subplots(2, len(names), squeeze=False, sharey="col")
    for (name, method), curve in curves.items():
        for panel, measure in zip(panels[:, names.index(name)], ("seconds", "iterations"), strict=True):
            mean, deviation = curve["perplexity"], curve["deviation"]
            (line,) = panel.plot(curve[measure], mean, "--" if method == "default" else "-", label=method)
            panel.fill_between(
                curve[measure], mean - deviation, mean + deviation, color=line.get_color(), alpha=0.15, lw=0
            )
            panel.set(title=name, xscale="log", xlabel=measure, ylabel="test perplexity")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    figure.savefig(path, dpi=100)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--data", nargs="+", choices=DATA, default=list(DATA))
    options.add_argument("--trials", type=int, default=10)
    given = options.parse_args()
    curves = {
        (name, method): summarise([measured(given, trial, method, name, n) for n in range(given.trials)])
        for name in given.data
        for method in METHODS
    }
    show(pd.DataFrame({key: curve.iloc[-1] for key, curve in curves.items()}).T.map("{:.5g}".format))
    draw(curves, given.data, given.results / "nakano.png")


if __name__ == "__main__":
    main()
