"""How many blocks a fit uses for five planted ones that no hierarchy of cuts can make."""

import numpy as np
import pandas as pd
from harness import measured, parser, show

import arrayon

RATES = np.array([0.05, 0.95, 0.275, 0.725, 0.5])
# The block at each place of a grid, and the entities on each axis.
SHAPES = {
    "pinwheel": (np.array([[0, 0, 1], [3, 4, 1], [3, 2, 2]]), 90),
    "three-bars": (np.array([[[0, 1], [2, 1]], [[0, 3], [4, 4]]]), 20),
}
CASES = [
    ("pinwheel", "cubic"),
    ("pinwheel", "mondrian"),
    ("three-bars", "cubic-nested"),
]
SEEDS = 10


def commonest_blocks(shape: str, model: str, seed: int) -> dict[str, str]:
    (grid, size), found = SHAPES[shape], []
    for trial in range(seed, seed + SEEDS):
        rng = np.random.default_rng(trial)
        rates = RATES[grid][np.ix_(*(rng.permutation(size) % side for side in grid.shape))]
        posterior = arrayon.fit(rng.random(rates.shape) < rates, model, seed=trial)
        found.append(posterior.traces["blocks"].mode()[0])
    return {"commonest number, by seed": " ".join(map(str, found)), "five": f"{found.count(5)} of {SEEDS}"}


def main() -> None:
    given = parser(__doc__).parse_args()
    show(pd.DataFrame({case: measured(given, commonest_blocks, *case) for case in CASES}).T)


if __name__ == "__main__":
    main()
