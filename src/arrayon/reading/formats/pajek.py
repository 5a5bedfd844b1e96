"""Pajek networks. networkx reads only a file's first section of links, and drops the rest in silence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode
from arrayon.reading.graphs import Edge, edges_listing
from arrayon.reading.labels import text_index
from arrayon.reading.listing import Listing, check_shape
from arrayon.reading.options import Options, numbered_names, pick, spelled

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


class _Line(NamedTuple):
    number: int
    tokens: list[str]

    def whole(self, position: int, most: float, least: int = 1) -> int:
        token = self.tokens[position] if position < len(self.tokens) else ""
        if not (token.isdecimal() and len(token) < 30 and least <= int(token) <= most):
            raise ArrayonError(
                f"Cannot read {token[:60]!r} in row {self.number}, column {position + 1} "
                f"as a whole number from {least} to {most:,}."
            )
        return int(token)


@dataclass
class _Section:
    head: _Line
    lines: list[_Line] = field(default_factory=list)

    @property
    def keyword(self) -> str:
        return self.head.tokens[0].lower()

    @property
    def relation(self) -> str | None:
        """The name, or else the number, in `*Arcs :2 "trade"`."""
        marked = re.fullmatch(r": ?(\d+) ?(.*)", " ".join(self.head.tokens[1:]))
        return marked and (marked[2] or marked[1])


def read_pajek(data: bytes, options: Options) -> Listing:
    vertices, *links = _choose_network(_sections(decode(data, options)), options)
    size = vertices.head.whole(1, float("inf"))
    check_shape((size, size))
    first_mode = vertices.head.whole(2, size, least=0) if len(vertices.head.tokens) > 2 else 0
    names = [str(number) for number in range(1, size + 1)]
    for line in vertices.lines:
        names[line.whole(0, size) - 1] = line.tokens[:2][-1]
    directed = not all(section.keyword.startswith("*edges") for section in links)
    edges = [edge for section in links for edge in _edges(section, size, first_mode, directed, links)]
    sides = np.arange(size) >= first_mode if 0 < first_mode < size else None
    return edges_listing(text_index(names), edges, directed and sides is None, sides, options)


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = _Line(number, [quoted or bare for quoted, bare in _TOKEN.findall(raw)])
        if raw.lstrip().startswith("*"):
            sections.append(_Section(line))
        elif sections and line.tokens and not raw.lstrip().startswith("%"):
            sections[-1].lines.append(line)
    return sections


def _choose_network(sections: list[_Section], options: Options) -> list[_Section]:
    """Its vertices and its links. A project's partitions and vectors have vertices but no links."""
    networks: list[tuple[str, list[_Section]]] = []
    for before, section in zip([None, *sections], sections, strict=False):
        if section.keyword == "*vertices":
            networks.append((" ".join(before.head.tokens[1:]) if before else "", [section]))
        elif section.keyword in _LINKS and networks:
            networks[-1][1].append(section)
    linked = [network for network in networks if len(network[1]) > 1]
    names = [name for name, _ in linked]
    if not linked:
        raise ArrayonError("This is not a Pajek network: it needs *Vertices, then *Arcs, *Edges or *Matrix.")
    if len(linked) > 1 and options.variable is None:
        raise ArrayonError(
            f"Which network: {numbered_names(names)}? Give one, such as {spelled('variable', '0')}."
        )
    return linked[pick(options.variable or 0, names, "network")][1]


def _edges(
    section: _Section, size: int, first_mode: int, directed: bool, links: list[_Section]
) -> Iterator[Edge]:
    layered = any(other.relation for other in links)
    relation = {"relation": section.relation or "0"} if layered else {}
    both_ways = directed and not first_mode and section.keyword.startswith("*edges")
    found = (
        _matrix_links(section, size, first_mode) if section.keyword == "*matrix" else _links(section, size)
    )
    for source, target, weight in found:
        yield source, target, {"weight": weight, **relation}
        if both_ways and source != target:
            yield target, source, {"weight": weight, **relation}


def _links(section: _Section, size: int) -> Iterator[tuple[int, int, str]]:
    for line in section.lines:
        source = line.whole(0, size) - 1
        if section.keyword.endswith("list"):
            yield from ((source, line.whole(column, size) - 1, "1") for column in range(1, len(line.tokens)))
        else:
            # Drawing parameters, which start with a letter, may follow the ends directly.
            weighted = len(line.tokens) > 2 and not line.tokens[2][:1].isalpha()
            yield source, line.whole(1, size) - 1, line.tokens[2] if weighted else "1"


def _matrix_links(section: _Section, size: int, first_mode: int) -> Iterator[tuple[int, int, str]]:
    height, width = first_mode or size, size - first_mode
    tokens = [token for line in section.lines for token in line.tokens]
    if len(tokens) != height * width:
        raise ArrayonError(
            f"The matrix in row {section.head.number} has {len(tokens):,} entries, not {height} x {width}."
        )
    for entry, token in enumerate(tokens):
        if not re.fullmatch(r"0+\.?0*", token):
            yield entry // width, first_mode + entry % width, token
