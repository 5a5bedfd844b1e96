"""networkx graphs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arrayon.data.labels import text_index
from arrayon.data.listing import Listing, default_axes
from arrayon.data.options import Options
from arrayon.data.values import Values, read_values
from arrayon.errors import ArrayonError

_VALUE_ATTRIBUTES = ("weight", "value")
_RELATION_ATTRIBUTE = "relation"


def graph_listing(graph: Any, options: Options) -> Listing:
    """Nodes keep their order, isolated ones too. Edges that all have a `relation` make a third axis."""
    position = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([(position[source], position[target]) for source, target, _ in edges], np.int32)
    labels, values = text_index(graph), _edge_values(edges, options)
    listing = Listing(
        "rows", ("source", "target"), (labels, labels), ends.reshape(-1, 2), *values, unlisted="zero"
    )
    if edges and all(_RELATION_ATTRIBUTE in attributes for *_, attributes in edges):
        listing = _with_relations(listing, [attributes[_RELATION_ATTRIBUTE] for *_, attributes in edges])
    sides = _sides(graph, listing)
    if sides is not None and not (options.same_entities or options.undirected):
        return _two_mode(listing, sides)
    listing = replace(listing, shared=(0, 1), undirected=not graph.is_directed())
    return listing if graph.is_directed() else _in_both_orders(listing, options)


def _edge_values(edges: list[tuple[Any, Any, dict[str, Any]]], options: Options) -> Values:
    present = {name for *_, attributes in edges for name in attributes}
    name = next((name for name in _VALUE_ATTRIBUTES if name in present), None)
    if options.value is not None:
        name = None if options.value is False or options.value == "none" else str(options.value)
    if name is None:
        return Values(np.ones(len(edges)))
    if name not in present:
        raise ArrayonError(
            f"No edge has the attribute {name!r}. The edges have: {sorted(map(str, present))}."
        )
    # An edge without a weight has weight 1, as everywhere in networkx.
    column = [attributes.get(name, 1 if name == "weight" else None) for *_, attributes in edges]
    return read_values(column, lambda edge: f"{name!r} of edge {edges[edge][:2]}", options)


def _with_relations(listing: Listing, relations: list[object]) -> Listing:
    codes, names = text_index(relations).factorize()
    return replace(
        listing,
        axes=(*listing.axes, _RELATION_ATTRIBUTE),
        labels=(*listing.labels, pd.Index(names, dtype=object)),
        cells=np.column_stack([listing.cells, codes.astype(np.int32)]),
    )


def _sides(graph: Any, listing: Listing) -> np.ndarray | None:
    """Which nodes are columns, if `bipartite` puts them on two sides and every edge crosses one way."""
    marks = [mark for _, mark in graph.nodes(data="bipartite")]
    if None in marks or len(set(marks)) != 2:
        return None
    sides = np.unique(list(map(str, marks)), return_inverse=True)[1] == 1
    start, end = sides[listing.cells[:, 0]], sides[listing.cells[:, 1]]
    return sides if (start != end).all() and not (graph.is_directed() and start.any() and end.any()) else None


def _two_mode(listing: Listing, sides: np.ndarray) -> Listing:
    rank = np.where(sides, np.cumsum(sides), np.cumsum(~sides)) - 1
    cells = listing.cells.copy()
    cells[:, :2] = rank[np.where(sides[cells[:, :1]], cells[:, 1::-1], cells[:, :2])]
    labels = (listing.labels[0][~sides], listing.labels[0][sides], *listing.labels[2:])
    return replace(listing, axes=(*default_axes(2), *listing.axes[2:]), labels=labels, cells=cells)


def _in_both_orders(listing: Listing, options: Options) -> Listing:
    """An undirected edge needs its mirror listed only if the two are to be separate cells."""
    if options.undirected in (None, True) and options.same_entities is not False:
        return listing
    between = listing.keep(listing.cells[:, 0] != listing.cells[:, 1])
    mirrors = np.column_stack([between.cells[:, 1::-1], between.cells[:, 2:]])
    return replace(
        listing,
        cells=np.concatenate([listing.cells, mirrors]),
        values=np.append(listing.values, between.values),
    )
