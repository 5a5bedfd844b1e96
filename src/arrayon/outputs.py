"""The one rule for every file that arrayon writes or deletes.

An output replaces only a file of its own kind, never an input, and only with a whole new one.
"""

import os
import secrets
import zipfile
from collections.abc import Buffer, Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arrayon.errors import ArrayonError

FIT_FORMAT = "arrayon-fit"
_PARTIAL = ".arrayon-partial"
_HEAD_BYTES = 4096
"""Enough for a report's title, even if every character of it is escaped."""


class WriteError(ArrayonError):
    """The system refused, as when a disk is full."""


class FileKind(NamedTuple):
    name: str
    recognises: Callable[[Path], bool]
    """By content: a name says nothing of who wrote a file."""


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _is_fit(path: Path) -> bool:
    import h5py

    with h5py.File(path, locking=False) as file:
        return file.attrs.get("format") in (FIT_FORMAT, FIT_FORMAT.encode())


def _is_chain(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "nesting.npy" in archive.namelist()


FIT = FileKind("an arrayon fit", _is_fit)
REPORT = FileKind("an arrayon report", lambda path: b": arrayon report</title>" in _head(path))
PICTURE = FileKind("a PNG picture", lambda path: _head(path).startswith(b"\x89PNG\r\n"))
CHAIN = FileKind("a chain of an arrayon checkpoint", _is_chain)
RUN = FileKind("an arrayon checkpoint's record", lambda path: _head(path).startswith(b'{"data": "'))


def check_output(path: Path, kind: FileKind, others: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that may not be written or that is also one of `others`."""
    for other in others:
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise ArrayonError(
                f"Cannot write {path}: that would replace {other}, which this command also uses."
            )
    with _partial_beside(path, kind) as partial:
        partial.touch()


def write(path: Path, kind: FileKind, content: Buffer) -> None:
    """Content comes whole, since a library that meets a full disk halfway may crash, as HDF5 does."""
    with _partial_beside(path, kind) as partial:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path.resolve())


def delete(paths: Iterable[Path], kind: FileKind) -> None:
    """Those of the files that are of this kind."""
    for path in paths:
        if is_of_kind(path, kind):
            path.unlink()


def delete_partials(folder: Path) -> None:
    """What killed writers left in a folder in which nobody is writing now."""
    for path in folder.glob(f".*{_PARTIAL}"):
        path.unlink()


def is_of_kind(path: Path, kind: FileKind) -> bool:
    try:
        return path.is_file() and kind.recognises(path)
    except OSError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile:
        return False


def make_folder(folder: Path) -> None:
    with failing_as(f"make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def failing_as(deed: str) -> Iterator[None]:
    """One message for whatever the system refuses. A reader that has closed its pipe needs none."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WriteError(f"Cannot {deed}: {error.strerror or error}.") from error


@contextmanager
def _partial_beside(path: Path, kind: FileKind) -> Iterator[Path]:
    with failing_as(f"write {path}"):
        _check_replaceable(path, kind)
        partial = path.resolve().with_name(f".{secrets.token_hex(8)}{_PARTIAL}")
        try:
            yield partial
        finally:
            partial.unlink(missing_ok=True)


def _check_replaceable(path: Path, kind: FileKind) -> None:
    if not path.resolve().parent.is_dir():
        raise ArrayonError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not path.exists():
        return
    if not path.is_file():
        raise ArrayonError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if path.stat().st_size and not is_of_kind(path, kind):
        raise ArrayonError(
            f"Cannot write {path}: it exists and is not {kind.name}. Choose another name, or remove it."
        )
