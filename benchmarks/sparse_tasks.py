"""The large, sparse tasks, written once so that arrayon and its peers face the same ones.

A fold cannot be masked here: a fifth of the cells is billions, and masking only the test cells would
give them away. Removed links become zeros for every method.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.entities import entity_sets
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray, numbered


class Planted(NamedTuple):
    graph: RelationalArray
    groups: Ints


class Triples(NamedTuple):
    cells: Cells
    """Positions of head, relation and tail."""
    truths: Floats


class KnowledgeGraph(NamedTuple):
    train: RelationalArray
    valid: Triples
    test: Triples


def planted_graph(
    nodes: int = 20_000, edges: int = 200_000, groups: int = 20, inside: float = 0.7, seed: int = 0
) -> Planted:
    """An undirected graph of equal groups, with a share `inside` of its edges within them.

    Repeats and self-loops are dropped, so it has slightly fewer edges than asked for.
    """
    rng, size = np.random.default_rng(seed), nodes // groups
    first = rng.integers(groups, size=edges)
    second = np.where(rng.random(edges) < inside, first, (first + rng.integers(1, groups, edges)) % groups)
    ends = np.column_stack([first, second]) * size + rng.integers(size, size=(edges, 2))
    names = rng.permutation(size * groups)  # so that a node's position says nothing of its group
    return Planted(_graph(names[ends], len(names)), np.argsort(names) // size)


def adjusted_rand_index(found: Ints, planted: Ints) -> float:
    table = sparse.coo_array((np.ones(len(found)), (found, planted))).tocsr()
    both, one, other = (special.comb(n, 2).sum() for n in (table.data, table.sum(axis=1), table.sum(axis=0)))
    by_chance = one * other / special.comb(len(found), 2)
    return float((both - by_chance) / ((one + other) / 2 - by_chance))


def read_graph(path: Path) -> RelationalArray:
    """An edge list of numbered nodes, such as `as20graph.txt`, as a graph without direction or self-loops."""
    names, ends = np.unique(np.loadtxt(path, np.int64), return_inverse=True)
    return _graph(ends.reshape(-1, 2), len(names))


def remove_edges(graph: RelationalArray, fraction: float = 0.1, seed: int = 0) -> Split:
    """The graph without a share of its edges; and those edges, with as many random pairs that are none."""
    rng = np.random.default_rng(seed)
    removed = rng.permutation(len(graph.cells)) < round(fraction * len(graph.cells))
    count, absent = int(removed.sum()), graph.cells[:0]
    while len(absent) < count:
        pairs = graph.canonical(rng.integers(graph.shape, size=(count - len(absent), graph.ndim)))
        absent = np.unique(np.concatenate([absent, pairs[graph.values_at(pairs) == 0]]), axis=0)
    train = replace(graph, cells=graph.cells[~removed], values=graph.values[~removed])
    return Split(train, np.concatenate([graph.cells[removed], absent]), np.repeat([1.0, 0.0], count))


def read_codex(folder: Path) -> KnowledgeGraph:
    """CoDEx's training triples as an array, and its true and false triples for validation and testing."""
    names = "train", "valid", "valid_negatives", "test", "test_negatives"
    tables = {
        name: pd.read_csv(folder / f"{name}.txt", sep="\t", header=None, dtype=object) for name in names
    }
    every = pd.concat(tables.values())
    entities = pd.Index(np.unique(every[[0, 2]]), dtype=object)
    labels = entities, pd.Index(np.unique(every[1]), dtype=object), entities

    def cells(name: str) -> Cells:
        return np.column_stack([known.get_indexer(tables[name][axis]) for axis, known in enumerate(labels)])

    def triples(name: str) -> Triples:
        true, false = cells(name), cells(f"{name}_negatives")
        return Triples(np.concatenate([true, false]), np.repeat([1.0, 0.0], [len(true), len(false)]))

    axes, facts = ("head", "relation", "tail"), cells("train")
    train = RelationalArray(axes, entity_sets(labels, (0, 2)), facts, np.ones(len(facts)), "binary", "zero")
    return KnowledgeGraph(train, triples("valid"), triples("test"))


def triple_accuracy(task: KnowledgeGraph, predict: Callable[[Cells], Floats]) -> float:
    """Test accuracy, with each relation's threshold chosen on the validation triples.

    A relation that has none takes the threshold that is best for all of them together.
    """
    scores, relations = predict(task.valid.cells), task.valid.cells[:, 1]
    thresholds = np.full(task.train.shape[1], _best_threshold(scores, task.valid.truths))
    for relation in np.unique(relations):
        own = relations == relation
        thresholds[relation] = _best_threshold(scores[own], task.valid.truths[own])
    return float(np.mean((predict(task.test.cells) >= thresholds[task.test.cells[:, 1]]) == task.test.truths))


def _best_threshold(scores: Floats, truths: Floats) -> float:
    """The lowest of the scores at or above which calling a triple true is right most often."""
    candidates = np.append(np.unique(scores), np.inf)
    right = ((scores >= candidates[:, None]) == truths).sum(axis=1)
    return float(candidates[np.argmax(right)])


def _graph(ends: Cells, nodes: int) -> RelationalArray:
    ends = np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1)
    cells = np.column_stack(np.divmod(np.unique(ends[:, 0] * nodes + ends[:, 1]), nodes))
    labels = (numbered(nodes),) * 2
    return RelationalArray(
        ("node", "other"),
        entity_sets(labels, (0, 1)),
        cells,
        np.ones(len(cells)),
        "binary",
        "zero",
        undirected=True,
        self_loops=False,
    )
