"""Run arrayon and its peers on the same splits, and compare held-out scores against CPU time.

Every program has one thread. Times leave out imports, compilation, reading the data and predicting. A peer
is credited with its best score at any time. arrayon is fitted afresh at each doubling of `seconds`, so its
time to match that score is an upper bound. `seconds` is wall time, so give each run an idle core.

Each result is saved as it comes, and the table and figure show all that the results folder holds. So two
runs with different --data can go at once, and a run with no peer just reports.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sparse_tasks
from peers import exchange, report
from threadpoolctl import threadpool_limits

import arrayon
from arrayon.data.folds import Split, cross_validation
from arrayon.families.bernoulli import ranking_scores
from arrayon.families.laws import Bernoulli
from arrayon.models.contract import best_draw


class Contest(NamedTuple):
    peer: str
    data: str
    cap: float
    """The peer's CPU seconds."""
    settings: dict[str, Any]
    """The peer's best known settings."""
    models: dict[str, float]
    """arrayon's models, at their defaults, and the `seconds` of each one's longest fit."""


CONTESTS = [
    Contest("smurff", "kinship", 50, {"rank": 50}, {"pmf": 8}),
    Contest("smurff", "umls", 50, {"rank": 30}, {"pmf": 16}),
    Contest("smurff", "nations", 12, {"rank": 30}, {"pmf": 2}),
    Contest("tensorly", "kinship", 10, {"rank": 100, "l2_reg": 0.3}, {"pmf": 8, "auto": 4}),
    Contest("tensorly", "umls", 20, {"rank": 100, "l2_reg": 0.03}, {"pmf": 16, "cubic": 4, "auto": 4}),
    Contest("tensorly", "nations", 2, {"rank": 100, "l2_reg": 1}, {"pmf": 2}),
    Contest("hirm", "kinship", 24, {}, {"cubic": 4, "irm": 2}),
    Contest("hirm", "umls", 50, {}, {"cubic": 4, "irm": 2}),
    Contest("hirm", "nations", 8, {}, {"cubic": 2, "irm": 1}),
    Contest("graph-tool", "highschool", 12, {"chains": 4}, {"rfm": 2}),
    Contest("graph-tool", "nips", 20, {"chains": 4}, {"rfm": 4}),
    Contest("graph-tool", "protein", 20, {"chains": 4}, {"rfm": 8}),
    Contest("graph-tool", "planted", 180, {}, {"irm": 8}),
    Contest("graph-tool", "as20graph", 64, {"chains": 1}, {"irm-degrees": 16, "auto": 32}),
]
PEERS = {
    "graph-tool": "a Python that has graph-tool",
    "smurff": "a Python that has SMURFF",
    "tensorly": "a Python that has TensorLy and scikit-learn",
    "hirm": "HIRM's compiled C++ program",
}
DATA = list(dict.fromkeys(contest.data for contest in CONTESTS))
SHORTEST_FIT = 1 / 64
HERE = Path(__file__).resolve().parent
RUNNER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "PYTHONWARNINGS": "ignore:Error importing",  # graph-tool warns that it cannot draw
}


class Problem(NamedTuple):
    name: str
    split: Split
    """If it holds out no cell, its values are the groups to be found."""
    scores: list[str]

    def score(self, predicted: np.ndarray) -> dict[str, float]:
        truth = self.split.values
        if self.scores == ["ari"]:
            return {"ari": sparse_tasks.adjusted_rand_index(predicted, truth)}
        log_loss = -float(Bernoulli(predicted).log_density(truth).mean())
        scores = {"log_loss": log_loss, **ranking_scores(predicted, truth)}
        return {name: scores[name] for name in self.scores}


def load_problem(name: str, options: argparse.Namespace) -> Problem:
    if name == "planted":
        graph, groups = sparse_tasks.planted_graph(seed=options.seed)
        return Problem(name, Split(graph, graph.cells[:0], groups), ["ari"])
    if name == "as20graph":
        graph = sparse_tasks.read_graph(options.as20graph)
        return Problem(name, sparse_tasks.remove_edges(graph, seed=options.seed), ["auc"])
    split = next(cross_validation(arrayon.datasets.load(name), seed=options.seed))
    return Problem(name, split, ["log_loss", "auc"] if split.train.ndim == 2 else ["log_loss"])


def peer_task(split: Split, cap: float, settings: dict[str, Any]) -> exchange.Task:
    train = split.train
    cells = train.cells[train.values != 0] if train.ndim == 2 else train.observed_cells()
    shape, values = np.array(train.shape), train.values_at(cells)
    return exchange.Task(shape, cells, values, train.unobserved, split.cells, cap, settings)


