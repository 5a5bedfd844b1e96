"""A folder from which a run can go on: what the run is, and a file for each chain that has begun."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from arrayon import outputs
from arrayon.errors import ArrayonError
from arrayon.sampling import chain_file
from arrayon.sampling.chain import Chain

_RUN_FILE = "arrayon-run.json"
_LOCK_FILE = "arrayon-run.lock"
_CHAIN_FILES = "chain-*.npz"
_LEAST_SECONDS_BETWEEN = 2.0
_MOST_OVERHEAD = 0.03
"""The share of a chain's time that may go to saving it."""


class Checkpoints:
    """The chains of one run. Get them from `opened`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._is_open, self._writing = folder, True, threading.Lock()
        self._due: dict[Path, float] = {}

    def read(self, key: tuple[int, ...], number: int) -> Chain | None:
        path = self._path(key, number)
        return chain_file.read(path) if path.exists() else None

    def is_due(self, key: tuple[int, ...], chain: Chain) -> bool:
        now = time.monotonic()
        return now > self._due.setdefault(self._path(key, chain.number), now + _LEAST_SECONDS_BETWEEN)

    def write(self, key: tuple[int, ...], chain: Chain) -> None:
        path, began = self._path(key, chain.number), time.monotonic()
        with self._writing:
            if self._is_open:
                chain_file.write(path, chain)
        self._due[path] = began + max(_LEAST_SECONDS_BETWEEN, (time.monotonic() - began) / _MOST_OVERHEAD)

    def close(self) -> None:
        """After Ctrl-C a chain may end its iteration only when another run has the folder."""
        with self._writing:
            self._is_open = False

    def _path(self, key: tuple[int, ...], number: int) -> Path:
        return self.folder / _CHAIN_FILES.replace("*", "-".join(map(str, (*key, number))))


@contextmanager
def opened(folder: Path, run: dict[str, Any]) -> Iterator[Checkpoints]:
    """Begin a checkpoint, or take up one whose `run` (data, model and settings) is the same."""
    with claimed(folder):
        if (earlier := read_run(folder)) is None:
            _begin(folder, run)
        elif differing := [
            name for name, value in json.loads(json.dumps(run)).items() if earlier.get(name) != value
        ]:
            raise ArrayonError(
                f"The checkpoint {folder} is of another fit: it differs in {', '.join(differing)}. "
                "Repeat the original fit to resume it, or remove it to start again."
            )
        checkpoints = Checkpoints(folder)
        try:
            yield checkpoints
        finally:
            checkpoints.close()


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The system ends the claim of a process that is killed."""
    from filelock import FileLock, Timeout

    ours = not folder.exists() or (folder / _RUN_FILE).exists()
    outputs.make_folder(folder)
    lock = FileLock(folder.resolve() / _LOCK_FILE, is_singleton=True, blocking=False)
    with outputs.failing_as(f"write in {folder}"):
        try:
            lock.acquire()
        except Timeout as error:
            raise ArrayonError(
                f"Another fit is running with the checkpoint {folder}. Wait for it, or choose another name."
            ) from error
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                (folder / _LOCK_FILE).unlink()
        lock.release()
        if ours:
            with suppress(OSError):  # it stays unless it is empty
                folder.rmdir()


def read_run(folder: Path) -> dict[str, Any] | None:
    """What the checkpoint in a folder is of, if there is one."""
    if not (folder / _RUN_FILE).is_file():
        return None
    try:
        return dict(json.loads((folder / _RUN_FILE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise ArrayonError(f"The checkpoint {folder} is damaged. Remove it to start again.") from error


def remove(folder: Path) -> None:
    """Delete the files of a checkpoint and of those within it, and their folders if nothing else is there."""
    with claimed(folder), outputs.failing_as(f"clear {folder}"):
        for inner in [path.parent for path in folder.glob(f"*/{_RUN_FILE}")]:
            remove(inner)
        outputs.delete(folder.glob(_CHAIN_FILES), outputs.CHAIN)
        outputs.delete([folder / _RUN_FILE], outputs.RUN)
        outputs.delete_partials(folder)


def _begin(folder: Path, run: dict[str, Any]) -> None:
    chains = list(folder.glob(_CHAIN_FILES))
    for path in chains:
        outputs.check_output(path, outputs.CHAIN)
    outputs.delete(chains, outputs.CHAIN)  # nothing says what run they were of
    outputs.write(folder / _RUN_FILE, outputs.RUN, json.dumps(run).encode())
