"""Five-fold held-out scores of the models at their defaults, and whether each meets its target."""

import pandas as pd
from harness import measured, parser, sample_file, show, stopwatch, warm_up

import arrayon
from arrayon.data import splits
from arrayon.evaluation import scores

ARRAYS, GRAPHS = ("kinship", "umls", "nations"), ("highschool", "nips", "protein")
FILES = {"reg_flow.csv": {}, "flights-airport.csv": {"unlisted": "zero"}, "example_tsv.txt": {}}

# The most log-loss. A name that ends in "@1" is fitted with seconds=1, against HIRM's scores.
TARGETS = {
    "cubic": dict(zip(ARRAYS, (0.040, 0.0026, 0.222), strict=True)) | dict.fromkeys(FILES),
    "cubic@1": dict(zip(ARRAYS, (0.116, 0.0193, 0.263), strict=True)),
    "mondrian": dict(zip(ARRAYS, (0.040, 0.0026, 0.222), strict=True)),
    "cubic-simplified": dict(zip(ARRAYS, (0.055, 0.0040, 0.275), strict=True)),
    "cubic-nested": dict(zip(ARRAYS, (0.055, 0.0040, 0.275), strict=True)),
    "irm": dict(zip(ARRAYS, (0.055, 0.0060, 0.272), strict=True)) | dict.fromkeys(FILES),
    "pmf": dict(zip(ARRAYS, (0.029, 0.0028, 0.172), strict=True)),
    "rfm": dict(zip(GRAPHS, (0.206, 0.0552, 0.0732), strict=True)),
    "auto": dict(zip(ARRAYS + GRAPHS, (0.016, 0.0018, 0.165, 0.187, 0.044, 0.068), strict=True))
    | dict.fromkeys(FILES),
}
SHOWN = ["log_loss", "target", "met", "base", "auc", "coverage_50", "coverage_90", "wall", "cpu", "gb"]


def load(name: str) -> arrayon.RelationalArray:
    return arrayon.read(sample_file(name), **FILES[name]) if name in FILES else arrayon.datasets.load(name)


def five_folds(model: str, name: str, seed: int) -> dict[str, float]:
    data, rows, (model, _, seconds) = load(name), [], model.partition("@")
    warm_up(data, model)
    for split in splits.cross_validation(data, 5, seed):
        with stopwatch() as spent:
            fit = arrayon.fit(split.train, model, seconds=float(seconds or 0) or None, seed=seed).fit
        held_out = scores.evaluate(fit, split)
        rows.append(held_out.scores | spent | {"base": held_out.base["log_loss"]})
    return pd.DataFrame(rows).mean().to_dict()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--models", nargs="+", default=list(TARGETS), metavar="NAME")
    options.add_argument("--data", nargs="+", choices=[*ARRAYS, *GRAPHS, *FILES], metavar="NAME")
    given, rows = options.parse_args(), {}
    for model in given.models:
        for name in given.data or TARGETS[model]:
            row, target = measured(given, five_folds, model, name), TARGETS.get(model, {}).get(name)
            rows[model, name] = row | ({"target": target, "met": row["log_loss"] <= target} if target else {})
    show(pd.DataFrame.from_dict(rows, orient="index").filter(SHOWN))


if __name__ == "__main__":
    main()
