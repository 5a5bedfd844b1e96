"""A fit as users hold it: questions and answers in their own labels."""

from __future__ import annotations  # so that inspect.signature needs none of the slow imports

from collections.abc import Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from arrayon.answers import (
    checks,
    diagnostics,
    effects,
    embedding,
    explanation,
    extension,
    imputation,
    replicates,
    suggestions,
    summary,
    surprises,
)
from arrayon.answers.forecasts import Outlook
from arrayon.answers.overview import USUAL_BLOCKS, Overview
from arrayon.answers.population import OTHER_UNKNOWN
from arrayon.answers.selection import Where
from arrayon.answers.tables import labelled_table, prediction_columns
from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.errors import ArrayonError, check_choice, check_probability, check_whole
from arrayon.evaluation import scores
from arrayon.evaluation.ranking import ranking_scores
from arrayon.evaluation.scores import HeldOut
from arrayon.models import catalogue
from arrayon.models.contract import Draw, Model
from arrayon.models.fit import Fit
from arrayon.reading.arrow import as_pandas
from arrayon.reading.lookup import NamedCells, find_cells, find_values, split_values
from arrayon.reading.options import spelled
from arrayon.reading.side import SideOptions, with_covariates_brought
from arrayon.storage import fit_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

Unknown = Literal["error", "prior"]
Picture = Literal["blocks", "clusters", "draw"]
MAX_LISTED = 1_000_000


