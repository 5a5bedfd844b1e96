"""Frames of polars, Arrow and other libraries that export an Arrow stream."""

from typing import Any

import pandas as pd


def as_pandas(source: Any) -> Any:
    """Such a frame as a pandas one, and anything else as it is."""
    # A single column exports a stream too, but has no schema.
    is_frame = hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema")
    if not is_frame or isinstance(source, pd.DataFrame | pd.Series):
        return source
    import pyarrow

    return pyarrow.table(source).to_pandas(use_threads=False)
