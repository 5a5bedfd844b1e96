"""A group for each entity, and how sure that is, from which entities the draws put together."""

import math
from itertools import chain
from typing import cast

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.cluster.vq import vq
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from arrayon.answers.bins import binned
from arrayon.answers.pruning import pruned, worth
from arrayon.answers.selection import CHUNK_CELLS
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.clusters.model import ClusterModel
from arrayon.models.fit import Fit, SampledFit

_MOST_DRAWS = 40
_LEAST_DRAWS = 4
_MOST_MEMBERSHIPS = 12_000_000
_MOST_PREDICTIONS = 8_000_000
_LEAST_CONTEXTS, _MOST_CONTEXTS = 32, 1500
_MOST_LINKED = 1000
_MOST_GROUPS = 50
_BLOCK_PRICE = 0.5
"""In nats, beyond its own evidence, in which a block of one cell would be free."""
_MOST_JUDGED_BLOCKS = 200_000
"""No sampler keeps more on noise."""


def clusters(fit: Fit) -> list[pd.DataFrame]:
    """For each axis, by label: `cluster`, numbered from the largest, and `certainty`.

    Certainty is the overlap of an entity's cluster with its group in a draw, over their union, on average.
    """
    data, rng = fit.data, np.random.default_rng(0)
    by_model = {axes[0]: _groupings(fit, axes[0], rng) for axes in data.axes_by_set}
    central = {axis: _most_central(own[0]) for axis, own in by_model.items()}
    drawn = {axis: list(chain(*own)) for axis, own in by_model.items()}
    firsts = [data.ends_of(axis)[0] for axis in range(data.ndim)]
    if not _pay(data.for_sampling, [central[axis] for axis in firsts]):
        drawn = {axis: [0 * own] for axis, own in central.items()}
        central = {axis: own[0] for axis, own in drawn.items()}
    columns = {
        axis: {
            "cluster": np.argsort(np.argsort(-np.bincount(own), kind="stable"))[own],
            "certainty": np.mean([_agreement(own, grouping) for grouping in drawn[axis]], axis=0),
        }
        for axis, own in central.items()
    }
    return [
        pd.DataFrame(columns[first], labels.rename(name))
        for first, labels, name in zip(firsts, data.labels, data.axes, strict=True)
    ]


def _pay(data: RelationalArray, groups: list[Ints]) -> bool:
    """Whether the groups say more of the cells than it takes to name their members."""
    if math.prod(int(own.max()) + 1 for own in groups) > _MOST_JUDGED_BLOCKS:
        return True
    found, listed = SortedBoxes.grid(data, list(map(np.arange, data.shape)), groups), binned(data)
    pays = worth(found, listed) > _BLOCK_PRICE * (len(found.boxes) + 2)
    return pays or len(pruned(found, listed, 2 * _BLOCK_PRICE).boxes) > 1


def _groupings(fit: Fit, axis: int, rng: Rng) -> list[list[Ints]]:
    """Each entity's group in some draws of each cluster model, or else groups of like predictions.

    A model with degrees comes first, so that the seed does not decide which sort of group is meant.
    """
    own = [(share, part) for share, part in fit.parts if isinstance(part.model, ClusterModel)]
    if not own:
        return [_group_profiles(_profiles(fit.parts[0][1], axis, rng), rng)]
    own.sort(key=lambda pair: not getattr(pair[1].model, "degrees", False))
    count = np.clip(_MOST_MEMBERSHIPS // fit.data.shape[axis], _LEAST_DRAWS, _MOST_DRAWS) / sum(
        share for share, _ in own
    )
    return [
        [
            cast(ClusterModel, part.model).groups(part.data, draw, axis)
            for draw in part.thinned(math.ceil(count * share)).draws
        ]
        for share, part in own
    ]


