"""Predictions of a stack: its members' pooled, and for binary data corrected by local evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from arrayon.answers.predictions import Fit
from arrayon.arrays import Cells, Floats
from arrayon.evaluation.evidence import Evidence
from arrayon.evaluation.splits import is_large_and_sparse
from arrayon.likelihoods import laws
from arrayon.models.contract import Structure

_POOLED_DRAWS = 400
_MOST_UNOBSERVED = 2_000_000
_BATCH_CELLS = 500_000
_LEAST_CHANCE = 1e-12


@dataclass(frozen=True, eq=False)
class StackFit(Fit):
    """Its one draw holds the members' `shares` and `names`, and the `coefficients` of the named `features`.

    Names are joined by newlines. `losses` are on the inner held-out cells: each member's, then the pool's.
    A feature is cut off at the `ranges` that it had there, for a straight line says nothing beyond them.
    """

    @property
    def parts(self) -> list[tuple[float, Fit]]:
        return list(zip(self.draws[0]["shares"].tolist(), self.members, strict=True))

    @cached_property
    def structure(self) -> Structure:
        structures = [member.structure for member in self.members]
        sorted_by = next(
            (structure for structure in structures if structure.boxes is not None), structures[0]
        )
        embeddings = next((structure.embeddings for structure in structures if structure.embeddings), None)
        return sorted_by._replace(embeddings=embeddings)

    def mean(self, cells: Cells) -> Floats:
        distinct, rows = self.data.distinct(cells)
        return self.combine(distinct, [member.mean(distinct) for member in self.members])[rows]

    def combine(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        pooled, learned = self.pool(means), self.draws[0]
        if not learned["coefficients"].any():
            return pooled
        logits, (*coefficients, constant) = logit(pooled), learned["coefficients"]
        for start in range(0, len(cells), _BATCH_CELLS):
            rows = slice(start, start + _BATCH_CELLS)
            features = self.features(cells[rows], [mean[rows] for mean in means])
            terms = zip(learned["features"].split("\n"), coefficients, learned["ranges"], strict=True)
            correction = sum(weight * np.clip(features[name], *ends) for name, weight, ends in terms)
            logits[rows] += self._evidence.trust(cells[rows]) * (correction + constant)
        return special.expit(logits).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)

    def pool(self, means: Sequence[Floats]) -> Floats:
        return np.tensordot(self.draws[0]["shares"], means, axes=1)

    def features(self, cells: Cells, means: Sequence[Floats]) -> dict[str, Floats]:
        pooled = self.pool(means)
        opinions = {f"member {number}": logit(mean) - logit(pooled) for number, mean in enumerate(means)}
        return {
            "pool": logit(pooled),
            **opinions,
            **self._evidence.features(self.data.canonical(cells), pooled),
        }

    def contributions(self) -> pd.DataFrame:
        """Each part's share of the pool, and its log-loss on cells that were hidden from it in training."""
        learned = self.draws[0]
        names = [*learned["names"].split("\n"), "pooled", "with local evidence"][: len(learned["losses"])]
        shares = [*learned["shares"], np.nan, np.nan][: len(names)]
        return pd.DataFrame({"part": names, "share": shares, "log_loss": learned["losses"]})

    def mean_and_quantiles(self, cells: Cells, levels: Sequence[float]) -> tuple[Floats, Floats]:
        means = [member.mean(cells) for member in self.members]
        mean, quantiles = self.combine(cells, means), self._quantiles_over_draws(cells, levels)
        if not self.draws[0]["coefficients"].any():
            return mean, quantiles
        return mean, special.expit(logit(quantiles) + logit(mean) - logit(self.pool(means)))

    def law(self, cells: Cells) -> laws.Law:
        return laws.Stacked([member.law(cells) for member in self._in_proportion])

    @property
    def n_laws(self) -> int:
        return sum(member.n_laws for member in self._in_proportion)

    @cached_property
    def _in_proportion(self) -> list[Fit]:
        """The members, with as many draws each as their shares call for."""
        total = min(_POOLED_DRAWS, 20 + 2 * sum(member.n_laws for member in self.members))
        return [member.resampled(count) for share, member in self.parts if (count := round(share * total))]

    @cached_property
    def _evidence(self) -> Evidence:
        data, cells, learned = self.data, self.data.unobserved, self.draws[0]["features"]
        # Once learned, the features stay the same, however the data grows.
        rivals = "rivals" in learned if learned else data.ndim > 2 and 0 < len(cells) <= _MOST_UNOBSERVED
        knowledge_graph = data.ndim > 2 and not data.undirected and is_large_and_sparse(data)
        expected = self.pool([own.mean(cells) for own in self.members]) if rivals else None
        return Evidence(data, expected, "association" in learned if learned else knowledge_graph)


def logit(chance: Floats) -> Floats:
    return special.logit(np.clip(chance, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
