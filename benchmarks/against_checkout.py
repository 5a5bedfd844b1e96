"""The default's log-loss and CPU time on the six data sets, beside those of another checkout of arrayon.

git worktree add ../earlier 47cd9a1 && python benchmarks/against_checkout.py ../earlier
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, parser, show, stopwatch, warm_up

import arrayon

SETS = ("kinship", "umls", "nations", "highschool", "nips", "protein")


def first_folds(label: str, name: str, folds: int, seconds: float | None, seed: int) -> dict[str, float]:
    """By the manual's calls alone, which both checkouts have."""
    data, rows = arrayon.datasets.load(name), []
    cells = data.observed_cells()
    fold = np.random.RandomState(seed).permutation(len(cells)) % 5
    warm_up(data, "auto")
    for held in (cells[fold == number] for number in range(folds)):
        with stopwatch() as spent:
            posterior = arrayon.fit(data.hide(held), seed=seed, seconds=seconds, jobs=1)
        labels = np.column_stack([own[column] for own, column in zip(data.labels, held.T, strict=True)])
        rows.append({"log_loss": -posterior.log_predictive(labels, data.values_at(held)).mean(), **spent})
    return pd.DataFrame(rows).mean().to_dict()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("other", type=Path, metavar="CHECKOUT")
    options.add_argument("--data", nargs="+", default=SETS, choices=SETS, metavar="NAME")
    options.add_argument("--folds", type=int, default=1, help="how many of the five")
    options.add_argument("--seconds", type=float, help="for this checkout's fits")
    given, rows = options.parse_args(), {}
    for name in given.data:
        ours = measured(given, first_folds, "this", name, given.folds, given.seconds)
        sys.path.insert(0, str(given.other.resolve() / "src"))  # which a new process inherits
        theirs = measured(given, first_folds, given.other.name, name, given.folds, None)
        del sys.path[0]
        rows[name] = {
            f"{figure}{suffix}": value
            for figure in ("log_loss", "cpu")
            for suffix, value in [
                ("", ours[figure]),
                ("_other", theirs[figure]),
                ("_ratio", ours[figure] / theirs[figure]),
            ]
        }
    show(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()
