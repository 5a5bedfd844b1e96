"""Numba's cache of machine code, keyed so that no code outlives a source that went into it.

Numba's own key is the kernel's file. It misses a change in a kernel or constant from another file, and
discards the code after any edit to this one. Here the key is all that the kernel refers to, however deeply.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core import caching, config
from numba.core.dispatcher import Dispatcher

_DIGEST_BYTES = 8


class KernelCache(caching.FunctionCache):
    """Each signature has files of its own, so that processes that compile at once cannot mix theirs up."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel
        self._stem = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__.strip('<>')}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature)
        # Damaged files can raise anything at all. Then the kernel is compiled again.
        with suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name, current = self._select(signature), f"{self._stem}-{fingerprint(self._kernel)}"
        with suppress(OSError):  # a full disk only makes the next run slower
            for path in Path(self.cache_path).glob(f"{self._stem}-*.nb[ic]"):
                if path.name.startswith(name) or not path.name.startswith(current):
                    path.unlink(missing_ok=True)
            super().save_overload(signature, compiled)

    def _select(self, signature: Any) -> str:
        """Numba holds its compiler's lock around each load and save."""
        settings = vars(config)
        target = self._kernel.targetctx.codegen().magic_tuple(), settings["BOUNDSCHECK"], int(settings["OPT"])
        variant = _digest([target, *map(_spell_type, getattr(signature, "args", signature))])
        name = f"{self._stem}-{fingerprint(self._kernel)}-{variant}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, np.__version__)
        return name


@cache
def fingerprint(kernel: Dispatcher) -> str:
    """Of a kernel's code and options, and of the kernels and constants that it uses."""
    function = kernel.py_func
    names = sorted(set(_names(function.__code__)))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [vars(own) for own in used if isinstance(own, ModuleType) and _is_beside(own, function)]
    used += [module[name] for module in modules for name in names if name in module]
    return _digest(_spell([function.__code__, function.__defaults__, kernel.targetoptions, used], kernel))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_beside(module: ModuleType, function: Any) -> bool:
    return module.__name__.partition(".")[0] == function.__module__.partition(".")[0]


def _spell(value: Any, kernel: Dispatcher) -> Any:
    """As something whose `repr` is whole, and the same in every process."""
    match value:
        case Dispatcher():
            return None if value is kernel else fingerprint(value)
        case CodeType():
            return value.co_code, value.co_names, value.co_varnames, _spell(value.co_consts, kernel)
        case np.ndarray() | np.generic():
            return value.dtype, value.shape, value.tobytes()
        case list() | tuple():
            return getattr(value, "_fields", ()), [_spell(item, kernel) for item in value]
        case dict():
            return _spell(sorted(value.items()), kernel)
        case set() | frozenset():
            return sorted(value)
        case _ if callable(value) or isinstance(value, ModuleType):
            return getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", ())
    return value


def _spell_type(numba_type: Any) -> Any:
    """A named tuple's own name leaves out the order of its fields."""
    inner = [_spell_type(own) for own in getattr(numba_type, "types", ())]
    return str(numba_type), list(getattr(numba_type, "fields", ())), inner


def _digest(spelled: Any) -> str:
    return hashlib.blake2b(repr(spelled).encode(), digest_size=_DIGEST_BYTES).hexdigest()
