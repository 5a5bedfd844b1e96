"""Edge lists whose opening comment says what they are: those of KONECT and SNAP."""

import re
from dataclasses import replace

import numpy as np

from arrayon.errors import ArrayonError
from arrayon.reading.formats.content import decode
from arrayon.reading.formats.delimited import text_grid
from arrayon.reading.listing import Listing, check_shape, counted
from arrayon.reading.options import Options
from arrayon.reading.tables.table import table_listing

# The kind of network and of its weights; then perhaps the numbers of edges, of sources and of targets.
KONECT = re.compile(
    rb"% *(?P<form>sym|asym|bip)[ \t]+(?P<weights>\w+)\s*"
    rb"(?:% *\d+[ \t]+(?P<rows>\d{1,30})[ \t]+(?P<columns>\d{1,30})\s)?"
)
SNAP = re.compile(rb"# *(?P<un>un)?directed (?:node )?graph\b", re.IGNORECASE)
_RATINGS = (b"weighted", b"multiweighted")


def read_konect(data: bytes, options: Options) -> Listing:
    """The columns are the two ends, a weight and a time."""
    header = KONECT.match(data)
    assert header is not None
    grid = text_grid(decode(data, options), " ")
    if options.axes is None and options.drop is None:
        weighted = grid.width > 2 and header["weights"] != b"unweighted"
        options = options.or_else(axes="0,1", value=2 if weighted else "none")
    listing = table_listing(grid, options.or_else(header=False, layout="long", decimal="point"))
    one_set = header["form"] != b"bip"
    stated = {
        "same_entities": one_set and (0, 1),
        "duplicates": "sum" if header["weights"] == b"positive" else None,  # KONECT's word for multiple edges
    }
    if header["rows"] and options.axes == "0,1":
        listing = _with_every_node(listing, (int(header["rows"]), int(header["columns"])), one_set)
    unlisted = listing.unlisted or ("missing" if header["weights"] in _RATINGS else "zero")
    return replace(listing, stated=stated, undirected=header["form"] == b"sym", unlisted=unlisted)


def read_snap(data: bytes, options: Options) -> Listing:
    """SNAP also calls a graph directed if it stores each edge both ways, so symmetry still counts."""
    header = SNAP.match(data)
    assert header is not None
    listing = table_listing(text_grid(decode(data, options)), options)
    stated = {"same_entities": (0, 1)} if len(listing.axes) == 2 else {}
    return replace(listing, stated=stated, undirected=bool(header["un"]))


def _with_every_node(listing: Listing, shape: tuple[int, int], one_set: bool) -> Listing:
    """Nodes count from 1, and one without an edge is in no row."""
    shape = (max(shape), max(shape)) if one_set else shape
    check_shape(shape)
    labels, ends = counted(shape, 1), []
    for every, own, codes in zip(labels, listing.labels, listing.cells.T, strict=True):
        positions = every.get_indexer(own)
        if (positions < 0).any():
            stray = own[np.argmin(positions)]
            raise ArrayonError(f"The header gives nodes from 1 to {len(every):,}, but an edge has {stray!r}.")
        ends.append(positions[codes])
    cells = np.stack(ends, axis=1, dtype=np.int32)
    return replace(listing, labels=labels, cells=cells, shared=(0, 1) if one_set else None)