def _most_central(groupings: list[Ints]) -> Ints:
    """The grouping whose pairs disagree least with all the others' (Dahl 2006), judged on some entities."""
    some = [grouping[:: 1 + len(grouping) // 20_000] for grouping in groupings]
    pairs = np.array([[_overlaps(one, other).sum() for other in some] for one in some])
    return pd.factorize(groupings[np.argmin(pairs.diagonal() - 2 * pairs.mean(axis=1))])[0]


def _overlaps(one: Ints, other: Ints) -> Ints:
    """For each entity, how many entities share both of its groups, itself included."""
    both = pd.factorize(one.astype(np.int64) * (int(other.max()) + 1) + other)[0]
    return np.bincount(both)[both]


def _agreement(central: Ints, grouping: Ints) -> Floats:
    both = _overlaps(central, grouping)
    return both / (np.bincount(central)[central] + np.bincount(grouping)[grouping] - both)


def _profiles(part: SampledFit, axis: int, rng: Rng) -> Floats:
    """`(draws, entities, features)`: what each draw predicts for each entity in the same few cells."""
    data, size = part.data, part.data.shape[axis]
    affordable = _MOST_PREDICTIONS // (size * max(1, data.family.n_chances))
    draws = part.thinned(int(np.clip(affordable // (4 * _LEAST_CONTEXTS), _LEAST_DRAWS, _MOST_DRAWS))).draws
    count = int(np.clip(affordable // len(draws), _LEAST_CONTEXTS, _MOST_CONTEXTS))
    contexts = _contexts(data, axis, count, rng)
    pieces = []
    for entities in np.array_split(np.arange(size, dtype=np.int32), 1 + size * count // CHUNK_CELLS):
        cells = np.where(contexts < 0, entities[:, None, None], contexts)
        asked = data.canonical(cells)
        means = [part.model.expect(data, [draw], asked) for draw in draws]
        pieces.append(data.family.stabilised(np.reshape(means, (len(draws), len(entities), -1))))
    return np.concatenate(pieces, axis=1, dtype=np.float32)


def _contexts(data: RelationalArray, axis: int, count: int, rng: Rng) -> Cells:
    """Cells with -1 where the entity goes. Those of listed cells tell most about it."""
    ends = data.ends_of(axis)
    contexts: Cells = rng.integers(data.shape, size=(count, data.ndim), dtype=np.int32)
    if len(data.cells):
        contexts = data.cells[rng.integers(len(data.cells), size=count)]
    contexts[np.arange(count), rng.choice(ends, count)] = -1
    return np.unique(contexts, axis=0)


def _group_profiles(profiles: Floats, rng: Rng) -> list[Ints]:
    """Group the mean profiles; in each draw, each entity then joins the group whose centre is nearest."""
    profiles -= profiles.mean(axis=1, keepdims=True)
    mean = profiles.mean(axis=0)
    signal, noise = np.square(mean).mean(), np.mean([np.square(one - mean).mean() for one in profiles])
    if len(mean) < 3 or signal <= noise / 4 + 1e-14:
        return [np.zeros(len(mean), np.intp)]
    sample = rng.permutation(len(mean))[:_MOST_LINKED]
    groups = _best_cut(mean[sample])
    members = csr_array((1 / np.bincount(groups)[groups], (groups, np.arange(len(sample)))))
    return [vq(one, (members @ one[sample]).astype(one.dtype))[0] for one in profiles]


def _best_cut(points: Floats) -> Ints:
    """The cut of Ward's tree with the widest silhouette."""
    distances = pdist(points)
    tree, square = hierarchy.linkage(distances, "ward"), squareform(distances)
    counts = range(2, min(_MOST_GROUPS, len(points) - 1) + 1)
    cuts = [pd.factorize(hierarchy.fcluster(tree, count, "maxclust"))[0] for count in counts]
    return max(cuts, key=lambda groups: _silhouette(square, groups))


def _silhouette(distances: Floats, groups: Ints) -> float:
    sizes, own = np.bincount(groups), (np.arange(len(groups)), groups)
    if len(sizes) == 1:
        return -1.0
    totals = distances @ np.eye(len(sizes))[groups]
    inside = totals[own] / np.maximum(sizes[groups] - 1, 1)
    totals[own] = np.inf
    outside = (totals / sizes).min(axis=1)
    return float(np.mean((sizes[groups] > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-30)))
