"""A wall clock that stands still while Numba compiles or loads code."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Clock(event.Listener):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._compiling = 0
        self._stopped_at = 0.0
        self._origin = time.perf_counter()

    def now(self) -> float:
        with self._lock:
            return (self._stopped_at if self._compiling else time.perf_counter()) - self._origin

    def on_start(self, _: event.Event) -> None:
        with self._lock:
            if self._compiling == 0:
                self._stopped_at = time.perf_counter()
            self._compiling += 1

    def on_end(self, _: event.Event) -> None:
        with self._lock:
            # Another thread may have begun to compile before this clock existed.
            if self._compiling == 1:
                self._origin += time.perf_counter() - self._stopped_at
            self._compiling = max(0, self._compiling - 1)


@contextmanager
def running_clock() -> Iterator[Clock]:
    with event.install_listener("numba:compiler_lock", Clock()) as clock:
        yield clock
