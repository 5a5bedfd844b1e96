"""How hot code is compiled: cached on disk, and without the GIL so that chains run on threads."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numba import njit

from arrayon.compile_cache import KernelCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing: its caller hands it every array.

    Without Numba's reference counting, a call that passes arrays costs no more than a call in C.
    """
    return _compile(function)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` whose sums may be reordered to use vector registers."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    options |= {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = njit(**options)(function)
    # Numba tries the install folder, then the user's cache. If both are read-only, each run compiles.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def struct(**fields: Any) -> np.dtype[np.void]:
    """A record type. A field is a dtype or `(dtype, shape)`; kernels pass a record as one pointer."""
    if hidden := fields.keys() & dir(np.record):
        raise TypeError(f"In Python, a record's own attributes would hide the fields {hidden}.")
    return np.dtype(list(fields.items()), align=True)


def new(record_type: np.dtype[np.void], count: int | None = None) -> Any:
    """A zeroed record, or an array of them. Untouched pages take no memory, so fields can be roomy.

    From Python, hand a kernel a large record as an array of one: a bare one costs time for its size.
    """
    records = np.zeros(count or 1, record_type).view(np.recarray)
    return records[0] if count is None else records