def run_peer(contest: Contest, program: Path, problem: Problem) -> report.Run:
    python, settings = program, contest.settings
    if contest.peer == "hirm":
        python, settings = Path(sys.executable), {"program": str(program.absolute())}
    runner = HERE / "peers" / f"run_{contest.peer.replace('-', '_')}.py"
    with tempfile.TemporaryDirectory() as folder:
        exchange.write_task(Path(folder), peer_task(problem.split, contest.cap, settings))
        done = subprocess.run(
            [python, runner, folder], env=os.environ | RUNNER_ENVIRONMENT, stdout=sys.stderr
        )
        if done.returncode != -signal.SIGPROF:  # which ends a runner that has no answer by the cap
            done.check_returncode()
        points = [_point(problem, answer) for answer in exchange.read_answers(Path(folder))]
    return report.Run(problem.name, contest.peer, problem.scores, points, contest.cap, list(contest.models))


def run_arrayon(model: str, longest: float, problem: Problem) -> report.Run:
    began = time.process_time()
    _fit(model, problem, chains=1, warmup=5, draws=2)
    note(
        f"  an untimed first fit, which compiles or loads the code, took {time.process_time() - began:.1f} s"
    )
    points = [_fit(model, problem, seconds=seconds) for seconds in _doubling(longest)]
    return report.Run(problem.name, model, problem.scores, points, longest, [])


def _doubling(longest: float) -> Iterator[float]:
    if longest >= 2 * SHORTEST_FIT:
        yield from _doubling(longest / 2)
    yield longest


def _fit(model: str, problem: Problem, **effort: Any) -> report.Point:
    train, cells = problem.split.train, problem.split.cells
    watch = exchange.Stopwatch()
    posterior = arrayon.fit(train, model, jobs=1, seed=1, progress=False, **effort)
    seconds, fit = watch.spent, posterior.fit
    predicted = fit.mean(cells) if len(cells) else fit.model.groups(train, best_draw(fit.draws), 0)
    predicting = watch.spent - seconds
    # A whole iteration counts as a sweep, with its split-merge moves and its share of the start.
    sweeps = int(posterior.traces.groupby("chain")["iteration"].max().sum()) if model == "irm" else 0
    return _point(problem, exchange.Answer("", seconds, predicted, sweeps)) | {"predicting": predicting}


def _point(problem: Problem, answer: exchange.Answer) -> report.Point:
    progress = {"variant": answer.variant, "seconds": answer.seconds, "sweeps": answer.sweeps}
    return progress | problem.score(answer.predicted)


def compare_on(name: str, options: argparse.Namespace) -> None:
    contests = [contest for contest in CONTESTS if contest.data == name and vars(options)[contest.peer]]
    if not contests:
        return
    if name == "as20graph" and options.as20graph is None:
        note("Skipping as20graph: no --as20graph.")
        return
    problem = load_problem(name, options)
    for contest in contests:
        note(f"{name}: {contest.peer}")
        capped = contest._replace(cap=options.seconds or contest.cap)
        run_peer(capped, vars(options)[contest.peer], problem).save(options.results)
    for model, longest in {key: value for c in contests for key, value in c.models.items()}.items():
        note(f"{name}: arrayon's {model}")
        run_arrayon(model, options.arrayon_seconds or longest, problem).save(options.results)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).absolute()


def duration(text: str) -> float:
    if not 0 < float(text) < np.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    for peer, program in PEERS.items():
        add(f"--{peer}", dest=peer, type=existing_file, metavar="PATH", help=program)
    add("--as20graph", type=existing_file, metavar="PATH", help="SNAP's as20graph.txt")
    add("--data", nargs="+", choices=DATA, default=DATA, metavar="NAME", help=f"any of: {', '.join(DATA)}")
    add(
        "--seconds", type=duration, help="each peer's CPU seconds a data set; it may finish the step it is in"
    )
    add("--arrayon-seconds", type=duration, metavar="SECONDS", help="the length of arrayon's longest fit")
    add("--seed", type=int, default=0, help="of the splits")
    add("--results", type=Path, default=HERE / "results" / "side_by_side", metavar="FOLDER")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    options.results.mkdir(parents=True, exist_ok=True)
    for peer in PEERS:
        if vars(options)[peer] is None:
            note(f"Skipping {peer}: no --{peer}.")
    with threadpool_limits(1):
        for name in options.data:
            compare_on(name, options)
    runs = [run for name in DATA for run in report.load_runs(options.results) if run.data == name]
    if not runs:
        sys.exit(f"{options.results} holds no results. Give the path of at least one peer.")
    print(report.tables(runs))
    report.figure(runs).savefig(options.results / "side_by_side.png", dpi=130)
    note(f"Wrote {options.results / 'side_by_side.png'}")


if __name__ == "__main__":
    main()
