"""Results go to standard output, as a table, CSV or JSON; notes go to standard error. Labels stay text."""

import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arrayon import outputs

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_TERMINAL_ROWS = 200
_MEMBERS_SHOWN = 4


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(table: pd.DataFrame, as_json: bool = False) -> None:
    if as_json:
        show_json(table.to_dict("records"))
    elif sys.stdout.isatty():
        _show_on_terminal(table)
    else:
        with _printing():
            sys.stdout.flush()
            write_csv(table, sys.stdout.buffer)


def show_json(content: Any) -> None:
    with _printing():
        print(json.dumps(_plain(content), allow_nan=False))


def write_picture(path: Path, figure: Figure) -> None:
    figure.savefig(picture := io.BytesIO(), format="png")
    outputs.write(path, outputs.PICTURE, picture.getbuffer())


@contextmanager
def _printing() -> Iterator[None]:
    try:
        with outputs.failing_as("write the output"):
            yield
            sys.stdout.flush()
    except outputs.WriteError:
        # What is still in the buffer would fail again as Python ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def write_csv(table: pd.DataFrame, target: Any) -> None:
    from arrayon.reading.spreadsheet_text import protect

    safe = table.set_axis(range(table.shape[1]), axis=1)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(lambda cell: protect(_text(cell)))
    safe.to_csv(
        target, header=[protect(str(name)) for name in table.columns], index=False, lineterminator="\n"
    )


def _show_on_terminal(table: pd.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name, column in table.items():
        numeric = column.dtype.kind in "fiu"
        shown.add_column(Text(printable(str(name))), justify="right" if numeric else "left", overflow="fold")
    for row in table.head(_MOST_TERMINAL_ROWS).itertuples(index=False):
        shown.add_row(*(Text(printable(_text(cell))) for cell in row))
    Console().print(shown)
    if len(table) > _MOST_TERMINAL_ROWS:
        note(
            f"The first {_MOST_TERMINAL_ROWS} of {len(table):,} rows. Redirect the output to a file for all."
        )


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:,.0f}" if 1e4 <= abs(cell) < 1e15 else f"{cell:.4g}"
    if _is_list(cell):
        more = f" and {len(cell) - _MEMBERS_SHOWN:,} more" if len(cell) > _MEMBERS_SHOWN else ""
        return ", ".join(map(str, cell[:_MEMBERS_SHOWN])) + more
    return "" if cell is None else str(cell)


def _plain(content: Any) -> Any:
    if isinstance(content, dict):
        return {str(key): _plain(value) for key, value in content.items()}
    if _is_list(content):
        return [_plain(item) for item in content]
    content = content.item() if hasattr(content, "item") else content
    return None if isinstance(content, float) and not math.isfinite(content) else content


def _is_list(content: Any) -> bool:
    return isinstance(content, list | tuple) or getattr(content, "ndim", 0) > 0


def printable(text: str) -> str:
    """Control characters spelled out, so that a label cannot command the terminal."""
    return _CONTROL.sub(lambda found: found.group().encode("unicode_escape").decode(), text)
