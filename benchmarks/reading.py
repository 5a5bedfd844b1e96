"""Time and memory of reading triples, and how they grow with the rows. Exits 1 if a target is missed."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv  # noqa: F401  (so that no import is timed)
from harness import measured, parser, show, stopwatch

from arrayon.reading.files import read

RELATIONS = 200
ROWS_PER_ENTITY = 25
MOST_GROWTH = 12
MOST_GIGABYTES = 1.5
REPEATS = 3


def write_triples(path: Path, rows: int, seed: int) -> None:
    """Distinct triples in random order, among a number of entities that grows with them."""
    entities = rows // ROWS_PER_ENTITY
    shape = (entities, RELATIONS, entities)
    keys = np.random.default_rng(seed).choice(np.prod(shape), rows, replace=False)
    with path.open("w") as file:
        for part in np.array_split(keys, 100):
            cells = np.column_stack(np.unravel_index(part, shape)).tolist()
            file.writelines(f"Q{head}\tP{relation}\tQ{tail}\n" for head, relation, tail in cells)


def reading(rows: int, repeat: int, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "triples.tsv")
        with ProcessPoolExecutor(1) as writer:  # which keeps its memory out of this process's peak
            writer.submit(write_triples, path, rows, seed + repeat).result()
        with stopwatch() as spent:
            data = read(path)
    assert data.n_nonzero == rows
    return spent


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--rows", type=int, default=5_000_000)
    given = options.parse_args()
    small, large = (
        pd.DataFrame(measured(given, reading, rows, repeat) for repeat in range(REPEATS)).min().rename(rows)
        for rows in (given.rows // 10, given.rows)
    )
    show(pd.DataFrame([small, large]))
    growth = large["cpu"] / small["cpu"]
    print(f"Ten times the rows take {growth:.1f} times as long (target: at most {MOST_GROWTH}).")
    return int(growth > MOST_GROWTH or large["gb"] > MOST_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
