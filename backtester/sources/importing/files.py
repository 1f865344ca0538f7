"""The table files of a download: found in folders, and taken out of archives."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from backtester.errors import InputError
from backtester.tables.packed import copy_within, is_hidden, is_packed, members

MAX_UNPACKED_BYTES = 40 * 10**9
MAX_FILES = 50_000
MAX_NESTING = 3  # archives, one within another

_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")


@contextmanager
def table_files(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Every table file at or under `paths`. Those from archives last as long as the block."""
    files = dict.fromkeys(file for path in paths for file in _found(path))
    with tempfile.TemporaryDirectory(prefix="backtester-") as folder:
        scratch = _Scratch(Path(folder))
        try:
            tables = [table for file in files for table in scratch.tables_in(file)]
            if not tables:
                raise InputError(f"No tables are in {', '.join(map(str, paths))}. Give {', '.join(_TABLES)} files.")
            _refuse_many(len(tables))
            yield tables
        except InputError as error:  # name the archive, not the scratch folder
            raise InputError(re.sub(rf"{re.escape(folder)}.\d+.", "", str(error))) from None


class _Scratch:
    """The folder that archives are unpacked to. The limits are for all of them together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = self._bytes = 0

    def tables_in(self, file: Path, nesting: int = 0) -> list[Path]:
        if not is_packed(file):
            return [file]
        if nesting == MAX_NESTING:
            raise InputError(f"{file} is an archive within {MAX_NESTING} others, which is the limit. Unpack them.")
        return [table for copy in self._unpack(file) for table in self.tables_in(copy, nesting + 1)]

    def _unpack(self, archive: Path) -> list[Path]:
        copies = []
        with members(archive) as inside:
            names = [name for name in inside if archive.suffix.lower() == ".gz" or _is_data(Path(name))]
            _refuse_many(self._files + len(names))
            for name in names:
                copy = self._folder / str(self._files) / archive.name / Path(name).name
                copy.parent.mkdir(parents=True)
                with inside[name]() as stream:
                    if not copy_within(stream, copy, MAX_UNPACKED_BYTES - self._bytes):
                        raise InputError(f"The archives hold over {MAX_UNPACKED_BYTES // 10**9} GB. Download less.")
                self._files += 1
                self._bytes += copy.stat().st_size
                copies.append(copy)
        return copies


def _found(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.rglob("*") if _is_data(p) and not is_hidden(p.relative_to(path)) and p.is_file())


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in _TABLES or is_packed(path)


def _refuse_many(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"There are {count:,} files; the limit is {MAX_FILES:,}. Give fewer of them.")
