"""`arrayon.read`: a relational array from a file."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.errors import ArrayonError
from arrayon.families.table import Kind
from arrayon.reading.assembly import assemble
from arrayon.reading.formats import containers, coordinates, edge_lists, networks, pajek
from arrayon.reading.formats.content import STANDARD_INPUT, Content, decode, load_content
from arrayon.reading.formats.delimited import text_grid
from arrayon.reading.formats.workbook import sheet_grid
from arrayon.reading.frames import frame_listing
from arrayon.reading.interpret import with_axis_names
from arrayon.reading.listing import Listing
from arrayon.reading.options import Column, Columns, Decimal, Duplicates, Layout, Options
from arrayon.reading.questions import read_or_ask
from arrayon.reading.side import SideOptions
from arrayon.reading.tables.cells import cells_table, label_columns
from arrayon.reading.tables.grid import Grid
from arrayon.reading.tables.header import with_corner, without_title
from arrayon.reading.tables.table import table_listing, tidy
from arrayon.reading.values import mostly_numbers

Reader = Callable[[bytes, Options], Listing]

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm")
_UNREAD = (".xls", ".xlsb", ".ods", ".jsonl", ".pkl", ".pickle", ".rds", ".rdata", ".tar")
_UCINET = re.compile(rb"\s*dl[\s,]+(?:n[rcm]?|format)\s*[=\s]\s*\w", re.IGNORECASE)
_CONTAINERS: dict[str, Reader] = {
    ".npy": containers.read_npy,
    ".npz": containers.read_npz,
    ".mat": containers.read_mat,
    ".nc": containers.read_netcdf,
    ".nc4": containers.read_netcdf,
}
_WITHOUT_AXIS_NAMES: dict[str, Reader] = {
    ".mtx": coordinates.read_matrix_market,
    ".tns": coordinates.read_tns,
    ".graphml": networks.read_graphml,
    ".gml": networks.read_gml,
    ".gexf": networks.read_gexf,
    ".json": networks.read_node_link,
    ".net": pajek.read_pajek,
    ".paj": pajek.read_pajek,
}


def read(
    path: str | os.PathLike[str],
    *,
    axes: Columns | None = None,
    value: Column | None = None,
    drop: Columns | None = None,
    kind: Kind | None = None,
    levels: str | Sequence[str | float] | None = None,
    unlisted: Unlisted | None = None,
    undirected: bool | None = None,
    same_entities: bool | Columns | None = None,
    self_loops: bool | None = None,
    duplicates: Duplicates | None = None,
    layout: Layout | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    decimal: Decimal | None = None,
    sheet: Column | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    covariates: Any = None,
    attributes: Any = None,
    similarities: Any = None,
    distances: Any = None,
    exposure: Any = None,
    categorical: Columns | None = None,
    time: Column | None = None,
    every: str | float | None = None,
) -> RelationalArray:
    """Read a file, or standard input if `path` is "-". What the file leaves open, an error asks for.

    The suffix gives the format, and any other than the known ones is delimited text.

    Args:
        axes: The columns of labels, by name or by position from 0. For a matrix, names for its axes.
        value: The column or edge attribute of the values, or "none" to read only which cells are listed.
        drop: Columns of a table to leave out. Positions, here and above, count them too.
        kind: "binary", "categorical", "ordinal", "count" or "real".
        levels: The values of an ordinal scale, lowest first. Text needs them.
        unlisted: Whether cells that are not listed are "zero" or "missing".
        undirected: Whether a cell and its mirror are one observation.
        same_entities: The two axes that name the same things; True if only one pair can be meant.
        self_loops: Whether an entity's cell with itself is observed. False drops those that are listed.
        duplicates: What to make of a repeated cell: "sum", "mean", "max", "min", "first" or "last".
        layout: "long" for a row a cell, "matrix" for a row an entity.
        header: Whether the first row names the columns.
        row_labels: Whether the first column of a matrix holds the labels of its rows.
        decimal: Whether the decimal mark is a "point" or a "comma".
        sheet: The sheet of a workbook, by name or position.
        variable: The array of a .mat, .npz or netCDF file, or the network of a Pajek project.
        encoding: That of a text file, if it is not UTF-8.
        covariates: What is known of each cell: columns of this table, or tables or paths of cells.
        attributes: A table or path with a row an entity, or a graph's node attributes by name. Where there
            are several sets of entities, a dict by axis.
        similarities: Between the entities of an axis: square and labelled, or long. By axis, as above.
        distances: The same, where smaller means more alike.
        exposure: For counts: the column, or table of cells, to which the mean is in proportion.
        categorical: Covariates and attributes whose numbers are codes.
        time: The axis or column of time.
        every: Gathers timestamps by "minute", "hour", "day", "week", "month", "quarter", "year" or a number.
    """
    options = Options(
        axes=axes,
        value=value,
        drop=drop,
        kind=kind,
        levels=levels,
        unlisted=unlisted,
        undirected=undirected,
        same_entities=same_entities,
        self_loops=self_loops,
        duplicates=duplicates,
        layout=layout,
        header=header,
        row_labels=row_labels,
        decimal=decimal,
        sheet=sheet,
        variable=variable,
        encoding=encoding,
        time=time,
        every=every,
    )
    side = SideOptions(covariates, attributes, similarities, distances, exposure, categorical)
    with _naming(path) as name:
        finish = assemble(partial(_listing, load_content(name)), options, side)
    return finish()


def read_frame(path: str | os.PathLike[str], options: Options) -> tuple[pd.DataFrame, bool]:
    """A table with a header, and whether its columns have types of their own."""
    with _naming(path) as name:
        if (content := load_content(name)).suffix in _PARQUET:
            return containers.parquet_frame(content.data), True
        grid = with_corner(tidy(without_title(_grid(content, Options(encoding=options.encoding)))))
        grid.check_lengths()
        names, counted = list(grid.text(0)), grid.text(slice(1, None), 0).tolist()
        # The row numbers that pandas and R write before a column of labels.
        numbered = names[0] == "" and counted in (
            [str(n + start) for n in range(len(counted))] for start in (0, 1)
        )
        skipped = int(numbered and not mostly_numbers(grid.text(slice(1, None), 1)))
        return grid.take(slice(1, None), slice(skipped, None)).frame(names[skipped:]), False


def read_cells(
    path: str | os.PathLike[str],
    data: RelationalArray,
    *,
    axes: Columns | None = None,
    header: bool | None = None,
    sheet: Column | None = None,
    encoding: str | None = None,
    value: Column | None = "none",
) -> pd.DataFrame:
    """Cells of `data` from a text file, a workbook or Parquet: a column of text labels for each axis.

    Columns are those in `axes`, or else matched to the axes by name, or else by order; others are ignored.
    Labels that `data` does not know are kept. A last column holds `value`, or if that is None any other.
    """
    options = Options(axes=axes, value=value, header=header, sheet=sheet, encoding=encoding)
    with _naming(path) as name:
        content = load_content(name)
        if content.suffix in _PARQUET:
            return label_columns(containers.parquet_frame(content.data), data, options)
        return read_or_ask(
            lambda own: label_columns(cells_table(_grid(content, own), data, own), data, own),
            options,
            lambda cells: f"{len(cells):,} cells, first {list(cells.head(2).itertuples(False, None))}",
        )


def _listing(content: Content, options: Options) -> Listing:
    if content.suffix in _CONTAINERS:
        return _CONTAINERS[content.suffix](content.data, options)
    if content.suffix in _WITHOUT_AXIS_NAMES:
        return with_axis_names(_WITHOUT_AXIS_NAMES[content.suffix](content.data, options), options)
    if content.data.startswith(b"%%MatrixMarket"):
        return _listing(content._replace(suffix=".mtx"), options)
    if content.suffix in _PARQUET:
        return frame_listing(containers.parquet_frame(content.data), options)
    if edge_lists.KONECT.match(content.data):
        return edge_lists.read_konect(content.data, options)
    if edge_lists.SNAP.match(content.data):
        return edge_lists.read_snap(content.data, options)
    return table_listing(_grid(content, options), options)


def _grid(content: Content, options: Options) -> Grid:
    if content.suffix in (*_UNREAD, *_CONTAINERS, *_WITHOUT_AXIS_NAMES):
        raise ArrayonError(
            f"A {content.suffix} file is not read as a table. Save it as CSV, .xlsx or Parquet."
        )
    if _UCINET.match(content.data):
        raise ArrayonError("UCINET's DL format is not read. Export the network as Pajek or as a table.")
    if content.suffix in _WORKBOOKS:
        return sheet_grid(content.data, options)
    return text_grid(decode(content.data, options))


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[str]:
    """Start each message with the name of the file."""
    if not isinstance(path, str | os.PathLike):
        raise ArrayonError(
            f"Expected a path, not a {type(path).__name__}. For data in memory, use arrayon.array."
        )
    name = os.fspath(path)
    try:
        yield name
    except ArrayonError as error:
        raise ArrayonError(
            f"{'Standard input' if name == STANDARD_INPUT else name}: {error}"
        ) from error.__cause__
