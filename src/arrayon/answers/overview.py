"""The one structure that tables, pictures and the report all show. Each part is found once."""

from functools import cached_property

import pandas as pd

from arrayon.answers.clusters import clusters
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.answers.summary import Summary, summarise
from arrayon.models.contract import Structure
from arrayon.models.fit import Fit

USUAL_BLOCKS = 30


class Overview:
    def __init__(self, fit: Fit) -> None:
        self.fit, self._summaries = fit, dict[int, Summary]()

    def summary(self, max_blocks: int = USUAL_BLOCKS) -> Summary:
        if max_blocks not in self._summaries:
            self._summaries[max_blocks] = summarise(self.fit, max_blocks)
        return self._summaries[max_blocks]

    @cached_property
    def clusters(self) -> list[pd.DataFrame]:
        return clusters(self.fit)

    @cached_property
    def by_clusters(self) -> Structure:
        groups = [own["cluster"].to_numpy() for own in self.clusters]
        grid = SortedBoxes.grid(self.fit.data, self.fit.structure.orders, groups)
        return Structure(grid.orders, grid.boxes)
