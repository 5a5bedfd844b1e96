"""A fit's draws, one by one or a few at a time, whatever the fit is made of."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arrayon.answers.predictions import Fit
from arrayon.arrays import Cells, Floats
from arrayon.likelihoods.laws import Law


class Part(NamedTuple):
    share: float
    fit: Fit
    """Has real draws, and a model that gives their laws."""


def plain_parts(fit: Fit, most_draws: int | None = None) -> list[Part]:
    """One for each of `fit.parts`, with at most `most_draws` draws. An extended member gives its plain form."""
    parts = [Part(share, member.parts[0][1]) for share, member in fit.parts]
    return parts if most_draws is None else [Part(share, thin(part, most_draws)) for share, part in parts]


def thin(part: Fit, most: int) -> Fit:
    """The same fit with evenly spaced draws, so that all chains keep their say."""
    count = len(part.draws)
    if count <= most:
        return part
    return replace(part, draws=[part.draws[(2 * step + 1) * count // (2 * most)] for step in range(most)])


def law_of(part: Fit, cells: Cells) -> Law:
    return part.model.law(part.data, part.draws, part.data.canonical(cells))


def rough_mean(fit: Fit, cells: Cells, most_draws: int) -> Floats:
    """`fit.mean` from a few draws."""
    return fit.combine(cells, [part.mean(cells) for _, part in plain_parts(fit, most_draws)])


def pooled_laws(fit: Fit, cells: Cells, draws: int) -> list[Law]:
    """Laws with about `draws` draws between them, of which each part has its share."""
    parts = [(round(share * draws), part) for share, part in plain_parts(fit)]
    scale = min(1.0, *(len(part.draws) / count for count, part in parts if count))
    return [law_of(thin(part, int(np.ceil(count * scale))), cells) for count, part in parts if count]
