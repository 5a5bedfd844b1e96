"""GraphML, GML, GEXF and node-link JSON, through networkx."""

import io
import json
import re
from itertools import count
from typing import Any

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode, parsing
from arrayon.reading.graphs import graph_listing
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options

_NAME_ATTRIBUTES = ("name", "label")
_GRAPHML_ROOT = b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
_GEXF_NAMESPACE = re.compile(rb"""xmlns=["']http://(www\.)?gexf\.net/[\w.]+["']""")
_GML_TOKEN = re.compile(r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?P<mantissa>(?<![\w.])\d++(?=[eE][-+]?\d))')


def read_graphml(data: bytes, options: Options) -> Listing:
    from networkx import GraphMLReader

    reader = _keeping_every_edge(GraphMLReader)(force_multigraph=True)
    with parsing("GraphML"):
        graphs = list(reader(path=io.BytesIO(data.replace(b"<graphml>", _GRAPHML_ROOT, 1))))
        keys, defaults = reader.find_graphml_keys(reader.xml)
    if len(graphs) != 1:
        raise ArrayonError(f"The file holds {len(graphs)} graphs. Save the one to read in a file of its own.")
    for key, default in defaults.items():
        # networkx passes over a key that is for all elements, as one without `for` is too.
        if keys[key]["for"] in ("all", None):
            for element in ("node", "edge"):
                graphs[0].graph[f"{element}_default"].setdefault(keys[key]["name"], default)
    return graph_listing(_by_name(_with_defaults(graphs[0])), options)


def read_gexf(data: bytes, options: Options) -> Listing:
    from networkx.readwrite.gexf import GEXFReader

    # Gephi has spelled the namespace in several ways, of which networkx knows three.
    data = _GEXF_NAMESPACE.sub(b'xmlns="http://gexf.net/1.3"', data, count=1)
    with parsing("GEXF"):
        graph = _keeping_every_edge(GEXFReader)()(io.BytesIO(data))
    return graph_listing(_by_name(_with_defaults(graph)), options)


def read_gml(data: bytes, options: Options) -> Listing:
    import networkx

    def amended(token: re.Match[str]) -> str:
        # In a multigraph a repeated edge reaches the rule for duplicates; without a point, 1e-05 would be 1.
        return token[0] + (" multigraph 1 " if token["graph"] else ".0" if token["mantissa"] else "")

    text = _GML_TOKEN.sub(amended, decode(data, options))
    with parsing("GML"):
        graph = networkx.parse_gml(text, label=None)
    return graph_listing(_by_name(graph), options)


def read_node_link(data: bytes, options: Options) -> Listing:
    import networkx

    with parsing("node-link JSON"):
        document = json.loads(decode(data, options))
        edges = "links" if "links" in document else "edges"
        if not (isinstance(document, dict) and {"nodes", edges} <= document.keys()):
            raise ArrayonError('JSON is read only as a graph, with "nodes" and "links" or "edges".')
        # With keys of their own, no edge replaces another.
        keyed = [edge | {"key": key} for key, edge in enumerate(document[edges])]
        document |= {"multigraph": True, "edges": keyed}
        graph = networkx.node_link_graph(document, directed=options.undirected is False)
    if len(graph) != len(document["nodes"]):
        raise ArrayonError('Each node needs an "id" of its own, and each link must join two of these.')
    return graph_listing(_by_name(graph), options)


def _keeping_every_edge(reader: Any) -> Any:
    """networkx lets an edge replace an earlier one of the same id or key, so each gets its own."""
    ids = count()

    class Reader(reader):
        def add_edge(self, graph: Any, element: Any, attributes: Any) -> None:
            element.set("id", str(next(ids)))
            super().add_edge(graph, element, attributes)

    return Reader


def _with_defaults(graph: Any) -> Any:
    for element, view in (("node", graph.nodes), ("edge", graph.edges)):
        if defaults := graph.graph.get(f"{element}_default"):
            for *_, attributes in view(data=True):
                attributes.update(defaults | attributes)
    return graph


def _by_name(graph: Any) -> Any:
    """Nodes go by their name or label if each has its own, and otherwise by their id."""
    import networkx

    for attribute in _NAME_ATTRIBUTES:
        names = {node: str(name) for node, name in graph.nodes(data=attribute) if name not in (None, "")}
        if len(set(names.values())) == len(graph):
            return networkx.relabel_nodes(graph, names)
    return graph
