"""One BLAS thread: BLAS adds in an order that depends on its threads, and they would compete with ours."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import OpenBLASController, threadpool_limits


class _Limit:
    """The limit is the whole process's, so it is lifted only when its last holder leaves."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limits = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            _take_control()
            # Again for each holder, since a library with a BLAS of its own may have been loaded meanwhile.
            self._limits.enter_context(threadpool_limits(1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    _take_control()
                    self._limits.close()


def _take_control() -> None:
    """Otherwise only the thread that set the last limit is obeyed, and on a worker that may be any."""
    OpenBLASController.clear_controlling_thread(force=True)


one_blas_thread = _Limit()
