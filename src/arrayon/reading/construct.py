"""`arrayon.array`: a relational array from an object in memory."""

import os
import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.arrow import as_pandas
from arrayon.reading.assembly import assemble
from arrayon.reading.frames import data_array_listing, frame_listing
from arrayon.reading.graphs import graph_listing
from arrayon.reading.interpret import with_axis_names
from arrayon.reading.listing import Listing, dense_listing, sparse_listing
from arrayon.reading.options import Options
from arrayon.reading.side import SideOptions, attach
from arrayon.reading.times import with_time


def array(source: Any, **options: Any) -> RelationalArray:
    """Make a relational array from data in memory.

    `source` is a NumPy array or nested lists (NaN, None or masked is unobserved), a long or wide frame of
    pandas, polars or Arrow, a Series with a MultiIndex, an `xarray.DataArray`, a `scipy.sparse` matrix or a
    networkx graph. The options are those of `arrayon.read`.
    """
    side, settings = SideOptions.taken_from(options), Options.of(options)
    if not isinstance(source, RelationalArray):
        return assemble(partial(source_listing, as_pandas(source)), settings, side)()
    if given := [
        name for name, value in options.items() if value is not None and (name != "time" or source.side)
    ]:
        raise ArrayonError(f"This array has been read already, so it takes no options ({', '.join(given)}).")
    return attach(source if settings.time is None else with_time(source, settings.time), None, side, settings)


def source_listing(source: Any, options: Options) -> Listing:
    if isinstance(source, pd.Series) and source.index.nlevels > 1:
        source = source.to_frame("value")
    if isinstance(source, pd.DataFrame):
        return frame_listing(source, options)
    if options.layout == "long" and isinstance(source, np.ndarray | list | tuple):
        return frame_listing(pd.DataFrame(source), options)
    return with_axis_names(_listing_without_columns(source, options), options)


def _listing_without_columns(source: Any, options: Options) -> Listing:
    if _is_instance(source, "networkx", "Graph"):
        return graph_listing(source, options)
    if _is_instance(source, "xarray", "DataArray"):
        return data_array_listing(source, options)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        entries = source.tocoo()
        return sparse_listing(entries.shape, entries.coords, entries.data, options)
    return dense_listing(_as_grid(source), options)


def _is_instance(source: Any, module: str, name: str) -> bool:
    """Whoever has such an object has imported its library, so nobody else need wait for that."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _as_grid(source: Any) -> np.ndarray:
    if isinstance(source, str | os.PathLike):
        raise ArrayonError(f"{os.fspath(source)!r} is not data. To read a file, use arrayon.read.")
    if not (isinstance(source, list | tuple) or hasattr(source, "__array__")):
        raise ArrayonError(
            f"Cannot make an array from a {type(source).__name__}. Give a NumPy array, a DataFrame, "
            "a DataArray, a sparse matrix or a networkx graph."
        )
    try:
        return np.ma.asanyarray(source)
    except ValueError as error:
        raise ArrayonError("The nested lists have different lengths, so they are not an array.") from error
