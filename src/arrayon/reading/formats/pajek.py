"""Pajek networks. networkx reads only a file's first section of links, and drops the rest in silence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode
from arrayon.reading.graphs import Edge, edges_listing
from arrayon.reading.labels import text_index
from arrayon.reading.listing import Listing, check_shape
from arrayon.reading.options import Options, mention, numbered_names, pick
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.values import typed_number

# networkx escapes quotes and backslashes. Pajek does not, so a label may also end in a backslash.
_TOKEN = re.compile(r'"((?:\\.|[^"\\])*+)"(?!\S)|"([^"]*)"|(\S+)')
_ESCAPE = re.compile(r'\\(["\\])')
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


class _Line(NamedTuple):
    number: int
    tokens: list[str]
    relation: str | None = None
    """The number in `2: 1 3`, which is not among the tokens."""

    @classmethod
    def of(cls, number: int, text: str) -> Self:
        if '"' not in text and ":" not in text:
            return cls(number, text.split())
        tokens = [
            _ESCAPE.sub(r"\1", escaped) if escaped else quoted or bare
            for escaped, quoted, bare in _TOKEN.findall(text)
        ]
        if tokens and tokens[0].endswith(":") and tokens[0][:-1].isdecimal():
            return cls(number, tokens[1:], tokens[0][:-1])
        return cls(number, tokens)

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
    def relation(self) -> tuple[str, str]:
        """The number and the name in `*Arcs :2 "trade"`, each perhaps empty."""
        marked = re.fullmatch(r": ?(\d+) ?(.*)", " ".join(self.head.tokens[1:]))
        return (marked[1], marked[2]) if marked else ("", "")


class _Link(NamedTuple):
    source: int
    target: int
    weight: str
    relation: str | None = None


def read_pajek(data: bytes, options: Options) -> Listing:
    vertices, *links = _choose_network(_sections(decode(data, options)), options)
    size = vertices.head.whole(1, float("inf"))
    check_shape((size, size))
    first_mode = vertices.head.whole(2, size, least=0) if len(vertices.head.tokens) > 2 else 0
    names = [str(number) for number in range(1, size + 1)]
    for line in vertices.lines:
        names[line.whole(0, size) - 1] = line.tokens[:2][-1]
    directed = not all(section.keyword.startswith("*edges") for section in links)
    edges = list(_edges(links, size, first_mode, directed))
    sides = np.arange(size) >= first_mode if 0 < first_mode < size else None
    return edges_listing(text_index(names), edges, directed and sides is None, sides, options)


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = _Line.of(number, raw)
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
        choices = ({"variable": mention(names, position)} for position in range(len(names)))
        raise OpenQuestionError(f"Which network is the data: {numbered_names(names)}?", *choices)
    return linked[pick(options.variable or 0, names, "network")][1]


def _edges(links: list[_Section], size: int, first_mode: int, directed: bool) -> Iterator[Edge]:
    names = {number: name for number, name in (section.relation for section in links) if name}
    layered = any(own.relation[0] or any(line.relation for line in own.lines) for own in links)
    for section in links:
        both_ways = directed and not first_mode and section.keyword.startswith("*edges")
        is_matrix, (number, name) = section.keyword == "*matrix", section.relation
        for link in _matrix_links(section, size, first_mode) if is_matrix else _links(section, size):
            attributes = {"weight": typed_number(link.weight)}
            if layered:
                own = link.relation or number or "0"
                attributes["relation"] = name if name and own == number else names.get(own, own)
            yield link.source, link.target, attributes
            if both_ways and link.source != link.target:
                yield link.target, link.source, attributes


def _links(section: _Section, size: int) -> Iterator[_Link]:
    listed = section.keyword.endswith("list")
    for line in section.lines:
        source = line.whole(0, size) - 1
        # Drawing parameters, which start with a letter, may follow the ends directly.
        weighted = not listed and len(line.tokens) > 2 and not line.tokens[2][:1].isalpha()
        for column in range(1, len(line.tokens) if listed else 2):
            weight = line.tokens[2] if weighted else "1"
            yield _Link(source, line.whole(column, size) - 1, weight, line.relation)


def _matrix_links(section: _Section, size: int, first_mode: int) -> Iterator[_Link]:
    height, width = first_mode or size, size - first_mode
    tokens = [token for line in section.lines for token in line.tokens]
    if len(tokens) != height * width:
        raise ArrayonError(
            f"The matrix in row {section.head.number} has {len(tokens):,} entries, not {height} x {width}."
        )
    for entry, token in enumerate(tokens):
        if not re.fullmatch(r"0+\.?0*", token):
            yield _Link(entry // width, first_mode + entry % width, token)
