"""Graphs, from networkx or from a file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arrayon.arrays import Bools
from arrayon.errors import ArrayonError
from arrayon.reading.labels import encode, text_index
from arrayon.reading.listing import Listing, default_axes
from arrayon.reading.options import Options, picks
from arrayon.reading.values import Values, read_values

Edge = tuple[int, int, dict[str, Any]]
"""The positions of two nodes, and the attributes of the edge between them."""

_VALUE_ATTRIBUTES = ("weight", "Weight", "value")
_RELATION = "relation"


def graph_listing(graph: Any, options: Options) -> Listing:
    """Nodes keep their order, isolated ones too. Their attribute `bipartite` may put them on two sides."""
    position = {node: index for index, node in enumerate(graph)}
    edges = [(position[source], position[target], own) for source, target, own in graph.edges(data=True)]
    marks, names = encode([mark for _, mark in graph.nodes(data="bipartite")])
    sides = names[marks] == max(names) if len(names) == 2 and "" not in names else None
    listing = edges_listing(nodes := text_index(graph), edges, graph.is_directed(), sides, options)
    if options.beside and len(listing.cells) == len(edges):
        attributes = pd.DataFrame([own for *_, own in edges]).rename(columns=str)
        listing = replace(listing, beside=attributes.iloc[:, picks(options.beside, list(attributes))])
    return replace(
        listing, nodes=pd.DataFrame([own for _, own in graph.nodes(data=True)], nodes).rename(columns=str)
    )


def edges_listing(
    nodes: pd.Index, edges: list[Edge], directed: bool, sides: Bools | None, options: Options
) -> Listing:
    """`sides` marks the columns of a two-mode graph. A `relation` on every edge makes a third axis."""
    ends = np.array([edge[:2] for edge in edges], np.int32).reshape(-1, 2)
    values = _edge_values(nodes, edges, options)
    listing = Listing("rows", ("source", "target"), (nodes, nodes), ends, *values, unlisted="zero")
    if edges and all(_RELATION in attributes for *_, attributes in edges):
        codes, names = encode([attributes[_RELATION] for *_, attributes in edges])
        cells = np.column_stack([ends, codes])
        listing = replace(listing, axes=(*listing.axes, _RELATION), labels=(nodes, nodes, names), cells=cells)
    if sides is not None and not options.same_entities and _crosses(sides[ends], directed):
        return _two_mode(listing, sides)
    listing = replace(listing, shared=(0, 1), undirected=not directed)
    return listing if directed else _in_both_orders(listing, options)


def _edge_values(nodes: pd.Index, edges: list[Edge], options: Options) -> Values:
    present = {name for *_, attributes in edges for name in attributes}
    name = next((name for name in _VALUE_ATTRIBUTES if name in present), None)
    if options.value is not None:
        name = None if options.value == "none" else str(options.value)
    if name is None:
        return Values(np.ones(len(edges)))
    if name not in present:
        raise ArrayonError(f"No edge has the attribute {name!r}. They have: {sorted(map(str, present))}.")
    # An edge without a weight has weight 1, as everywhere in networkx.
    column = [attributes.get(name, 1 if name in _VALUE_ATTRIBUTES else None) for *_, attributes in edges]
    return read_values(
        column, lambda edge: f"the {name} of edge {tuple(nodes[list(edges[edge][:2])])}", options
    )


def _crosses(sides: Bools, directed: bool) -> bool:
    """Whether every edge joins the two sides and, if it has a direction, they all have the same."""
    return bool((sides[:, 0] != sides[:, 1]).all() and not (directed and sides.any(axis=0).all()))


def _two_mode(listing: Listing, sides: Bools) -> Listing:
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
    cells, values = np.concatenate([listing.cells, mirrors]), np.append(listing.values, between.values)
    return replace(listing, cells=cells, values=values)
