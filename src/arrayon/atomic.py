"""Writes that leave either the old file or the whole new one."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from arrayon.errors import ArrayonError


def check_output(path: Path, others: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is also one of `others`."""
    for other in others:
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise ArrayonError(
                f"Cannot write {path}: that would replace {other}, which this command also uses."
            )
    if path.exists() and not path.is_file():
        raise ArrayonError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not path.resolve().parent.is_dir():
        raise ArrayonError(f"Cannot write {path}: there is no folder {path.parent}.")
    with _scratch_beside(path):
        pass


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which becomes `path` if all goes well."""
    check_output(path)
    with _scratch_beside(path) as folder:
        partial = folder / path.name
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path.resolve())


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix=".arrayon-", dir=path.resolve().parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise ArrayonError(f"Cannot write {path}: {error.strerror or error}.") from error
