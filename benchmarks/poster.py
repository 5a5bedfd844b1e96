"""The table of Lloyd et al. (2012): five-fold AUC of four models at 1, 2 and 3 dimensions.

Also times the random function model's two samplers against each other.
"""

import numpy as np
import pandas as pd
from harness import measured, parser, show, stopwatch, warm_up

import arrayon
from arrayon.data import splits
from arrayon.evaluation import scores

GRAPHS = ("highschool", "nips", "protein")
MODELS = {
    "pmf": arrayon.Factorization,
    "eigenmodel": arrayon.Eigenmodel,
    "gplvm": arrayon.GPLVM,
    "rfm": arrayon.RandomFunction,
}
# A row a graph, a column a dimension.
PUBLISHED = {
    "pmf": [[0.747, 0.792, 0.792], [0.729, 0.789, 0.820], [0.787, 0.810, 0.841]],
    "eigenmodel": [[0.742, 0.806, 0.806], [0.789, 0.818, 0.845], [0.805, 0.866, 0.882]],
    "gplvm": [[0.744, 0.775, 0.782], [0.888, 0.876, 0.883], [0.877, 0.883, 0.873]],
    "rfm": [[0.815, 0.827, 0.820], [0.907, 0.914, 0.919], [0.903, 0.910, 0.912]],
}
ALLOWANCE = 0.02
"""The poster's folds are unknown, and other folds move AUC by about half of this."""


def five_folds(model: str, dim: int, graph: str, seed: int) -> dict[str, float]:
    row = arrayon.compare(arrayon.datasets.load(graph), [MODELS[model](dim)], seed=seed).iloc[0]
    return row[["auc", "log_loss", "seconds"]].to_dict()


def race(graph: str, seed: int) -> dict[str, float]:
    """On one fold: the slice sampler's default run, then the Hamiltonian one in a tenth of its CPU time."""
    split = next(splits.cross_validation(arrayon.datasets.load(graph), 5, seed))
    row: dict[str, float] = {}
    for sampler in ("slice", "hamiltonian"):
        model, seconds = arrayon.RandomFunction(sampler=sampler), row.get("slice cpu", 0) / 10
        warm_up(split.train, model)
        with stopwatch() as spent:
            fit = arrayon.fit(split.train, model, seconds=seconds or None, jobs=1, seed=seed).fit
        row[f"{sampler} log-loss"] = scores.score(fit, split.cells, split.values)["log_loss"]
        row[f"{sampler} cpu"] = spent["cpu"]
    return row


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=["table", "race"])
    given, rows = options.parse_args(), {}
    if given.only != "race":
        for model, table in PUBLISHED.items():
            for (graph, dim), published in np.ndenumerate(table):
                row = measured(given, five_folds, model, dim + 1, GRAPHS[graph])
                met = row["auc"] >= published - ALLOWANCE
                rows[model, GRAPHS[graph], dim + 1] = {"poster": published, "met": met, **row}
        show(pd.DataFrame.from_dict(rows, orient="index"))
    if given.only != "table":
        show(pd.DataFrame({graph: measured(given, race, graph) for graph in GRAPHS}).T)


if __name__ == "__main__":
    main()