class Posterior:
    """The draws of a fitted model. Get one from `arrayon.fit` or `arrayon.load`.

    Cells are named by label: a list of tuples, an array with a row a cell, or a DataFrame.
    """

    def __init__(self, fit: Fit, settings: dict[str, Any]) -> None:
        self.fit = fit
        self.settings = settings
        self._overview = Overview(fit)

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def data(self) -> RelationalArray:
        """The training data."""
        return self.fit.data

    @property
    def draws(self) -> Sequence[Draw]:
        """For a stack, those of its heaviest member."""
        return self.fit.parts[0][1].draws

    @property
    def traces(self) -> pd.DataFrame:
        """A row a draw: its chain, iteration, log-likelihood and the model's other numbers."""
        return self.fit.parts[0][1].traces

    @property
    def members(self) -> dict[str, Posterior]:
        """The fits that a stack is made of, by name, heaviest first. A plain fit has none."""
        return {catalogue.name_of(own.model): Posterior(own, self.settings) for own in self.fit.members}

    def contributions(self) -> pd.DataFrame:
        """For a stack: each part's share, and its log-loss on training cells that were hidden from it."""
        if (table := self.fit.contributions()) is None:
            raise ArrayonError(f"The model {self._name} is not a stack, so it has no parts.")
        return table

    def predict(self, cells: Any, *, unknown: Unknown = "error") -> Floats:
        """Each cell's chance of 1, or its mean. For categorical data, a column for each category.

        With `unknown="prior"`, a label that the fit never saw gets the average over the known entities.
        A later time is a forecast. A DataFrame may bring the cells' covariates.
        """
        found = self._find(NamedCells(self.data, cells), unknown)
        return self.fit.family.predicted(self._outlook(cells, found).mean(found))

    def predict_frame(self, cells: Any, level: float = 0.9, *, unknown: Unknown = "error") -> pd.DataFrame:
        """The cells' labels, status in training, mean, and central intervals that hold `level`.

        `mean_low` and `mean_high` bound the cell's mean. For counts and real values, `value_low` and
        `value_high` bound a new value.
        """
        check_probability("level", level, ends=False)
        named = NamedCells(self.data, cells)
        found = self._find(named, unknown)
        known = ((found >= 0) & (found < self.data.shape)).all(axis=1)
        status = np.where(known, self.data.status(found * known[:, None]), "unobserved")
        columns = prediction_columns(self._outlook(cells, found), found, level)
        return labelled_table(self.data, named.labels, {"status": status, **columns})

    def log_predictive(self, cells: Any, values: Any) -> Floats:
        """The log probability, or log density, of a value in each cell."""
        found = self._find(NamedCells(self.data, cells), "error")
        return self._outlook(cells, found).log_predictive(found, find_values(self.data, found, values))

    def score(self, test: Any, known: Any = None) -> pd.Series:
        """How well the fit predicts your own test cells, which are a table or the path of one.

        With a last column of values, the scores are those of `hold_out`. Without, the cells are true links,
        and each end of each is ranked among all entities. Other links of the training data, of `test` and of
        `known` are left out of that ranking. `unknown` counts the rows with a label that the fit never saw.
        """
        cells, values = split_values(self.data, self._table(test, None))
        if len(found := (named := NamedCells(self.data, cells)).positions(self.data, "keep")) == 0:
            raise ArrayonError("There are no test cells.")
        if values is not None:
            found = self._find(named, "prior")
            figures = scores.score(self._outlook(cells, found), found, find_values(self.data, found, values))
        else:
            others = find_cells(
                self.data, [] if known is None else self._table(known, "none"), unknown="keep"
            )
            distinct = ~pd.MultiIndex.from_arrays(named.labels).duplicated()
            figures = ranking_scores(
                self.fit, found[distinct], others, pd.factorize(named.labels[0][distinct])[0]
            )
        return pd.Series(
            figures | {"cells": len(found), "unknown": (found < 0).any(axis=1).sum()}, dtype=float
        )

    def explain(self, cells: Any) -> pd.DataFrame:
        """What raises or lowers each cell's prediction: a row a `part`, whose `effect`s add up to it.

        `because` names the path, rule or neighbour behind a part. Of categories, the likeliest is explained.
        """
        return explanation.explain(self.fit, find_cells(self.data, cells))

    def impute(self) -> Any:
        """The data as it came (an array, a matrix or a long table), with each unobserved cell's mean.

        Categorical data gets the likeliest category.
        """
        return imputation.impute(self.fit)

    def suggest(
        self,
        k: int = 20,
        where: Where = None,
        exclude: Any = None,
        *,
        per: int | str | None = None,
        missing: float | None = None,
    ) -> pd.DataFrame:
        """The likeliest links that the data lacks. `attrs["approximate"]` says if cells were left untried.

        Args:
            k: How many.
            where: For some axes, a label or a list of them, such as `{"head": "ann"}`.
            exclude: Cells that are known already.
            per: An axis, for each of whose entities there are `k`.
            missing: The share of true links that the data lacks. It adds each suggestion's `chance`.
        """
        check_whole("k", k, 1, MAX_LISTED)
        check_probability("missing", missing, ends=False, optional=True)
        return suggestions.suggest(self.fit, k, where, exclude, per, missing)

    def surprises(self, k: int = 20, where: Where = None) -> pd.DataFrame:
        """The observed cells that the rest of the data makes least likely, with what it would expect."""
        check_whole("k", k, 1, MAX_LISTED)
        return surprises.surprises(self.fit, k, where)

    def effects(self, level: float = 0.9) -> pd.DataFrame:
        """By name, each effect's `mean`, `sd`, central interval from `low` to `high`, `ess` and `r_hat`.

        They are for one unit of a covariate as you gave it. `attrs` names their `scale` and the `model` that
        they come from, and its `verdict` says whether the chains agree on them.
        """
        check_probability("level", level, ends=False)
        return effects.effects(self.fit, level)

    def blocks(self, max_blocks: int = USUAL_BLOCKS) -> pd.DataFrame:
        """One partition that sums up the fit: a row a block, the most telling first."""
        check_whole("max_blocks", max_blocks, 1, summary.MAX_BLOCKS)
        return self._overview.summary(max_blocks).table.copy()

    def clusters(self, axis: int | str) -> pd.DataFrame:
        """By label, each entity's `cluster` and the `certainty` of that."""
        return self._overview.clusters[self.data.axis(axis)].copy()

    def order(self, axis: int | str) -> pd.Index:
        """An axis's labels, as `plot` sorts them, so that similar entities are neighbours."""
        axis = self.data.axis(axis)
        return self.data.labels[axis][self._overview.summary().found.orders[axis]].rename(
            self.data.axes[axis]
        )

    def embedding(self, axis: int | str, dimensions: int | None = None) -> pd.DataFrame:
        """Each entity's latent position, strongest dimension first. By default faint ones are left out."""
        check_whole("dimensions", dimensions, 1, optional=True)
        return embedding.embedding(self.fit, self.data.axis(axis), dimensions)

    def extend(
        self,
        cells: Any = None,
        values: Any = None,
        *,
        unlisted: Unlisted | None = None,
        attributes: Any = None,
        similarities: Any = None,
        distances: Any = None,
    ) -> Posterior:
        """A posterior that also knows new entities, by their cells or their traits, without a refit.

        Args:
            cells: Each has a label that the fit never saw. A last column may hold the values.
            values: One for each cell. For binary data, cells without values are ones.
            unlisted: Whether the new entities' other cells are "zero" or "missing". By default they are
                zero only if the data was a list of links and no zero is given here.
            attributes: Rows for the new entities, as `arrayon.read` takes them. So too the next two.
            similarities: Of the new entities to the known ones.
            distances: Likewise.
        """
        side = SideOptions(attributes=attributes, similarities=similarities, distances=distances)
        return Posterior(extension.extend(self.fit, cells, values, unlisted, side), self.settings)

    def replicate(self, seed: int | None = None) -> RelationalArray:
        """A new array from the posterior predictive, with the same cells observed."""
        check_whole("seed", seed, 0, optional=True)
        return replicates.replicate(self.fit, np.random.default_rng(seed))

    def check(self) -> pd.DataFrame:
        """The data's degrees, reciprocity, triangles, zeros and spread, beside those of its replicates."""
        return checks.check(self.fit)

    def diagnostics(self) -> pd.DataFrame:
        """How well the chains agree. `attrs["verdict"]` says whether the predictions are stable."""
        return diagnostics.diagnostics(self.fit)

    def to_datatree(self) -> DataTree:
        """The traces and some cells' predictions, in ArviZ's layout."""
        return diagnostics.to_datatree(self.fit)

    def plot(
        self,
        layers: Sequence[Any] | None = None,
        *,
        by: Picture = "blocks",
        max_blocks: int = USUAL_BLOCKS,
        annotate: str | None = None,
    ) -> Figure:
        """The array, sorted. `layers` picks slices of a third axis.

        `by` is "blocks" for those of `blocks`, "clusters" for the groups of `clusters`, or "draw" for one
        draw of the model: its own blocks, or its positions beside its surface. `annotate` names an attribute
        to mark along the axes.
        """
        from arrayon.report.sorted_array import plot_sorted  # matplotlib is slow to import

        check_choice("picture", by, get_args(Picture))
        check_whole("max_blocks", max_blocks, 1, summary.MAX_BLOCKS)
        if by == "draw":
            structure, how = self.fit.structure, f"by one draw of {self._name}"
        elif by == "clusters":
            structure, how = self._overview.by_clusters, f"by its groups under {self._name}"
        else:
            found = self._overview.summary(max_blocks)
            structure, how = found.structure, f"into {len(found.boxes):,} block{'s' * (len(found.boxes) > 1)}"
        outlined = "groups" if by == "clusters" else "blocks"
        return plot_sorted(self.data, structure, f"The data, sorted {how}", layers, outlined, annotate)

    def report(
        self, path: str | PathLike[str], holdout: HeldOut | None = None, *, title: str | None = None
    ) -> None:
        """Write one HTML page that works offline. `holdout` adds the scores that `arrayon.hold_out` gave."""
        from arrayon.report.page import write_report  # so is Plotly

        if not isinstance(holdout, HeldOut | None):
            raise ArrayonError(f"holdout must be what arrayon.hold_out returns, not {holdout!r}.")
        write_report(path, self._overview, self.settings, holdout, title=title)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the data and the draws to a netCDF file, which `arrayon.load` opens."""
        fit_file.write(Path(path), self.fit, self.settings)

    def __repr__(self) -> str:
        parts = [
            f"  {catalogue.name_of(part.model)}: {len(part.draws):,} draws from "
            f"{len({draw['chain'] for draw in part.draws})} chains" + f", share {share:.0%}" * (share < 1)
            for share, part in self.fit.parts
        ]
        return "\n".join([f"Posterior of {self._name}", f"  data: {self.data.describe()}", *parts])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    @property
    def _name(self) -> str:
        return catalogue.name_of(self.model)

    def _table(self, cells: Any, value: str | None) -> Any:
        if not isinstance(cells, str | PathLike):
            return as_pandas(cells)
        from arrayon.reading.files import read_cells  # with every reader's library

        return read_cells(cells, self.data, value=value)

    def _find(self, cells: NamedCells, unknown: Unknown) -> Cells:
        check_choice("unknown", unknown, ("error", "prior"))
        found = cells.with_future(self.data)
        if unknown == "error" and (count := int((found < 0).any(axis=1).sum())):
            try:
                axis = int((found < 0).any(axis=0).argmax())
                self.data.positions(axis, cells.labels[axis][found[:, axis] < 0])
            except ArrayonError as error:
                raise ArrayonError(
                    f"{error} Cells with a label that the fit never saw: {count:,} of {len(found):,}. "
                    f"To give them the average over known entities, add {spelled(unknown='prior')}."
                ) from None
        if self.data.shared is not None and (found < 0).any():
            (first, second), labels = self.data.shared, cells.labels
            found[(found[:, second] < 0) & (labels[first] != labels[second]), second] = OTHER_UNKNOWN
        return found

    def _outlook(self, cells: Any, found: Cells) -> Outlook:
        data = with_covariates_brought(self.data, cells, found)
        return Outlook.of(self.fit if data is self.data else self.fit.with_side(data.side))


def load(path: str | PathLike[str]) -> Posterior:
    """Open a fit that `Posterior.save` wrote."""
    return Posterior(*fit_file.read(Path(path)))
