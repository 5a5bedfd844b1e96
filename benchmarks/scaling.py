"""The default beside single models, on planted arrays of every family, size and number of axes."""

import numpy as np
import pandas as pd
from harness import measured, parser, show, stopwatch, warm_up

import arrayon
from arrayon.data import splits
from arrayon.evaluation import scores

# From a signal of about unit variance.
VALUES = {
    "binary": lambda signal, rng: (rng.logistic(size=len(signal)) < 1.5 * signal).astype(int),
    "categorical": lambda signal, rng: np.argmax(
        np.outer(signal, [1.5, -1.5, 0]) + rng.gumbel(size=(len(signal), 3)), axis=1
    ),
    "ordinal": lambda signal, rng: np.rint(rng.normal(3 + signal, 0.6)).clip(1, 5),
    "count": lambda signal, rng: rng.poisson(np.exp(1 + 0.6 * signal)),
    "real": lambda signal, rng: rng.normal(signal, 0.5),
    "amount": lambda signal, rng: rng.lognormal(signal, 0.5),
}
# The values, the shape, and how many cells are drawn.
CASES = [
    "real:30x30:1500",
    "categorical:300x200:15000",
    "binary:1000x500:40000",
    "count:60x50x8:8000",
    "binary:100x100x10:15000",
    "real:30x20x15x10:15000",
    "amount:20x20x10x5x4:20000",
    "ordinal:3000x1000:60000",
    "ordinal:30000x10000:600000",
]
_MOST_SCORED = 20_000


def planted(case: str, seed: int) -> arrayon.RelationalArray:
    (kind, sizes, count), rng = case.split(":"), np.random.default_rng(seed)
    shape = list(map(int, sizes.split("x")))
    cells = np.unique(rng.integers(shape, size=(int(count), len(shape))), axis=0)
    traits = [rng.normal(size=(size, 3))[column] for size, column in zip(shape, cells.T, strict=True)]
    products = np.prod([1.3 * np.tanh(1.5 * own) for own in traits], axis=0).sum(axis=1)
    table = pd.DataFrame(cells).add_prefix("axis")
    return arrayon.array(
        table.assign(value=VALUES[kind](0.8 * products + 0.5 * (traits[0] + traits[1])[:, 0], rng)),
        axes=list(table),
        kind="real" if kind == "amount" else kind,
        same_entities=False,
        unlisted="missing",
    )


def held_out(case: str, model: str, seed: int) -> dict[str, float]:
    split = splits.hold_out(planted(case, seed), 0.2, seed)
    warm_up(split.train, model)
    with stopwatch() as spent:
        fit = arrayon.fit(split.train, model, seed=seed).fit
    some = slice(None, None, 1 + len(split.cells) // _MOST_SCORED)
    return {"log_loss": scores.score(fit, split.cells[some], split.values[some])["log_loss"], **spent}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--models", nargs="+", default=["auto", "pmf", "irm"], metavar="NAME")
    options.add_argument("--cases", nargs="+", default=CASES, metavar="VALUES:SHAPE:CELLS")
    given = options.parse_args()
    rows = {
        (case, model): measured(given, held_out, case, model)
        for case in given.cases
        for model in given.models
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    show(table.assign(over_best=table["log_loss"] / table["log_loss"].groupby(level=0).transform("min")))


if __name__ == "__main__":
    main()
