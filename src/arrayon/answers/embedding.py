"""A model's latent positions, as a few named dimensions."""

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.models.catalogue import name_of
from arrayon.models.fit import Fit

_MOST_UNTURNED = 3
_MOST_DIMENSIONS = 8
_FAINT = 0.02
"""Of the strongest dimension's variance."""


def embedding(fit: Fit, axis: int, dimensions: int | None = None) -> pd.DataFrame:
    """Strongest first. Many signed dimensions are first turned to their principal axes."""
    data, embeddings = fit.data, fit.structure.embeddings
    if embeddings is None or (points := embeddings[axis]) is None:
        raise ArrayonError(f"The model {name_of(fit.model)} gives axis {data.axes[axis]!r} no embedding.")
    if points.shape[1] > _MOST_UNTURNED and (points < 0).any():
        points = points - points.mean(axis=0)
        points = points @ np.linalg.eigh(points.T @ points)[1]
    variances = points.var(axis=0)
    strong = np.count_nonzero(variances > _FAINT * variances.max(initial=0))
    kept = np.argsort(-variances, kind="stable")[
        : dimensions or int(np.clip(strong, _MOST_UNTURNED, _MOST_DIMENSIONS))
    ]
    names = [f"dimension {number + 1}" for number in range(len(kept))]
    return pd.DataFrame(points[:, kept], data.labels[axis].rename(data.axes[axis]), names)
