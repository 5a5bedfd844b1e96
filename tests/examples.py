"""Small arrays with planted structure, of every kind and layout."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np

import arrayon
from arrayon.data.entities import entity_sets
from arrayon.families.count import Count
from arrayon.families.real import Real
from arrayon.families.table import KINDS
from arrayon.models.blocks.tails import Tails
from arrayon.models.blocks.tally import CellStatistics

QUICK = {"chains": 2, "warmup": 3, "draws": 3, "seed": 0, "jobs": 1}


def two_groups(shape, seed=0):
    """True where the first two axes' entities are both even or both odd, and a generator."""
    alike = np.add.outer(np.arange(shape[0]), np.arange(shape[1])) % 2 == 0
    return np.broadcast_to(
        alike.reshape(alike.shape + (1,) * (len(shape) - 2)), shape
    ), np.random.default_rng(seed)


def values(kind, shape, seed=0):
    alike, rng = two_groups(shape, seed)
    return {
        "binary": lambda: rng.random(shape) < np.where(alike, 0.9, 0.1),
        "categorical": lambda: np.where(rng.random(shape) < 0.85, np.where(alike, 1, -1), 0),
        "count": lambda: rng.poisson(np.where(alike, 12, 0.7)),
        "ordinal": lambda: np.clip(np.rint(rng.normal(np.where(alike, 3, 0), 0.7)), -1, 4),
        "real": lambda: rng.normal(np.where(alike, 3, -2)),
        "amounts": lambda: rng.lognormal(np.where(alike, 3, 0), 0.5) * (rng.random(shape) < 0.8),
        "proportions": lambda: rng.normal(np.where(alike, 0.85, 0.15), 0.12).clip(0, 1),
    }[kind]().astype(float)


def planted(kind="binary", shape=(12, 12), layout="directed", seed=0):
    """`layout` is "two-mode", "directed" or "undirected"."""
    dense, kind = values(kind, shape, seed), kind if kind in KINDS else "real"
    if layout == "undirected":
        below = np.tri(shape[0], dtype=bool)
        dense[below] = dense.swapaxes(0, 1)[below]
        return arrayon.array(dense, kind=kind, same_entities=(0, 1), undirected=True, self_loops=False)
    shared = (
        {"same_entities": (0, 1), "undirected": False} if layout == "directed" else {"same_entities": False}
    )
    return arrayon.array(dense, kind=kind, **shared)


def built(axes, labels, *arguments, shared=None, **rules):
    """An array stored just as it is given."""
    return arrayon.RelationalArray(axes, entity_sets(labels, shared), *arguments, **rules)


def unstandardised(data, heavy_tails=False):
    """With a family that owes nothing to the values, as a joint-distribution test needs."""
    plain = {"count": Count(), "real": Real((0.0,) * (data.unlisted == "zero"), heavy_tails=heavy_tails)}
    return data.under(plain.get(data.kind) or data.family)


def simulate_blocks(likelihood, prior, n_blocks, blocks, rng):
    """Values for cells in these blocks, and the weights that made them if the tails are heavy."""
    rows = likelihood.draw_parameters(prior, np.zeros((n_blocks, likelihood.width)), rng)[blocks]
    if not getattr(likelihood.family, "heavy_tails", False):
        return likelihood.law([rows]).sample(rng)[0], np.empty(0)
    weights = rng.gamma(rows[:, -1] / 2, 2 / rows[:, -1])
    rows[:, -2] /= weights**0.5
    normal = replace(likelihood, family=replace(likelihood.family, heavy_tails=False))
    return normal.law([rows[:, :-1]]).sample(rng)[0], weights


def tails_of(data, cells, weights):
    """The weights of some cells, in the order of the data's listed cells and holes."""
    if not len(weights):
        return Tails()
    grid = np.ones(data.shape)
    grid[tuple(cells.T)] = weights
    return Tails(grid[tuple(CellStatistics.of(data).cells.T)])


def relabelled(data, labels, **changes):
    return replace(data, entities=entity_sets(labels, data.shared), **changes)


def every_cell(data):
    return np.argwhere(np.ones(data.shape))


def in_new_process(program, *arguments, cwd=None, **environment):
    """What a program prints. It can import what the tests can."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | environment
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
