"""How good the answers are: the block summary, surprises, suggestions and new entities."""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import measured, parser, sample_file, show, stopwatch
from sklearn.tree import DecisionTreeRegressor

import arrayon
from arrayon.answers.summary import summarise
from arrayon.data.entities import entity_sets
from arrayon.data.folds import Split, holdout
from arrayon.families.laws import Bernoulli
from arrayon.reading.lookup import find_cells

BLOCKS = (10, 30, 100)


def log_loss(predicted: np.ndarray, values: np.ndarray) -> float:
    return -float(Bernoulli(predicted).log_density(values).mean())


def summaries(name: str, seed: int) -> dict[str, float]:
    """Held-out log-loss of the summary, of a tree on the summary's orders, and of the best grid."""
    split = holdout(arrayon.datasets.load(name), 0.2, seed)
    fit, cells = arrayon.fit(split.train, seed=seed).fit, split.train.observed_cells()
    values, grids, row = split.train.values_at(cells), _grids(split, cells, seed), {}
    for count in BLOCKS:
        with stopwatch() as spent:
            summary = summarise(fit, count)
        ranks = [np.argsort(order) for order in summary.found.orders]
        seen, asked = (_look_up(ranks, some) for some in (cells, split.cells))
        tree = DecisionTreeRegressor(max_leaf_nodes=count, random_state=seed).fit(seen, values)
        row |= {
            f"{count}: summary": _loss_of_blocks(
                summary.found.locate(cells), values, summary.found.locate(split.cells), split
            ),
            f"{count}: tree": _loss_of_blocks(tree.apply(seen), values, tree.apply(asked), split),
            f"{count}: grid": min(loss for size, loss in grids if size <= count),
            f"{count}: seconds": spent["wall"],
        }
    return row


