"""The files of a download: found in folders, taken out of archives, and told apart by their columns."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import pyarrow as pa

from backtester.errors import InputError
from backtester.tables.cells import read_cells
from backtester.tables.headers import letters
from backtester.tables.layout import Layout

MAX_UNPACKED_BYTES = 40 * 10**9
MAX_FILES = 50_000

_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")
_ARCHIVES = (".zip", ".gz")


@contextmanager
def unpacked(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Every table file at or under `paths`. Those from archives last as long as the block."""
    files = list(dict.fromkeys(file for path in paths for file in _found(path)))
    with tempfile.TemporaryDirectory(prefix="backtester-") as scratch:
        tables, room = [], MAX_UNPACKED_BYTES
        for n, file in enumerate(files):
            if file.suffix.lower() not in _ARCHIVES:
                tables.append(file)
                continue
            try:
                for m, (name, stream) in enumerate(_members(file)):
                    tables.append(Path(scratch, f"{n}-{m}", file.name, name))
                    room -= _copy(stream, tables[-1], room)
            except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
                raise InputError(f"{file} cannot be unpacked ({error}). Download it again, or unpack it.") from None
        if not tables:
            raise InputError(f"No tables are in {', '.join(map(str, paths))}. Give {', '.join(_TABLES)} files.")
        _refuse_many(len(tables))
        try:
            yield tables
        except InputError as error:  # name the archive, not the scratch folder
            raise InputError(re.sub(rf"{re.escape(scratch)}.\d+-\d+.", "", str(error))) from None


def columns_of(path: Path) -> set[str]:
    """The file's headers, in lower case and without punctuation."""
    if path.suffix.lower() == ".xlsx":
        return {*map(letters, read_cells(path, Layout("table", ("date",))).names)}
    if path.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        try:
            return {*map(letters, pq.read_schema(path).names)}
        except pa.ArrowException as error:
            raise InputError(f"{path} cannot be read as a table ({error}). Download it again.") from None
    with path.open(encoding="ascii", errors="ignore") as file:  # vendors' headers are plain letters
        return {*map(letters, re.split(r"[,;\t|]", file.readline(100_000)))}


def _found(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.rglob("*") if _is_data(p.relative_to(path), _TABLES + _ARCHIVES) and p.is_file())


def _is_data(path: Path, suffixes: Iterable[str]) -> bool:
    return path.suffix.lower() in suffixes and not any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | BufferedIOBase]]:
    if archive.suffix.lower() == ".gz":
        with gzip.open(archive) as unzipped:
            yield archive.stem, unzipped
        return
    with zipfile.ZipFile(archive) as zipped:
        names = [name for name in sorted(zipped.namelist()) if _is_data(Path(name), _TABLES)]
        _refuse_many(len(names))
        for name in names:
            with zipped.open(name) as stream:
                yield Path(name).name, stream


def _copy(stream: IO[bytes] | BufferedIOBase, target: Path, room: int) -> int:
    target.parent.mkdir(parents=True)
    with target.open("wb") as file:
        while block := stream.read(1 << 24):
            if file.tell() + len(block) > room:
                raise InputError(f"The archives hold over {MAX_UNPACKED_BYTES // 10**9} GB. Download less.")
            file.write(block)
        return file.tell()


def _refuse_many(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"There are {count:,} files; the limit is {MAX_FILES:,}. Give fewer of them.")
