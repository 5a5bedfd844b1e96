"""Where true links stand among all the candidates for each of their ends."""

import numpy as np
import pandas as pd

from arrayon.answers.fibres import by_fibre, in_fibres, leave_out
from arrayon.arrays import Cells, Floats, Ints
from arrayon.models.fit import Fit

_HITS_AT = (1, 3, 10)
_LIST_LENGTH = 10


def ranking_scores(fit: Fit, test: Cells, known: Cells, rows: Ints) -> dict[str, float]:
    """A label that the fit never saw is at -1. `rows` numbers the test links' first labels, known or not."""
    data, usable = fit.data, (test >= 0).all(axis=1)
    others, ranks = np.concatenate([known[(known >= 0).all(axis=1)], test[usable]]), np.empty((2, len(test)))
    for own, axis in zip(ranks, data.link_ends, strict=True):
        own[:] = (data.shape[axis] + 1) / 2  # a guess, for links that cannot be ranked
        own[usable] = _filtered_ranks(fit, test[usable], others, axis)
    scores = {"mrr": float(np.mean(1 / ranks))}
    scores |= {f"hits_at_{k}": float(np.mean(ranks <= k)) for k in _HITS_AT}
    if data.ndim == 2 and data.shared is None:
        scores |= _list_scores(np.where(usable, ranks[1], np.inf), rows)
    return scores


def _filtered_ranks(fit: Fit, links: Cells, left_out: Cells, axis: int) -> Floats:
    """A tie counts half."""
    ranks = np.empty(len(links))
    for anchors, strengths in by_fibre(fit, links, axis):
        places, rows = in_fibres(fit.data, anchors, links, axis)
        targets = strengths[rows, links[places, axis]]
        if (trained := np.isneginf(targets)).any():
            targets[trained] = fit.strengths(links[places[trained]])
        leave_out(fit.data, anchors, strengths, left_out, axis)
        for place, row, target in zip(places, rows, targets, strict=True):
            above, level = (
                np.count_nonzero(strengths[row] > target),
                np.count_nonzero(strengths[row] == target),
            )
            ranks[place] = 1 + above + level / 2
    return ranks


def _list_scores(ranks: Floats, rows: Ints) -> dict[str, float]:
    """Of each row's best ten columns, averaged over the rows of the test."""
    # In the list, the row's other test links stand again.
    places = ranks + pd.Series(ranks).groupby(rows).rank(method="first").to_numpy() - 1
    ideal = np.cumsum(1 / np.log2(np.arange(_LIST_LENGTH) + 2))[np.bincount(rows).clip(1, _LIST_LENGTH) - 1]
    listed = places <= _LIST_LENGTH
    return {
        f"precision_at_{_LIST_LENGTH}": float(listed.sum() / _LIST_LENGTH / len(ideal)),
        f"ndcg_at_{_LIST_LENGTH}": float(np.sum(listed / np.log2(places + 1) / ideal[rows]) / len(ideal)),
    }
