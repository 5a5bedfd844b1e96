"""Where true links stand among all the candidates for each of their ends."""

from collections.abc import Iterator

import numpy as np

from arrayon.answers.fibres import by_fibre, in_fibres
from arrayon.arrays import Cells, Floats, Ints
from arrayon.models.fit import Fit

_HITS_AT = (1, 3, 10)
_LIST_LENGTH = 10


def ranking_scores(fit: Fit, test: Cells, known: Cells, rows: Ints) -> dict[str, float]:
    """A label that the fit never saw is at -1. `rows` numbers the test links' first labels, known or not."""
    data, usable = fit.data, (test >= 0).all(axis=1)
    earlier = np.concatenate([data.links, known[(known >= 0).all(axis=1)]])
    ranks = np.empty((2, len(test)))
    for own, axis in zip(ranks, data.link_ends, strict=True):
        own[:] = (data.shape[axis] + 1) / 2  # a guess, for links that cannot be ranked
        own[usable] = _filtered_ranks(fit, test[usable], np.concatenate([earlier, test[usable]]), axis)
    scores = {
        "mrr": float(np.mean(1 / ranks)),
        **{f"hits_at_{k}": float(np.mean(ranks <= k)) for k in _HITS_AT},
    }
    if data.ndim == 2 and data.shared is None:
        scores |= _list_scores(fit, test, earlier, rows)
    return scores


def _filtered_ranks(fit: Fit, links: Cells, left_out: Cells, axis: int) -> Floats:
    """A tie counts half."""
    ranks = np.empty(len(links))
    for places, fibres, targets in _with_rivals_only(fit, links, left_out, axis):
        for place, fibre, target in zip(places, fibres, targets, strict=True):
            ranks[place] = 1 + (np.count_nonzero(fibre > target) + np.count_nonzero(fibre >= target)) / 2
    return ranks


def _with_rivals_only(
    fit: Fit, links: Cells, left_out: Cells, axis: int
) -> Iterator[tuple[Ints, list[Floats], Floats]]:
    for anchors, strengths in by_fibre(fit, links, axis):
        places, rows = in_fibres(fit.data, anchors, links, axis)
        targets = strengths[rows, links[places, axis]]
        _leave_out(fit, anchors, strengths, left_out, axis)
        yield places, [strengths[row] for row in rows], targets


def _leave_out(fit: Fit, anchors: Cells, strengths: Floats, cells: Cells, axis: int) -> None:
    cells = fit.data.both_ways(cells)
    places, rows = in_fibres(fit.data, anchors, cells, axis)
    strengths[rows, cells[places, axis]] = -np.inf


def _list_scores(fit: Fit, test: Cells, earlier: Cells, rows: Ints) -> dict[str, float]:
    """Of each row's best ten columns, averaged over the rows of the test."""
    usable, discounts = (test >= 0).all(axis=1), 1 / np.log2(np.arange(_LIST_LENGTH) + 2)
    ideal = discounts.cumsum()[np.bincount(rows).clip(1, _LIST_LENGTH) - 1]
    test, rows, hits, gain = test[usable], rows[usable], 0, 0.0
    for anchors, strengths in by_fibre(fit, test, 1):
        _leave_out(fit, anchors, strengths, earlier, 1)
        places, fibres = in_fibres(fit.data, anchors, test, 1)
        positions = np.argsort(np.argsort(-strengths, axis=1, kind="stable"), axis=1)[fibres, test[places, 1]]
        listed = (positions < _LIST_LENGTH) & (strengths[fibres, test[places, 1]] > -np.inf)
        hits, gain = (
            hits + int(listed.sum()),
            gain + float(np.sum(discounts[positions[listed]] / ideal[rows[places[listed]]])),
        )
    return {
        f"precision_at_{_LIST_LENGTH}": hits / _LIST_LENGTH / len(ideal),
        f"ndcg_at_{_LIST_LENGTH}": gain / len(ideal),
    }
