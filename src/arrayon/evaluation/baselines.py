"""What anyone could predict without a model: the last period, or the mean of the nearest entities."""

import numpy as np

from arrayon.data.folds import Split
from arrayon.stacking.specialists.history import History
from arrayon.stacking.specialists.neighbours import Neighbours, without_cells

_NEAREST = 5


def simple_baseline(split: Split) -> tuple[str, dict[str, float] | None]:
    """Its name, and those scores that need no distribution."""
    data, cells, family = split.train.for_sampling, split.train.canonical(split.cells), split.train.family
    encoded, zero = data.values[:, None], np.zeros(1)
    if family.n_chances:  # classes are in one order, however their values are stored
        encoded = np.eye(family.classes)[data.family.class_of(data.values)]
        zero = np.eye(family.classes)[0] * (data.unlisted == "zero")
    if (time := data.side.time) is not None and (cells[:, time] >= data.shape[time]).all():
        cells[:, time] = data.shape[time] - 1
        name, mean = "last period", History(data, encoded - zero).latest(cells)
    else:
        name, mean, done = (
            f"{_NEAREST} nearest",
            np.zeros((len(cells), encoded.shape[1])),
            np.zeros(len(cells), bool),
        )
        for axis in (own for own in range(data.ndim) if data.side.describes(data.ends_of(own)[0])):
            rows = without_cells(data, axis)[cells[:, axis]] & ~done
            if rows.any():
                mean[rows], done = (
                    Neighbours(data, axis, encoded - zero).nearest(cells[rows], _NEAREST),
                    done | rows,
                )
        if not done.all():
            return "", None
    return name, family.scores(mean + zero if family.n_chances else mean[:, 0], split.values, split.weights)
