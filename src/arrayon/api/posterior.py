"""A fit as users hold it: questions and answers in their own labels."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arrayon.answers.predictions import Fit
from arrayon.answers.tables import prediction_table
from arrayon.api import catalogue, saving
from arrayon.arrays import Floats
from arrayon.data.lookup import find_cells, find_values
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_probability
from arrayon.models.contract import Draw, Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Posterior:
    """The draws of a fitted model. Get one from `arrayon.fit` or `arrayon.load`.

    Cells are named by label: a list of tuples, an array with a row a cell, or a DataFrame.
    """

    def __init__(self, fit: Fit, settings: dict[str, Any]) -> None:
        self.fit = fit
        self.settings = settings

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def data(self) -> RelationalArray:
        """The training data."""
        return self.fit.data

    @property
    def draws(self) -> Sequence[Draw]:
        return self.fit.draws

    @property
    def traces(self) -> pd.DataFrame:
        """A row a draw: its chain, iteration, log-likelihood and the model's other numbers."""
        names = [name for name, value in self.draws[0].items() if np.ndim(value) == 0]
        return pd.DataFrame({name: [draw[name] for draw in self.draws] for name in names})

    def predict(self, cells: Any) -> Floats:
        """Each cell's chance of 1, or its mean. For categorical data, a column for each category."""
        return self.fit.mean(find_cells(self.data, cells))

    def predict_frame(self, cells: Any, level: float = 0.9) -> pd.DataFrame:
        """The cells' labels, status in training, mean, and central intervals that hold `level`.

        `mean_low` and `mean_high` bound the cell's mean. For counts and real values, `value_low` and
        `value_high` bound a new value.
        """
        check_probability("level", level, ends=False)
        return prediction_table(self.fit, find_cells(self.data, cells), level)

    def log_predictive(self, cells: Any, values: Any) -> Floats:
        """The log probability, or log density, of a value in each cell."""
        found = find_cells(self.data, cells)
        return self.fit.log_predictive(found, find_values(self.data, found, values))

    def order(self, axis: int | str) -> pd.Index:
        """An axis's labels, sorted so that similar entities are neighbours."""
        axis = self.data.axis(axis)
        return self.data.labels[axis][self.fit.structure.orders[axis]].rename(self.data.axes[axis])

    def embedding(self, axis: int | str) -> pd.DataFrame:
        """The latent position of each entity of an axis, for models that have them."""
        axis = self.data.axis(axis)
        embeddings = self.fit.structure.embeddings
        if embeddings is None or embeddings[axis] is None:
            name = catalogue.name_of(self.model)
            raise ArrayonError(f"The model {name} gives axis {self.data.axes[axis]!r} no embedding.")
        return pd.DataFrame(embeddings[axis], index=self.data.labels[axis].rename(self.data.axes[axis]))

    def plot(self, layers: Sequence[Any] | None = None) -> "Figure":
        """The array sorted, with its blocks or beside its surface. `layers` picks slices of a third axis."""
        from arrayon.report.sorted_array import plot_sorted  # matplotlib is slow to import

        return plot_sorted(self.data, self.fit.structure, catalogue.name_of(self.model), layers)

    def save(self, path: str | PathLike[str]) -> None:
        saving.save(Path(path), self.fit, self.settings)

    def __repr__(self) -> str:
        chains = len({draw["chain"] for draw in self.draws})
        name = catalogue.name_of(self.model)
        return (
            f"<Posterior of {name}: {len(self.draws):,} draws from {chains} chains; {self.data.describe()}>"
        )


def load(path: str | PathLike[str]) -> Posterior:
    """Open a fit that `Posterior.save` wrote."""
    return Posterior(*saving.load(Path(path)))
