"""GraphML and GML, through networkx."""

import io
import re
from typing import Any

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode, parsing
from arrayon.reading.graphs import graph_listing
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options

_NAME_ATTRIBUTES = ("name", "label")
_GML_GRAPH = re.compile(r'"[^"]*"|#.*|(?P<opening>\bgraph\s*\[)')


def read_graphml(data: bytes, options: Options) -> Listing:
    import networkx

    with parsing("GraphML"):
        graphs = list(networkx.GraphMLReader(force_multigraph=True)(path=io.BytesIO(data)))
        graphs = graphs or [networkx.read_graphml(io.BytesIO(data), force_multigraph=True)]  # no namespace
    if len(graphs) > 1:
        raise ArrayonError(f"The file holds {len(graphs)} graphs. Save the one to read in a file of its own.")
    for *_, attributes in graphs[0].edges(data=True):
        attributes.update(graphs[0].graph["edge_default"] | attributes)
    return graph_listing(_by_name(graphs[0]), options)


def read_gml(data: bytes, options: Options) -> Listing:
    import networkx

    # Declared a multigraph, so that an edge that is listed twice reaches the rule for duplicates.
    text = _GML_GRAPH.sub(
        lambda found: found[0] + " multigraph 1 " * bool(found["opening"]), decode(data, options)
    )
    with parsing("GML"):
        graph = networkx.parse_gml(text, label=None)
    return graph_listing(_by_name(graph), options)


def _by_name(graph: Any) -> Any:
    """Nodes go by their name or label if each has its own, and otherwise by their id."""
    import networkx

    for attribute in _NAME_ATTRIBUTES:
        names = {node: str(name) for node, name in graph.nodes(data=attribute) if name not in (None, "")}
        if len(set(names.values())) == len(graph):
            return networkx.relabel_nodes(graph, names)
    return graph
