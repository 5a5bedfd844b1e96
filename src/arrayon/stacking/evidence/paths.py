"""Degrees, shared neighbours and paths of three steps."""

import numpy as np

from arrayon.arrays import Ints
from arrayon.data import network
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, has_pattern


class Paths(Source):
    title, marker = "short paths", "degree sum"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.network = data, Network(data)

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return Network.exists(data) and has_pattern(data)

    def features(self, query: Query) -> Features:
        paths, seen = self.network.paths(query.cells), query.seen[:, self.network.axes]
        paths[:, [network.FIRST_DEGREE, network.SECOND_DEGREE]] /= seen
        paths[:, [network.SHARED_NEIGHBOURS, network.RESOURCES, network.THREE_STEPS]] /= seen.prod(axis=1)[
            :, None
        ]
        first, second = np.log1p(paths[:, network.FIRST_DEGREE]), np.log1p(paths[:, network.SECOND_DEGREE])
        yield "degree sum", first + second
        yield "degree gap", np.abs(first - second)
        yield "no other link", (np.minimum(first, second) == 0) * 1.0
        yield "shared neighbours", np.log1p(paths[:, network.SHARED_NEIGHBOURS])
        yield "any shared neighbour", (paths[:, network.SHARED_NEIGHBOURS] > 0) * 1.0
        yield "resource allocation", np.log1p(10 * paths[:, network.RESOURCES])
        yield "paths of three", np.log1p(10 * paths[:, network.THREE_STEPS])

    def reason(self, cell: Ints) -> str:
        return path_between(self.data, self.network, cell)


def path_between(data: RelationalArray, graph: Network, cell: Ints) -> str:
    first, second = (int(own[0]) for own in graph.ends(cell[None]))
    names = (
        data.labels[graph.axes[node >= graph.shift]][node - graph.shift * (node >= graph.shift)]
        for node in graph.shortest_path(first, second)
    )
    path = " - ".join(names)
    return path and f"the path {path}"
