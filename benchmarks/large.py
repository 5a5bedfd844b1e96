"""Large sparse data: two planted graphs, an Internet graph and two knowledge graphs."""

import tempfile
from pathlib import Path

import pandas as pd
import sparse_tasks
from harness import measured, parser, sample_file, show, stopwatch, warm_up

import arrayon
from arrayon.families.bernoulli import ranking_scores


def _warm_up(model: str) -> None:
    warm_up(sparse_tasks.planted_graph(3000, 9000).graph, model)


def planted(model: str, nodes: int, seed: int) -> dict[str, float]:
    """Twenty groups, and ten edges for each node. The time includes saving."""
    graph, groups = sparse_tasks.planted_graph(nodes, 10 * nodes, seed=seed)
    _warm_up(model)
    with stopwatch() as spent, tempfile.TemporaryDirectory() as folder:
        posterior = arrayon.fit(graph, model, seed=seed)
        posterior.save(Path(folder, "fit.nc"))
    found = posterior.clusters(0)["cluster"].to_numpy()
    steps = posterior.traces.groupby("chain")[["seconds", "iteration"]].diff()
    sweep = (steps["seconds"] / steps["iteration"]).median()
    return {"ari": sparse_tasks.adjusted_rand_index(found, groups), "sweep": sweep, **spent}


def as20graph(model: str, seed: int) -> dict[str, float]:
    split = sparse_tasks.remove_edges(sparse_tasks.read_graph(sample_file("as20graph.txt")), seed=seed)
    _warm_up(model)
    with stopwatch() as spent:
        fit = arrayon.fit(split.train, model, seed=seed).fit
    return {"auc": ranking_scores(fit.mean(split.cells), split.values)["auc"], **spent}


def codex(model: str, seed: int) -> dict[str, float]:
    task = sparse_tasks.read_codex(sample_file("codex-s"))
    _warm_up(model)
    with stopwatch() as spent:
        accuracy = sparse_tasks.triple_accuracy(task, arrayon.fit(task.train, model, seed=seed).fit.mean)
    return {"accuracy": accuracy, **spent}


def wn18rr(model: str, seed: int) -> dict[str, float]:
    """The time includes the report and 100 suggestions. `hits` is their share of withheld facts."""
    data = arrayon.read(sample_file("wn18rr/train.txt"))
    _warm_up(model)
    with stopwatch() as spent, tempfile.TemporaryDirectory() as folder:
        posterior = arrayon.fit(data, model, seed=seed)
        posterior.report(Path(folder, "report.html"))
        suggested = posterior.suggest(100).iloc[:, :3].to_numpy()
    texts = [sample_file(f"wn18rr/{name}.txt").read_text() for name in ("valid", "test")]
    withheld = {tuple(line.split()) for text in texts for line in text.splitlines()}
    return {"hits": len(withheld & set(map(tuple, suggested))) / len(suggested), **spent}


CASES = {
    "planted": [(planted, "irm", 20_000)],
    "as20graph": [(as20graph, "irm-degrees"), (as20graph, "auto")],
    "codex": [(codex, "poisson"), (codex, "auto")],
    "wn18rr": [(wn18rr, "cubic"), (wn18rr, "auto")],
    "million": [
        (planted, "irm-degrees", 100_000),
        (planted, "irm-degrees", 1_000_000),
        (planted, "auto", 1_000_000),
    ],
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tasks", nargs="+", choices=CASES, default=list(CASES))
    given = options.parse_args()
    for task in given.tasks:
        rows = {(task, *case[1:]): measured(given, *case) for case in CASES[task]}
        show(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()
