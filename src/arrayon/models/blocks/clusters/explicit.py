"""A sweep over a set's entities given drawn block parameters. It costs (cells + entities) x groups.

It opens and closes no group. With degree correction, an entity's activity is integrated out while its
group is drawn, and then drawn too.
"""

import math
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.compiled import kernel
from arrayon.mcmc.gamma import LEAST_GAMMA
from arrayon.models.blocks.clusters.collapsed import draw_row
from arrayon.models.blocks.clusters.grid import ALONE, NO_AXIS
from arrayon.models.blocks.clusters.priors import (
    MASS,
    SHAPES,
    SIZE,
    GroupPrior,
    draw_activity_laws,
    group_sums,
)
from arrayon.models.blocks.clusters.table import log_rising
from arrayon.models.blocks.clusters.view import INWARD, OUTWARD, View

_LOG_RISING = log_rising(list(SHAPES), 1024)


class Contributions(NamedTuple):
    """What cells add to an entity's log-likelihood. The last axis of each is the group that it might join."""

    listed: Floats
    """By side, partner's group, context and statistic."""
    per_partner: Floats
    """By partner's group: the unlisted cells of a partner of weight one."""
    unlisted: Floats
    """All of an entity's unlisted cells, kept up to date as its partners move."""


class Activities(NamedTuple):
    """Each group's gamma law. Without degree correction there are none."""

    places: Ints
    shapes: Floats
    rates: Floats
    shape_log_rates: Floats
    log_rising: Floats = _LOG_RISING


def sweep(view: View, natural: Floats, prior: GroupPrior, rng: Rng) -> None:
    """`natural` holds the blocks' natural parameters by row, column, context and statistic."""
    sums = group_sums(view.groups, view.weights, len(natural))
    places, rates = draw_activity_laws(sums[: len(sums) * prior.degrees], rng)
    activities = Activities(places, SHAPES[places], rates, SHAPES[places] * np.log(rates))
    crowds = sums[:, SIZE] + prior.concentration / prior.classes
    work = np.array([sums[:, SIZE], crowds, np.log(crowds), crowds, crowds])
    _sweep(view, _contributions(view, natural, sums[:, MASS]), activities, work, rng)


def _contributions(view: View, natural: Floats, mass: Floats) -> Contributions:
    count = len(natural)
    listed = np.zeros((2, *natural.shape[1:], count))
    listed[OUTWARD] = np.moveaxis(natural, 0, -1)
    if view.entities.second != NO_AXIS:
        listed[INWARD, :count] = np.moveaxis(natural[:, :count], 1, -1)
        listed[INWARD, ALONE] = natural[:, :count].diagonal()
    if view.entities.undirected:
        # A pair of groups has its parameters in the row of the lower one.
        partner_is_lower = np.tri(count, k=-1, dtype=bool).T[:, None, None]
        np.copyto(listed[OUTWARD, :count], listed[INWARD, :count], where=partner_is_lower)
        listed[INWARD, :count] = 0
    by_side = view.background @ listed[:, :, :, 0]
    per_partner = by_side[:, :ALONE].sum(axis=0)
    alone = view.alone_weight * by_side[view.alone_side, ALONE]
    return Contributions(listed, per_partner, alone + mass[: len(per_partner)] @ per_partner)


@kernel
def _sweep(view: View, contributions: Contributions, activities: Activities, work: Floats, rng: Rng) -> None:
    sizes, crowds, scores, exposures, log_crowds = work[0], work[1], work[3], work[4], work[2]
    degrees = len(activities.shapes) > 0
    for entity in range(len(view.groups)):
        old = new = view.groups[entity]
        _move_partner(contributions, old, -view.weights[entity])
        sizes[old] -= 1
        crowds[old] -= 1
        log_crowds[old] = math.log(crowds[old])
        total = _score_cells(view, contributions, entity, scores, exposures)
        if degrees:
            _integrate_activity(activities, total, scores, exposures)
        if sizes[old] > 0:
            for row in range(len(scores)):
                scores[row] += log_crowds[row] + (0.0 if degrees else exposures[row])
            new = draw_row(scores, rng)
        if degrees:
            drawn = rng.standard_gamma(activities.shapes[new] + total)
            view.weights[entity] = max(
                drawn / (activities.rates[new] - min(exposures[new], 0.0)), LEAST_GAMMA
            )
        view.groups[entity] = new
        sizes[new] += 1
        crowds[new] += 1
        log_crowds[new] = math.log(crowds[new])
        _move_partner(contributions, new, view.weights[entity])


@kernel
def _score_cells(
    view: View, contributions: Contributions, entity: int, scores: Floats, exposures: Floats
) -> float:
    """Fill in an entity's log-likelihood in each group: of its first statistic in `exposures`, of the rest in
    `scores`. Returns the sum of the rest, which with degree correction is the entity's count."""
    total = 0.0
    for row in range(len(scores)):
        scores[row], exposures[row] = 0.0, contributions.unlisted[row]
    for at in range(view.starts[entity], view.starts[entity + 1]):
        partner = view.partners[at]
        contribution = contributions.listed[
            view.sides[at], ALONE if partner == ALONE else view.groups[partner], view.contexts[at]
        ]
        if view.entries[at, 0] != 0:
            weight = view.alone_weight if partner == ALONE else view.weights[partner]
            _add_multiple(exposures, view.entries[at, 0] * weight, contribution[0])
        for statistic in range(1, len(contribution)):
            if view.entries[at, statistic] != 0:
                total += view.entries[at, statistic]
                _add_multiple(scores, view.entries[at, statistic], contribution[statistic])
    return total


@kernel
def _integrate_activity(activities: Activities, count: float, scores: Floats, exposures: Floats) -> None:
    for row in range(len(scores)):
        shape = activities.shapes[row]
        if count < activities.log_rising.shape[1]:
            ways = activities.log_rising[activities.places[row], int(count)]
        else:
            ways = math.lgamma(shape + count) - math.lgamma(shape)
        rate = activities.rates[row] - min(exposures[row], 0.0)
        scores[row] += ways + activities.shape_log_rates[row] - (shape + count) * math.log(rate)


@kernel
def _move_partner(contributions: Contributions, row: int, weight: float) -> None:
    if len(contributions.per_partner) > 0:
        _add_multiple(contributions.unlisted, weight, contributions.per_partner[row])


@kernel
def _add_multiple(total: Floats, factor: float, terms: Floats) -> None:
    for k in range(len(total)):
        total[k] += factor * terms[k]
