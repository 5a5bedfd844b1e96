"""A Gibbs sweep over every node's features and classes, given the weights.

Empty slots keep weights from the prior, so that taking one is the birth of a feature or class
(as in Neal 2000, algorithm 8). A node's cells are laid out as `(channels, layers * sides * nodes)`.
"""

from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import vector_kernel
from arrayon.families.table import likelihood
from arrayon.models.latent.features.buffet import ABSENT


class Sweep(NamedTuple):
    family: int
    settings: Floats
    slopes: Floats
    cell_terms: Floats
    buffet: float
    restaurant: float
    """The two concentrations."""
    classes: Ints
    counts: Ints
    """`(features, classes)`: how many nodes are in each slot."""
    weights: Floats
    """`(slots, group, slices, sides)`: of a node's slot with each of the other node's slots in its group."""
    terms: Floats
    """`(2, slices, sides, nodes)`: the additive terms of a node, and of the other node."""
    offsets: Floats
    """`(nodes, slices, sides, nodes)`: the terms of single cells, or nothing."""
    targets: Floats
    """`(nodes, rows of targets, cells)`."""
    effects: Floats
    """`(slots, slices, sides, nodes)`: what a slot adds to each cell of the node that has it."""
    latent: Floats
    """`(slices, sides, nodes)`: the latent values of the node whose turn it is."""
    trial: Floats
    trial_by_channel: Floats
    """Two views of one scratch array."""


@vector_kernel
def sweep(s: Sweep, rng: Rng) -> None:
    for node in range(len(s.classes)):
        _set_effects(s, node, True)
    for node in range(len(s.classes)):
        _set_effects(s, node, False)
        _gather(s, node)
        current = _log_likelihood(s, node)
        for feature in range(s.classes.shape[1]):
            current = _resample(s, node, feature, current, rng)
        _set_effects(s, node, True)


@vector_kernel
def _slot(s: Sweep, node: int, feature: int) -> int:
    chosen = s.classes[node, feature]
    return ABSENT if chosen == ABSENT else feature * s.counts.shape[1] + chosen


@vector_kernel
def _set_effects(s: Sweep, node: int, present: bool) -> None:
    """Enter the node as the other end of cells, or take it out."""
    slots, group, slices, sides = s.weights.shape
    for slot in range(slots):
        for k in range(slices):
            for side in range(sides):
                s.effects[slot, k, side, node] = 0
    for feature in range(s.classes.shape[1] if present else 0):
        own = _slot(s, node, feature)
        if own != ABSENT:
            for slot in range(own - own % group, own - own % group + group):
                for k in range(slices):
                    for side in range(sides):
                        s.effects[slot, k, side, node] += s.weights[slot, own % group, k, side]


@vector_kernel
def _gather(s: Sweep, node: int) -> None:
    slices, sides, nodes = s.latent.shape
    for k in range(slices):
        for side in range(sides):
            for other in range(nodes):
                s.latent[k, side, other] = s.terms[0, k, side, node] + s.terms[1, k, side, other]
                if len(s.offsets):
                    s.latent[k, side, other] += s.offsets[node, k, side, other]
    for feature in range(s.classes.shape[1]):
        if s.classes[node, feature] != ABSENT:
            _shift(s, node, feature, 1.0, feature)


@vector_kernel
def _assign(s: Sweep, node: int, feature: int, chosen: int) -> None:
    features, old = s.classes.shape[1], s.classes[node, feature]
    if old != ABSENT:
        s.counts[feature, old] -= 1
        _shift(s, node, feature, -1.0, features)
    s.classes[node, feature] = chosen
    if chosen != ABSENT:
        s.counts[feature, chosen] += 1
        _shift(s, node, feature, 1.0, features)


@vector_kernel
def _shift(s: Sweep, node: int, feature: int, sign: float, known: int) -> None:
    """Add or remove a feature's effect on `latent`. The self-loop pairs it with those below `known`."""
    slot, group, step = _slot(s, node, feature), s.weights.shape[1], np.float32(sign)
    slices, sides, nodes = s.latent.shape
    for k in range(slices):
        for side in range(sides):
            for other in range(nodes):
                s.latent[k, side, other] += step * s.effects[slot, k, side, other]
        s.latent[k, 0, node] += step * s.weights[slot, slot % group, k, 0]
    for partner in range(known):
        own = _slot(s, node, partner)
        if own != ABSENT and own != slot and own // group == slot // group:
            for k in range(slices):
                s.latent[k, 0, node] += step * (
                    s.weights[slot, own % group, k, 0] + s.weights[own, slot % group, k, 0]
                )


@vector_kernel
def _log_likelihood(s: Sweep, node: int) -> float:
    slices, sides, nodes = s.latent.shape
    for k in range(slices):
        for side in range(sides):
            for other in range(nodes):
                s.trial[k, side, other] = s.latent[k, side, other]
    return likelihood(s.family, s.trial_by_channel, s.targets[node], s.settings, s.slopes, s.cell_terms)


@vector_kernel
def _resample(s: Sweep, node: int, feature: int, current: float, rng: Rng) -> float:
    """Draw the node's class in one feature, by the Gumbel-max trick. Returns its cells' log-likelihood."""
    old = s.classes[node, feature]
    others = _members(s, feature) - (old != ABSENT)
    # An empty slot is offered only now and then, and at odds that are raised to match.
    if others == 0 and old == ABSENT and rng.random() * _empty_features(s) >= 1:
        return current
    new = _new_class(s, feature, old, rng)
    best, best_key, best_fit = old, -np.inf, current
    for chosen in range(ABSENT, s.counts.shape[1]):
        odds = _prior_odds(s, feature, chosen, s.classes[node, feature], new, others)
        if odds > 0:
            if chosen != old:
                _assign(s, node, feature, chosen)
            fit = current if chosen == old else _log_likelihood(s, node)
            key = fit + np.log(odds / rng.standard_exponential())
            if key > best_key:
                best, best_key, best_fit = chosen, key, fit
    if best != s.classes[node, feature]:
        _assign(s, node, feature, best)
    return best_fit


@vector_kernel
def _prior_odds(s: Sweep, feature: int, chosen: int, held: int, new: int, others: int) -> float:
    """Of a class against absence, for a node that is counted in the class `held`."""
    nodes = len(s.classes)
    if chosen == ABSENT:
        return 1.0
    if others == 0:
        return s.buffet / nodes * (chosen == new)
    share = s.restaurant if chosen == new else s.counts[feature, chosen] - (chosen == held)
    return others / (nodes - others) * share / (others + s.restaurant)


@vector_kernel
def _new_class(s: Sweep, feature: int, old: int, rng: Rng) -> int:
    """The node's own class if it is alone there, or else any empty one; `ABSENT` if there is none."""
    if old != ABSENT and s.counts[feature, old] == 1:
        return old
    chosen, empty = ABSENT, 0
    for slot in range(s.counts.shape[1]):
        if s.counts[feature, slot] == 0:
            empty += 1
            chosen = slot if rng.random() * empty < 1 else chosen
    return chosen


@vector_kernel
def _members(s: Sweep, feature: int) -> int:
    total = 0
    for count in s.counts[feature]:
        total += count
    return total


@vector_kernel
def _empty_features(s: Sweep) -> int:
    total = 0
    for feature in range(len(s.counts)):
        total += _members(s, feature) == 0
    return total
