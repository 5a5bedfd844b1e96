"""The default with covariates, attributes, similarities and time: new entities, forecasts, missing cells."""

import numpy as np
import pandas as pd
from harness import measured, movielens, parser, sample_file, show, stopwatch, warm_up

import arrayon
from arrayon.data import splits
from arrayon.data.folds import Split
from arrayon.evaluation import scores


def task(name: str) -> str:
    return str(sample_file(name, "ARRAYON_TASKS"))


def new_entities(data: arrayon.RelationalArray, axis: str) -> list[Split]:
    return list(splits.cross_validation(data, 5, 0, axis))


def drugs(family: str) -> list[Split]:
    stem = f"drug-target/{family}_"
    similar = {"drug": task(stem + "simmat_dc.txt"), "target": task(stem + "simmat_dg.txt")}
    return new_entities(
        arrayon.read(task(stem + "admat_dgc.txt"), axes="target,drug", similarities=similar), "drug"
    )


def trees() -> list[Split]:
    return new_entities(
        arrayon.read(
            task("fungustree/interactions.csv"), distances={"tree": task("fungustree/tree_distances.csv")}
        ),
        "tree",
    )


def exports() -> list[Split]:
    dyads, nodes = pd.read_csv(task("ir90s/dyads.csv")), pd.read_csv(task("ir90s/nodes.csv"), index_col=0)
    dyads["exports"], nodes[["pop", "gdp"]] = np.log1p(100 * dyads["exports"]), np.log(nodes[["pop", "gdp"]])
    data = arrayon.array(
        dyads, value="exports", covariates="conflicts,distance,polity_int,shared_igos", attributes=nodes
    )
    return [splits.hold_out(data, 0.2, 0)]


def conflict() -> list[Split]:
    relations, nodes = pd.read_csv(task("coldwar/relations.csv")), pd.read_csv(task("coldwar/nodes.csv"))
    relations = relations.assign(
        cooperation=relations["value"].clip(0, 1), value=(relations["value"] < 0) * 1
    )
    covariates = ["cooperation", task("coldwar/distance.csv")]
    data = arrayon.array(
        relations,
        value="value",
        time="year",
        covariates=covariates,
        attributes=nodes.assign(gdp=np.log(nodes["gdp"])),
    )
    return list(splits.cross_validation(data, 3, 0, "year"))


def waves() -> list[Split]:
    data = arrayon.read(
        task("dutchcollege/ratings.csv"),
        time="wave",
        attributes=task("dutchcollege/nodes.csv"),
        categorical="program",
    )
    return list(splits.cross_validation(data, 3, 0, "wave"))


def ratings(with_attributes: bool) -> list[Split]:
    test, attributes = movielens("test"), None
    if with_attributes:
        users, films = (
            pd.read_csv(
                sample_file(name, "ARRAYON_MOVIELENS"), sep="|", header=None, index_col=0, encoding="latin-1"
            )
            for name in ("u.user", "u.item")
        )
        films = films.iloc[:, 4:].add_prefix("genre ").assign(year=pd.to_numeric(films[2].str[-4:]))
        attributes = {
            "user": users.iloc[:, :3].set_axis(["age", "sex", "job"], axis=1).rename_axis("user"),
            "film": films.rename_axis("film"),
        }
    data = arrayon.array(pd.concat([movielens("base"), test]), unlisted="missing", attributes=attributes)
    cells = np.column_stack([data.positions(k, test.iloc[:, k].astype(str)) for k in range(2)])
    return [Split(data.hide(cells), cells, data.values_at(cells))]


# The splits, the score, and its target.
TASKS = {
    "gpcr": (lambda: drugs("gpcr"), "average_precision", 0.40),
    "ion-channels": (lambda: drugs("ic"), "average_precision", 0.33),
    "trees": (trees, "auc", 0.85),
    "exports": (exports, "rmse", 0.41),
    "conflict": (conflict, "log_loss", 0.046),
    "waves": (waves, "rmse", 0.73),
    "ratings": (lambda: ratings(False), "rmse", 0.885),
    "ratings-attributes": (lambda: ratings(True), "rmse", 0.882),
}


def held_out(name: str, seed: int) -> dict[str, float]:
    (make, score, target), rows = TASKS[name], []
    warm_up((folds := make())[0].train, "auto")
    for split in folds:
        with stopwatch() as spent:
            fit = arrayon.fit(split.train, seed=seed).fit
        found = scores.evaluate(fit, split)
        coverage = {key: own for key, own in found.scores.items() if key.startswith("coverage")}
        rows.append(
            {
                "score": found.scores[score],
                "baseline": (found.baseline or {}).get(score, np.nan),
                **coverage,
                **spent,
            }
        )
    return pd.DataFrame(rows).mean().to_dict() | {"target": target}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tasks", nargs="+", default=list(TASKS), choices=list(TASKS), metavar="NAME")
    given = options.parse_args()
    show(
        pd.DataFrame.from_dict(
            {name: measured(given, held_out, name) for name in given.tasks}, orient="index"
        )
    )


if __name__ == "__main__":
    main()
