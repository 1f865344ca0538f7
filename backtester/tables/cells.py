"""From a file or a DataFrame to named columns of raw cells, indexed by the row numbers a user sees."""

import codecs
import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from backtester.errors import InputError
from backtester.tables import blocks, headers, vendors
from backtester.tables.delimited import read_plain, read_rows
from backtester.tables.layout import Layout
from backtester.tables.packed import unpacked

MAX_TEXT_BYTES = 4 * 10**9
MAX_WORKBOOK_BYTES = 10**8

_SEPARATORS = ",;\t|"


class Cells(NamedTuple):
    names: list[str]
    frame: pd.DataFrame  # a column for each name
    separator: str = ","
    others: Sequence[blocks.Block] = ()  # the tables beside it


def as_text(cell: Any) -> str:
    """A typed cell as its user sees it: the code 7203 is not 7203.0, nor TRUE `True`."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def read_cells(path: Path, layout: Layout) -> Cells:
    """Parquet and workbooks go by the file's suffix; any other file is read as delimited text. Each may be packed."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    readers = {".parquet": _read_parquet, ".xlsx": _read_workbook, ".xls": _read_workbook}
    try:
        with unpacked(path, MAX_TEXT_BYTES) as plain:
            return readers.get(plain.suffix.lower(), _read_text)(plain, layout)
    except (OSError, pa.ArrowException, csv.Error) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} cannot be read as a table ({str(cause)[:200]}). Save it again as .csv, .xlsx or .parquet."
    )


def frame_cells(frame: pd.DataFrame, layout: Layout, label: str) -> Cells:
    """Rows count from 1. The index counts as columns where it holds any that the table needs."""
    levels = [[as_text(c) for c in frame.columns.get_level_values(n)] for n in range(frame.columns.nlevels)]
    header = levels[0] if len(levels) == 1 else vendors.flatten(levels[0], levels[1], label)
    in_columns = headers.column_names(["", *header], layout, label)[1:]
    keys: list[pd.Series] = []
    key_names: list[str] = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and not pd.api.types.is_integer_dtype(values):
            is_dated = layout.time in layout.columns or values.inferred_type.startswith("date")
            name = layout.time if is_dated and layout.time not in [*in_columns, *key_names] else layout.key
        if name is None:
            continue
        column = headers.column_names([str(name)], layout, label)[0]
        if column not in layout.columns and isinstance(values, pd.DatetimeIndex):
            column = layout.time
        if column in layout.columns and column not in in_columns:
            keys.append(pd.Series(values))
            key_names.append(column)
    cells = pd.concat([*keys, frame.reset_index(drop=True)], axis=1, ignore_index=True)
    names = headers.column_names([*key_names, *header], layout, label)
    return Cells(names, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)))


def _read_parquet(path: Path, layout: Layout) -> Cells:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        if (rows := file.metadata.num_rows) > layout.max_cells:
            raise InputError(f"{path} has {rows:,} rows; the limit is {layout.max_cells:,}. Keep fewer of them.")
        texts = [field.name for field in file.schema_arrow if "string" in str(field.type)]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        frame = file.read().to_pandas(date_as_object=False, self_destruct=True)
    return frame_cells(frame, layout, str(path))


def _read_workbook(path: Path, layout: Layout) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    _refuse_above(path, MAX_WORKBOOK_BYTES)
    try:
        with CalamineWorkbook.from_path(path) as book:
            grids = {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(skip_empty_area=False)
                for n in book.sheet_names
            }
    except CalamineError as error:
        raise _unreadable(path, error) from None
    sheets = {name: [[as_text(c).strip() for c in row] for row in grid] for name, grid in grids.items()}
    fits = {
        name: max((headers.likeness(row, layout) for row in rows[: headers.HEADER_WITHIN]), default=(0, 0))
        for name, rows in sheets.items()
    }
    best = max(fits, key=fits.__getitem__)
    if fits[best][0] and len(rivals := [name for name in fits if fits[name][0] == fits[best][0]]) > 1:
        raise InputError(f"{path} has {layout.name} on several sheets ({', '.join(rivals)}). Keep one.")
    return _from_rows(sheets[best], layout, str(path))


def _from_rows(rows: list[blocks.Row], layout: Layout, label: str, separator: str = ",") -> Cells:
    """The table among rows that may also hold titles, other tables and small print."""
    at = _header_row(rows, layout, label)
    found = blocks.split(rows, at, layout)
    likeliest = next(block for block in found if block.number == at + 1)
    if vendors.is_stacked(rows):
        likeliest.header = _header_names(rows, at, layout, label)
    # A header that leaves its first column unnamed does not name all that is needed, yet may be the table's.
    parts = blocks.choose(found, layout, label) or [likeliest]
    frames, names = [], headers.column_names(parts[0].header, layout, label)
    for part in parts:
        own = headers.column_names(part.header, layout, label)
        even = [blocks.even_row(row, own, layout, f"{label}, row {number}") for number, row in part.rows.items()]
        names += [name for name in own if name and name not in names]
        places = [n if part is parts[0] else names.index(name) if name else -1 - n for n, name in enumerate(own)]
        frames.append(pd.DataFrame(even, list(part.rows), places, dtype="str"))
    frame = pd.concat(frames).reindex(columns=range(len(names)))
    return Cells(names, frame.mask(frame == ""), separator, [block for block in found if block not in parts])


def _header_row(rows: Sequence[Sequence[str]], layout: Layout, label: str) -> int:
    """The position of the header's last row."""
    return vendors.STACKED_ROWS - 1 if vendors.is_stacked(rows) else headers.find_header(rows, layout, label)


def _header_names(rows: Sequence[Sequence[str]], at: int, layout: Layout, label: str) -> list[str]:
    header = [layout.time, *vendors.flatten(rows[0][1:], rows[1][1:], label)] if vendors.is_stacked(rows) else rows[at]
    return headers.column_names(header, layout, label)


def _refuse_above(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise InputError(f"{path} is over the limit of {limit // 10**6:,} MB. Save it as .parquet.")


def _encoding(path: Path) -> str:
    from charset_normalizer import from_path

    matches = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    match = min(matches, key=lambda fit: fit.encoding == "cp1252", default=None)  # which any bytes fit
    if match is None:
        raise _unreadable(path, "it is not UTF-8, UTF-16 or Windows-1252 text")
    return codecs.lookup(match.encoding).name


def _read_text(path: Path, layout: Layout) -> Cells:
    _refuse_above(path, MAX_TEXT_BYTES)
    encoding = _encoding(path)
    with path.open(encoding=encoding) as file:
        lines = [line.strip("\ufeff\n") for line in islice(file, headers.HEADER_WITHIN)]
    at = _header_row([re.split(f"[{_SEPARATORS}]", line) for line in lines], layout, str(path))
    try:
        separator = csv.Sniffer().sniff(lines[at], _SEPARATORS).delimiter
    except csv.Error:
        raise InputError(
            f"{path}, row {at + 1}: the header '{lines[at][:80]}' is a single column. "
            "Separate the columns by commas, semicolons or tabs."
        ) from None
    top = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines[: at + 1]]
    is_first = not any(headers.heads(row, layout) for row in top[:-1]) and not vendors.is_tagged(top[-1])
    if is_first and not layout.has_remarks:
        names = _header_names(top, at, layout, str(path))
        if (frame := read_plain(path, names, layout, encoding, separator, skip=at + 1)) is not None:
            return Cells(names, frame, separator)
    return _from_rows(read_rows(path, encoding, separator), layout, str(path), separator)
