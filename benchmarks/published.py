"""The default on the field's own splits: links in eight graphs, facts in four knowledge graphs, and films."""

import numpy as np
import pandas as pd
from harness import measured, movielens, parser, sample_file, show, stopwatch
from scipy import io, sparse
from sklearn.metrics import roc_auc_score

import arrayon

# Nodes, and the least AUC.
GRAPHS = {
    "USAir": (332, 0.984),
    "NS": (1589, 0.990),
    "PB": (1222, 0.957),
    "Yeast": (2375, 0.984),
    "Celegans": (297, 0.930),
    "Power": (4941, 0.953),
    "Router": (5022, 0.978),
    "Ecoli": (1805, 0.988),
}
# The variable that names the folder, and the least filtered MRR.
FACTS = {
    "umls": ("ARRAYON_TASKS", 0.97),
    "kinship": ("ARRAYON_TASKS", 0.94),
    "codex-s": ("ARRAYON_TEST_FILES", 0.48),
    "wn18rr": ("ARRAYON_TEST_FILES", 0.51),
}
FILMS_TARGET = 0.53
SPLITS = (1, 2, 3)


def graph(name: str, split: int) -> tuple[arrayon.RelationalArray, np.ndarray, np.ndarray]:
    """The training graph, the test pairs, and which of those are links."""
    parts = io.loadmat(sample_file(f"links/{name}_split_{split}.mat", "ARRAYON_TASKS"))
    train, links, others = (parts[part].astype(int) - 1 for part in ("train_pos", "test_pos", "test_neg"))
    edges = sparse.coo_array((np.ones(len(train)), train.T), (GRAPHS[name][0],) * 2)
    data = arrayon.array((edges + edges.T).sign(), undirected=True)
    return data, np.concatenate([links, others]), np.repeat([1.0, 0.0], [len(links), len(others)])


def triples(name: str) -> list[pd.DataFrame]:
    """The train, valid and test facts."""
    paths = (sample_file(f"{name}/{part}.txt", FACTS[name][0]) for part in ("train", "valid", "test"))
    return [pd.read_csv(path, sep="\t", names=["head", "relation", "tail"], dtype=str) for path in paths]


def timed_fit(data: arrayon.RelationalArray, seed: int) -> tuple[arrayon.Posterior, dict[str, float]]:
    arrayon.fit(data, chains=1, warmup=1, draws=1, seed=seed)  # compiles
    with stopwatch() as spent:
        posterior = arrayon.fit(data, seed=seed, jobs=1)
    return posterior, spent


def links(name: str, seed: int) -> dict[str, float]:
    rows = []
    for data, pairs, linked in (graph(name, split) for split in SPLITS):
        posterior, spent = timed_fit(data, seed)
        rows.append({"auc": roc_auc_score(linked, posterior.predict(pairs)), **spent})
    return pd.DataFrame(rows).mean().to_dict() | {"target": GRAPHS[name][1]}


def ranks(data: arrayon.RelationalArray, test: pd.DataFrame, known: pd.DataFrame | None, seed: int) -> dict:
    posterior, spent = timed_fit(data, seed)
    with stopwatch() as scoring:
        found = posterior.score(test, known)
    return found.to_dict() | spent | {"cpu_to_score": scoring["cpu"]}


def facts(name: str, seed: int) -> dict[str, float]:
    train, valid, test = triples(name)
    data = arrayon.array(train, same_entities="head,tail", undirected=False)
    return ranks(data, test, valid, seed) | {"target": FACTS[name][1]}


def films(seed: int) -> dict[str, float]:
    """From who rated what alone."""
    base, test = (movielens(part)[["user", "film"]] for part in ("base", "test"))
    return ranks(arrayon.array(base, value="none", same_entities=False), test, None, seed) | {
        "target": FILMS_TARGET
    }


def main() -> None:
    options, names = parser(__doc__), [*GRAPHS, *FACTS, "movielens"]
    options.add_argument("--data", nargs="+", default=names, choices=names, metavar="NAME")
    given, rows = options.parse_args(), {}
    for name in given.data:
        task = (links, name) if name in GRAPHS else (facts, name) if name in FACTS else (films,)
        rows[name] = measured(given, *task)
    shown = ["auc", "mrr", "hits_at_10", "precision_at_10", "target", "cpu", "cpu_to_score", "gb"]
    show(pd.DataFrame.from_dict(rows, orient="index").filter(shown))


if __name__ == "__main__":
    main()
