"""The files inside a zip or gzip file."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, TypeAlias

from backtester.errors import InputError

Stream: TypeAlias = IO[bytes] | BufferedIOBase

PACKED_SUFFIXES = (".gz", ".zip")
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)  # the last for a password or an unknown method


def is_packed(path: PurePath) -> bool:
    return path.suffix.lower() in PACKED_SUFFIXES


def is_hidden(path: PurePath) -> bool:
    """Whether a relative path is of a file that its owner does not see, such as macOS and Excel leave about."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts if part != "..")


@contextmanager
def members(path: Path) -> Iterator[dict[str, Callable[[], Stream]]]:
    """By name, how to open each file in the packed `path`. Damage met within the block is an `InputError`."""
    try:
        if path.suffix.lower() == ".gz":
            yield {path.stem: partial(gzip.GzipFile, path)}
            return
        with zipfile.ZipFile(path) as archive:
            names = (name for name in archive.namelist() if not (name.endswith("/") or is_hidden(PurePath(name))))
            yield {name: partial(archive.open, name) for name in sorted(names)}
    except (OSError, *DAMAGED) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Download it again, or unpack it yourself.") from None


def copy_within(stream: Stream, target: Path, limit: int) -> bool:
    """Write `stream` to `target`, and say whether it ended within `limit` bytes. An archive's own sizes may lie."""
    with target.open("wb") as copy:
        while piece := stream.read(1 << 22):
            if copy.tell() + len(piece) > limit:
                return False
            copy.write(piece)
    return True


@contextmanager
def opened(path: Path) -> Iterator[tuple[str, Stream]]:
    """The name and the bytes of the file, or of the one inside it."""
    if not is_packed(path):
        with path.open("rb") as file:
            yield path.name, file
        return
    with members(path) as inside:
        if len(inside) != 1:
            raise InputError(f"{path} holds {len(inside):,} files, and a table is one. Unpack it, and name the file.")
        ((name, open_member),) = inside.items()
        with open_member() as stream:
            yield name, stream


@contextmanager
def unpacked(path: Path, limit: int) -> Iterator[Path]:
    """`path`, or a temporary copy of what it holds, of at most `limit` bytes. Messages name `path` either way."""
    if not is_packed(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        with opened(path) as (name, stream):
            plain = Path(folder, "table").with_suffix(PurePath(name).suffix.rstrip("."))
            if not copy_within(stream, plain, limit):
                raise InputError(f"{path} unpacks to over the limit of {limit // 10**6:,} MB. Keep fewer rows.")
        try:
            yield plain
        except InputError as error:
            raise InputError(str(error).replace(str(plain), str(path))) from None
