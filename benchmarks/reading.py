"""Time and memory of reading triples, and how they grow with the number of rows.

    python benchmarks/reading.py [ROWS]

Each size is read in a process of its own, so that its peak memory is its own. Exits 1 if a target is missed.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

RELATIONS = 200
ROWS_PER_ENTITY = 25
MOST_GROWTH = 12
MOST_MEGABYTES = 1500
REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_triples(path: Path, rows: int) -> None:
    """Distinct triples in random order, among a number of entities that grows with them."""
    entities = rows // ROWS_PER_ENTITY
    shape = (entities, RELATIONS, entities)
    keys = np.random.default_rng(0).choice(np.prod(shape), rows, replace=False)
    with path.open("w") as file:
        for part in np.array_split(keys, 100):
            cells = np.column_stack(np.unravel_index(part, shape)).tolist()
            file.writelines(f"Q{head}\tP{relation}\tQ{tail}\n" for head, relation, tail in cells)


def measure(path: Path, rows: int) -> Cost:
    import pyarrow.csv  # noqa: F401  (so that no import is timed)

    from arrayon.storage.read import read

    start = time.process_time()
    data = read(path)
    seconds = time.process_time() - start
    assert data.n_nonzero == rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def cost_of(rows: int) -> Cost:
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, processes:
        path = Path(folder, "triples.tsv")
        processes.apply(write_triples, (path, rows))
        cost = min(processes.apply(measure, (path, rows)) for _ in range(REPEATS))
    print(f"{rows:>12,} triples  {cost.seconds:6.2f} CPU s  {cost.megabytes:6.0f} MB")
    return cost


def main() -> int:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
    small, large = cost_of(rows // 10), cost_of(rows)
    growth = large.seconds / small.seconds
    print(f"Ten times the rows take {growth:.1f} times as long (target: at most {MOST_GROWTH}).")
    return int(growth > MOST_GROWTH or large.megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
