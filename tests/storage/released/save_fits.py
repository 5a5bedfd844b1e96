"""Saves small fits of invented data, with their answers, so that later releases can be held to them.

Run it once for each format version, with the release that writes that version: python save_fits.py FOLDER
"""

import json
import sys
from compression import zstd
from pathlib import Path

import numpy as np
import pandas as pd

import arrayon

SHORT = {"chains": 1, "warmup": 25, "draws": 2, "seed": 0}
EVERY_KIND = ["cubic", "mondrian", "irm", "latent-class", "pmf", "eigenmodel", "distance"]
EVERY_KIND += ["rfm", "smgb", "gplvm", "lfrm", "ila"]
CELLS_PINNED = 40


def labelled(grid):
    names = [f"né {place}" for place in range(len(grid))]
    return pd.DataFrame(grid, index=names, columns=names)


def arrays(rng):
    """For each file: the data, and the members of its stack."""
    alike = np.add.outer(np.arange(10), np.arange(10)) % 2 == 0
    hidden = rng.random(alike.shape) < 0.1
    counts = np.where(hidden, np.nan, rng.poisson(np.where(alike, 9, 0.5)))
    yield "count", arrayon.array(labelled(counts)), [*EVERY_KIND, "irm-degrees", "poisson"]
    reals = np.where(hidden, np.nan, rng.normal(np.where(alike, 25, 20)))
    yield "real", arrayon.array(labelled(reals)), EVERY_KIND
    votes = np.where(rng.random(alike.shape) < 0.8, np.where(alike, "yes", "no"), "away")
    yield "categorical", arrayon.array(labelled(votes)), EVERY_KIND
    amounts = np.where(rng.random(alike.shape) < np.where(alike, 0.9, 0.2), rng.lognormal(size=(10, 10)), 0)
    yield "amounts", arrayon.array(amounts, unlisted="zero"), ["cubic", "irm", "pmf", "rfm"]
    stars = np.clip(np.rint(rng.normal(np.where(alike, 4, 2))), 1, 5)
    yield "ratings", arrayon.array(np.where(hidden, np.nan, stars)[:, :7]), ["cubic", "irm", "pmf"]
    yield "four-axes", arrayon.array(rng.poisson(2, (5, 4, 3, 2))), ["irm", "poisson", "pmf"]
    yield "graph", graph(rng), ["irm-degrees", "cubic", "distance", "rfm"]
    yield "layers", layers(rng), ["cubic", "irm", "pmf"]
    yield "knowledge-graph", knowledge_graph(rng), ["irm-degrees"]
    yield "side", described(rng), ["irm", "additive", "pmf"]


def described(rng):
    """Counts over four years, with every kind of side information."""
    names = [f"p{place}" for place in range(8)]
    cells = pd.MultiIndex.from_product([names, names, range(2001, 2005)], names=["from", "to", "year"])
    table = cells.to_frame(index=False).query("`from` != to")
    table = table.assign(gap=rng.normal(size=len(table)), hours=rng.uniform(1, 3, len(table)))
    return arrayon.array(
        table.assign(calls=rng.poisson(5 * table["hours"] * np.exp(-table["gap"] / 2))),
        value="calls",
        time="year",
        covariates="gap",
        exposure="hours",
        attributes=pd.DataFrame({"name": names, "age": rng.normal(40, 9, 8), "team": list("aabbabab")}),
        distances=pd.DataFrame(np.abs(np.subtract.outer(range(8), range(8))), names, names),
    )


def graph(rng):
    """Many small cliques, which shared neighbours see and a short chain does not."""
    links = np.zeros((80, 80))
    for _ in range(45):
        members = rng.choice(80, 4, replace=False)
        links[np.ix_(members, members)] = 1
    return arrayon.array(links, same_entities=True, undirected=True, self_loops=False)


def layers(rng):
    """The second layer follows the first, and the third its mirror."""
    first = rng.random((24, 24)) < 0.2
    links = np.stack([first, first, first.T], axis=2) & (rng.random((24, 24, 3)) < 0.9)
    grid = np.where(rng.random(links.shape) < 0.05, np.nan, links)
    return arrayon.array(grid, same_entities=(0, 1), undirected=False)


def knowledge_graph(rng):
    """Large and sparse. A person's town tells their tongue, and whom they know knows them."""
    facts = set()
    for person in range(1100):
        town, friend = rng.integers(40), f"p{rng.integers(1100)}"
        facts |= {(f"p{person}", "lives in", f"town{town}"), (f"p{person}", "speaks", f"tongue{town % 15}")}
        if person % 4 == 0:
            facts |= {(f"p{person}", "knows", friend), (friend, "is known to", f"p{person}")}
    return arrayon.array(pd.DataFrame(sorted(facts), columns=["head", "relation", "tail"]))


def answers(posterior, rng):
    data = posterior.data
    anywhere = rng.integers(data.shape, size=(CELLS_PINNED // 2, data.ndim))
    positions = np.concatenate([anywhere, rng.choice(data.cells, CELLS_PINNED // 2)])
    positions = positions[data.self_loops | ~data.are_loops(positions)]
    cells = [[labels[at] for labels, at in zip(data.labels, cell, strict=True)] for cell in positions]
    members = {
        name: member.predict_frame(cells).select_dtypes("number").to_dict("list")
        for name, member in posterior.members.items()
    }
    return {
        "shape": data.shape,
        "kind": data.kind,
        "observed": data.n_observed,
        "total": data.values.sum(),
        "cells": cells,
        "mean": posterior.predict(cells).tolist(),
        "members": members,
    }


def main(folder):
    rng = np.random.default_rng(0)
    for name, data, members in arrays(rng):
        posterior, path = arrayon.fit(data, arrayon.Stack(members), **SHORT), folder / f"{name}.nc"
        if data.kind == "binary":
            assert posterior.fit.learned.shifters, f"{name} learned no evidence"
        posterior.save(path)
        found = json.dumps(answers(arrayon.load(path), rng))
        rounded = json.loads(found, parse_float=lambda text: float(f"{float(text):.7g}"))
        (folder / f"{name}.json").write_text(json.dumps(rounded) + "\n")
        (folder / f"{name}.nc.zst").write_bytes(zstd.compress(path.read_bytes(), 19))
        path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
