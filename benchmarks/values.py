"""Held-out scores on ratings, amounts, proportions, heavy tails and wild cells."""

import numpy as np
import pandas as pd
from harness import measured, movielens, parser, sample_file, show, stopwatch, warm_up
from scipy import special

import arrayon
from arrayon.data import splits
from arrayon.evaluation import scores

SHAPE = (100, 80)
# From a smooth signal of unit variance.
INVENTED = {
    "normal": lambda signal, rng: rng.normal(signal, 0.5),
    "heavy tails": lambda signal, rng: signal + 0.3 * rng.standard_t(2, SHAPE),
    "wild cells": lambda signal, rng: np.where(rng.random(SHAPE) < 0.002, 99_999, rng.normal(signal, 0.5)),
    "ratings": lambda signal, rng: np.rint(rng.normal(3.6 + signal, 0.6)).clip(1, 5),
    "amounts": lambda signal, rng: rng.lognormal(5 + signal, 0.6),
    "amounts and zeros": lambda signal, rng: (
        rng.gamma(2, np.exp(signal)) * (rng.logistic(size=SHAPE) < signal)
    ),
    "proportions": lambda signal, rng: rng.beta(8 * special.expit(signal), 8 * special.expit(-signal)),
}
SHOWN = ["log_loss", "crps", "rmse", "mae", "coverage_50", "coverage_90", "cpu"]


def split_of(name: str, seed: int) -> splits.Split:
    if name == "movielens":
        both = pd.concat([movielens("base"), test := movielens("test")])
        data = arrayon.array(both, unlisted="missing")
        cells = np.column_stack([data.positions(k, test.iloc[:, k].astype(str)) for k in range(2)])
        return splits.Split(data.hide(cells), cells, data.values_at(cells))
    if name == "exports":
        dyads = pd.read_csv(sample_file("ir90s/dyads.csv", "ARRAYON_TASKS"))
        data = arrayon.array(dyads[["from", "to"]].assign(value=np.log1p(100 * dyads["exports"])))
    else:
        rng = np.random.default_rng(seed)
        signal = rng.normal(size=(SHAPE[0], 3)) @ rng.normal(size=(3, SHAPE[1])) / 3**0.5
        data = arrayon.array(INVENTED[name](signal, rng))
    return splits.hold_out(data, 0.2, seed)


def held_out(name: str, model: str, seed: int) -> dict[str, float]:
    split, (model, _, family) = split_of(name, seed), model.partition(":")
    warm_up(split.train, model)
    with stopwatch() as spent:
        fit = arrayon.fit(split.train, model, family=family or None, seed=seed).fit
    return scores.score(fit, split.cells, split.values) | spent


def main() -> None:
    options, names = parser(__doc__), [*INVENTED, "exports", "movielens"]
    options.add_argument("--models", nargs="+", default=["auto", "auto:normal"], metavar="NAME[:FAMILY]")
    options.add_argument("--data", nargs="+", default=names, choices=names, metavar="NAME")
    given = options.parse_args()
    rows = {
        (name, model): measured(given, held_out, name, model) for name in given.data for model in given.models
    }
    show(pd.DataFrame.from_dict(rows, orient="index").filter(SHOWN))


if __name__ == "__main__":
    main()
