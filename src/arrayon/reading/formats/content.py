"""The bytes of a file or of standard input, unpacked within limits."""

import io
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zstd
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from arrayon.errors import ArrayonError
from arrayon.reading.options import Options, spelled

STANDARD_INPUT = "-"
MAX_BYTES = 4 * 2**30
ALWAYS_UNPACKED_BYTES = 256 * 2**20
MAX_EXPANSION = 200
_BLOCK_BYTES = 2**22
_UNPACKERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


class Content(NamedTuple):
    data: bytes
    suffix: str
    """In lower case, and that of the inner file if there was compression."""


def load_content(path: str) -> Content:
    name = PurePath(path.lower())
    try:
        with _open(path) as stream:
            data = _read_at_most(stream, MAX_BYTES, "The file is larger than")
    except OSError as error:
        raise ArrayonError(f"Cannot open the file: {error.strerror or error}.") from error
    if name.suffix == ".zip":
        return _only_member(data)
    if name.suffix not in _UNPACKERS:
        return Content(data, name.suffix)
    with parsing(name.suffix), _UNPACKERS[name.suffix](io.BytesIO(data)) as stream:
        data = _read_at_most(stream, _unpacking_limit(data), "The file expands to more than")
    return Content(data, PurePath(name.stem).suffix)


def decode(data: bytes, options: Options) -> str:
    """Text whose line ends are all "\\n"."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), options.encoding or "utf-8").read().removeprefix("\ufeff")
    except LookupError as error:
        raise ArrayonError(f"Unknown encoding {options.encoding!r}.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ArrayonError(
            f"Line {line} is not {options.encoding or 'UTF-8'} text. If this is a text file, give its "
            f"encoding, such as {spelled(encoding='cp1252')}, utf-16, cp932 or cp949."
        ) from error


def open_archive(data: bytes) -> zipfile.ZipFile:
    """A zip archive that is known to stay within the limit when it is unpacked."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_expansion(sum(member.file_size for member in archive.infolist()), data)
    return archive


def check_expansion(unpacked_bytes: int, data: bytes) -> None:
    if unpacked_bytes > _unpacking_limit(data):
        raise ArrayonError(f"The file expands to more than the limit of {_unpacking_limit(data):,} bytes.")


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    """Around a library's parser, which may raise anything at all when a file is damaged."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ArrayonError:
        raise
    except Exception as error:
        cause = ascii(str(error)[:200] or type(error).__name__)[1:-1]
        raise ArrayonError(f"This is not a readable {format_name} file ({cause}).") from error


def _open(path: str) -> AbstractContextManager[IO[bytes]]:
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    file = Path(path).expanduser()
    if file.stat().st_size > MAX_BYTES:
        raise ArrayonError(f"The file is larger than the limit of {MAX_BYTES:,} bytes.")
    return file.open("rb")


def _unpacking_limit(data: bytes) -> int:
    return min(MAX_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * len(data)))


def _read_at_most(stream: IO[bytes], limit: int, fault: str) -> bytes:
    buffer = io.BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        if buffer.tell() + len(block) > limit:
            raise ArrayonError(f"{fault} the limit of {limit:,} bytes.")
        buffer.write(block)
    return buffer.getvalue()


def _only_member(data: bytes) -> Content:
    with parsing("zip"), open_archive(data) as archive:
        names = [
            name for name in archive.namelist() if not (name.endswith("/") or name.startswith("__MACOSX/"))
        ]
        if len(names) != 1:
            raise ArrayonError(f"The archive holds {len(names)} files. Unpack it and give the one to read.")
        return Content(archive.read(names[0]), PurePath(names[0].lower()).suffix)
