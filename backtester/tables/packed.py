"""A zipped or gzipped file, as the one file that it holds."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from backtester.errors import InputError

PACKED_SUFFIXES = (".gz", ".zip")


@contextmanager
def opened(path: Path) -> Iterator[tuple[str, IO[bytes] | BufferedIOBase]]:
    """The name and the bytes of the file, or of the one inside it."""
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(name := _only_file(archive, path)) as member:
                yield name, member
        elif path.suffix.lower() == ".gz":
            with gzip.open(path) as stream:
                yield path.stem, stream
        else:
            with path.open("rb") as file:
                yield path.name, file
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Download it again, or unpack it yourself.") from None


@contextmanager
def unpacked(path: Path, limit: int) -> Iterator[Path]:
    """`path`, or a temporary copy of what it holds, of at most `limit` bytes. Messages name `path` either way."""
    if path.suffix.lower() not in PACKED_SUFFIXES:
        yield path
        return
    with TemporaryDirectory() as folder:
        with opened(path) as (name, stream):
            plain = Path(folder, "table").with_suffix(PurePosixPath(name).suffix.rstrip("."))
            with plain.open("wb") as copy:
                while piece := stream.read(1 << 22):
                    if copy.tell() + len(piece) > limit:
                        raise InputError(f"{path} unpacks to over the limit of {limit // 10**6:,} MB. Keep fewer rows.")
                    copy.write(piece)
        try:
            yield plain
        except InputError as error:
            raise InputError(str(error).replace(str(plain), str(path))) from None


def _only_file(archive: zipfile.ZipFile, path: Path) -> str:
    """Folders do not count, nor do the hidden files that macOS adds."""
    names = [n for n in archive.namelist() if not n.endswith("/") and not PurePosixPath(n).name.startswith(".")]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names):,} files, and a table is one. Unpack it, and name the file.")
    return names[0]