def _grids(split: Split, cells: np.ndarray, seed: int) -> list[tuple[int, float]]:
    """Sizes and held-out losses of the IRM's grids, as its groups are merged one pair at a time."""
    posterior = arrayon.fit(split.train, "irm", seed=seed)
    values, found = split.train.values_at(cells), []
    for draw in {draw["chain"]: draw for draw in posterior.draws}.values():
        groups = [posterior.model.groups(split.train, draw, axis) for axis in range(split.train.ndim)]
        shape = [own.max() + 1 for own in groups]
        tallies = np.zeros((*shape, 2))
        np.add.at(tallies, (*_look_up(groups, cells).T, values.astype(int)), 1)
        while tallies.size > 2:
            tallies, groups = _merge_cheapest(tallies, groups)
            if (size := tallies.size // 2) <= max(BLOCKS):
                seen, asked = (
                    np.ravel_multi_index(tuple(_look_up(groups, some).T), tallies.shape[:-1])
                    for some in (cells, split.cells)
                )
                found.append((size, _loss_of_blocks(seen, values, asked, split)))
    return found


def _merge_cheapest(tallies: np.ndarray, groups: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Merge the two groups that lose least training likelihood for the share of the grid that is saved."""

    def fit_of(rows: np.ndarray) -> np.ndarray:
        return (rows * np.log((rows + 1e-9) / (rows.sum(axis=-1, keepdims=True) + 2e-9))).sum(axis=(-1, -2))

    options = []
    for axis, count in enumerate(tallies.shape[:-1]):
        rows = np.moveaxis(tallies, axis, 0).reshape(count, -1, 2)
        losses = (fit_of(rows)[:, None] + fit_of(rows) - fit_of(rows[:, None] + rows)) * count
        options += [(losses[pair], axis, *pair) for pair in zip(*np.triu_indices(count, 1), strict=True)]
    _, axis, kept, gone = min(options)
    merged = np.moveaxis(tallies, axis, 0).copy()
    merged[kept] += merged[gone]
    own = np.where(groups[axis] == gone, kept, groups[axis])
    groups = [*groups[:axis], own - (own > gone), *groups[axis + 1 :]]
    return np.moveaxis(np.delete(merged, gone, axis=0), 0, axis), groups


def _look_up(by_axis: list[np.ndarray], cells: np.ndarray) -> np.ndarray:
    return np.column_stack([own[cells[:, axis]] for axis, own in enumerate(by_axis)])


def _loss_of_blocks(seen: np.ndarray, values: np.ndarray, asked: np.ndarray, split: Split) -> float:
    size = max(seen.max(), asked.max()) + 1
    rates = (np.bincount(seen, values, size) + values.mean()) / (np.bincount(seen, None, size) + 1)
    return log_loss(rates[asked], split.values)


def _share_found(data: arrayon.RelationalArray, table: pd.DataFrame, wanted: np.ndarray) -> float:
    listed = set(map(tuple, find_cells(data, table.iloc[:, : data.ndim])))
    return float(np.mean([tuple(cell) in listed for cell in wanted]))


def moved_ones(model: str, seed: int) -> dict[str, float]:
    """1% of Kinship's ones go to wrong cells. The lists are twice as long as their number."""
    data, rng = arrayon.datasets.load("kinship"), np.random.default_rng(seed)
    count, zeros = len(data.cells) // 100, np.argwhere(data.to_numpy() == 0)
    order, false = rng.permutation(len(data.cells)), rng.permutation(zeros)[:count]
    posterior = arrayon.fit(
        replace(data, cells=np.vstack([data.cells[order[count:]], false])), model, seed=seed
    )
    with stopwatch() as surprising:
        surprises = posterior.surprises(2 * count)
    with stopwatch() as suggesting:
        suggestions = posterior.suggest(2 * count)
    return {
        "false ones found": _share_found(data, surprises, false),
        "removed ones found": _share_found(data, suggestions, data.cells[order[:count]]),
        "surprises seconds": surprising["wall"],
        "suggest seconds": suggesting["wall"],
    }


def scaled_flows(model: str, seed: int) -> dict[str, float]:
    """Five flows are multiplied by 100 and five divided. The list has 20 cells."""
    data, rng = arrayon.read(sample_file("reg_flow.csv")), np.random.default_rng(seed)
    rows, values = rng.permutation(np.flatnonzero(data.values >= 1000))[:10], data.values.copy()
    values[rows] = np.round(values[rows] * np.repeat([100, 0.01], 5))
    posterior = arrayon.fit(replace(data, values=values), model, seed=seed)
    with stopwatch() as spent:
        table = posterior.surprises(20)
    multiplied, divided = (_share_found(data, table, data.cells[half]) for half in np.split(rows, 2))
    return {"multiplied found": multiplied, "divided found": divided, "seconds": spent["wall"]}


def new_people(model: str, seed: int) -> dict[str, float]:
    """A tenth of Kinship's people are left out. Half of their cells are given, and the other half scored."""
    data, rng = arrayon.datasets.load("kinship"), np.random.default_rng(seed)
    new, dense, cells = rng.permutation(104)[:10], data.to_numpy(), data.observed_cells()
    given, scored = np.array_split(rng.permutation(cells[np.isin(cells[:, :2], new).any(axis=1)]), 2)
    old = np.setdiff1d(np.arange(104), new)
    without = arrayon.array(dense[np.ix_(old, old)], same_entities=(0, 1))
    people = pd.Index(old.astype(str), dtype=object)
    posterior = arrayon.fit(
        replace(without, entities=entity_sets((people, people, data.labels[2]), (0, 1))), model, seed=seed
    )
    with stopwatch() as spent:
        extended = posterior.extend(given, data.values_at(given))
    refit = arrayon.fit(data.hide(scored), model, seed=seed)
    losses = [log_loss(own.predict(scored), data.values_at(scored)) for own in (extended, refit)]
    figures = {"extend": losses[0], "refit": losses[1], "ratio": losses[0] / losses[1]}
    return figures | {"seconds an entity": spent["wall"] / len(new)}


CASES = {
    "summaries": (summaries, ["kinship", "umls", "nations"]),
    "moved-ones": (moved_ones, ["auto"]),
    "scaled-flows": (scaled_flows, ["auto", "cubic"]),
    "new-people": (new_people, ["auto"]),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tasks", nargs="+", choices=CASES, default=list(CASES))
    given = options.parse_args()
    for task in given.tasks:
        function, cases = CASES[task]
        show(pd.DataFrame({case: measured(given, function, case) for case in cases}))


if __name__ == "__main__":
    main()
