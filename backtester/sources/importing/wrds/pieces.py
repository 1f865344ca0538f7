"""A long text file through the one reader, a piece at a time, so that its text is never all in memory."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from backtester.errors import InputError
from backtester.progress import track
from backtester.tables.layout import Layout
from backtester.tables.reader import read_table
from backtester.tables.table import Table

PIECE_BYTES = 1 << 26


def read_pieces(paths: Iterable[Path], layout: Layout) -> Iterator[Table]:
    """Each file's table in parts, whose rows keep their numbers in the file. The header is the first line."""
    for path in paths:
        yield from _pieces(path, layout)


def _pieces(path: Path, layout: Layout) -> Iterator[Table]:
    count = path.stat().st_size // PIECE_BYTES + 1
    with path.open("rb") as file, tempfile.TemporaryDirectory(prefix="backtester-") as scratch:
        header = file.readline(PIECE_BYTES)
        if count == 1 or path.suffix.lower() in (".parquet", ".xlsx") or b"\0" in header:  # UTF-16 has no cut at \n
            yield read_table(path, layout)
            return
        piece, above = Path(scratch, path.name), 0
        for _ in track(range(count), f"Reading {path.name}"):
            if not (lines := file.read(PIECE_BYTES) + file.readline()):
                continue
            piece.write_bytes(header + lines)
            try:
                table = read_table(piece, layout)
            except InputError as error:
                raise InputError(_renumbered(str(error).replace(str(piece), str(path)), above)) from None
            yield replace(table, label=str(path), cells=table.cells.set_axis(table.cells.index + above))
            above += lines.count(b"\n")


def _renumbered(message: str, above: int) -> str:
    return re.sub(r"(?<=, row )\d+", lambda number: str(int(number[0]) + above), message)
