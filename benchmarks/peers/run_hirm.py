"""The C++ program of probsys/hierarchical-irm, in both of its modes, each for half of the cap.

It saves only its last clustering, so a chain is run in stretches, each resumed from the one before. The
times are its own, and leave out reading the data.
"""

import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from exchange import Answer, Task, averaged, read_task, write_answers

_GROWTH = 0.4
"""A stretch's sweeps, as a share of all those before it."""


def write_input(task: Task, base: Path, mode: str) -> None:
    """The IRM clusters the relations as a third axis. The HIRM takes each as a relation of its own."""
    if mode == "irm":
        schema, line = ["bernoulli R entity entity layer"], "{3:.0f} R {0} {1} {2}\n"
    else:
        schema = [f"bernoulli R{layer} entity entity" for layer in range(task.shape[2])]
        line = "{3:.0f} R{2} {0} {1}\n"
    base.with_suffix(".schema").write_text("\n".join(schema) + "\n")
    rows = zip(*task.cells.T.tolist(), task.values.tolist(), strict=True)
    base.with_suffix(".obs").write_text("".join(line.format(*row) for row in rows))


def chain(task: Task, base: Path, mode: str) -> list[Answer]:
    write_input(task, base, mode)
    samples, sweeps, seconds, resume = [], 0, 0.0, []
    deadline = os.times().children_user + task.seconds / 2
    while (left := deadline - os.times().children_user) > 0:
        affordable = left * sweeps / seconds if sweeps else 1
        stretch, seed = max(1, math.ceil(min(_GROWTH * sweeps, affordable))), len(samples) + 1
        options = [f"--mode={mode}", f"--seed={seed}", f"--iters={stretch}", "--verbose", *resume]
        log = subprocess.check_output([task.settings["program"], *options, base], text=True)
        seconds += float(log.splitlines()[-2].split()[0])
        sweeps, saved = sweeps + stretch, base.with_suffix(f".{seed}.{mode}")
        samples.append(
            Answer(
                f"{mode.upper()} mode", seconds, predict(task, saved, mode), sweeps if mode == "irm" else 0
            )
        )
        resume = [f"--load={saved}"]
    return averaged(samples)


def predict(task: Task, saved: Path, mode: str) -> np.ndarray:
    """Each query's chance under the program's Beta(1, 1) prior on its block."""
    entities, layers = (_read_irm if mode == "irm" else _read_hirm)(task, saved.read_text())

    def blocks(cells: np.ndarray) -> np.ndarray:
        head, tail, layer = cells.T
        return np.ravel_multi_index((entities[layer, head], entities[layer, tail], layers[layer]), task.shape)

    known, asked, size = blocks(task.cells), blocks(task.queries), task.shape.prod()
    return (np.bincount(known, task.values, size)[asked] + 1) / (np.bincount(known, None, size)[asked] + 2)


def _read_irm(task: Task, text: str) -> tuple[np.ndarray, np.ndarray]:
    """The entities' groups in each layer, and the layers' groups."""
    entities = _groups(text, "entity", task.shape[0])
    return np.tile(entities, (task.shape[2], 1)), _groups(text, "layer", task.shape[2])


def _read_hirm(task: Task, text: str) -> tuple[np.ndarray, np.ndarray]:
    """The first paragraph lists the sets of relations, and one more for each set has its entities' groups."""
    sets, *clusterings = text.split("\n\n")
    entities = np.zeros((task.shape[2], task.shape[0]), int)
    for line, clustering in zip(sets.splitlines(), clusterings, strict=True):
        entities[[int(name[1:]) for name in line.split()[1:]]] = _groups(clustering, "entity", task.shape[0])
    return entities, np.arange(task.shape[2])


def _groups(text: str, domain: str, size: int) -> np.ndarray:
    groups = np.zeros(size, int)
    lines = (line.split() for line in text.splitlines() if line.startswith(domain))
    for group, (_, _, *members) in enumerate(lines):
        groups[list(map(int, members))] = group
    return groups


if __name__ == "__main__":
    task, base = read_task(), Path(sys.argv[1], "array")
    write_answers(chain(task, base, "irm") + chain(task, base, "hirm"))
