"""The rows of a text file. Cells stay text, as inferring types turns the codes NA and 007 into others."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from backtester.errors import InputError
from backtester.tables.headers import letters
from backtester.tables.layout import Layout


def read_plain(
    path: Path, names: Sequence[str], layout: Layout, encoding: str, separator: str, skip: int
) -> pd.DataFrame | None:
    """The fast way, for one unbroken table below `skip` rows. None if the file may hold anything else."""
    from pyarrow import csv as arrow_csv

    labels = [n for n, name in enumerate(names) if name in layout.dates + layout.texts]
    repetitive = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema((str(n), repetitive if n in labels else pa.large_string()) for n in range(len(names)))
    try:
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(
                use_threads=False, block_size=1 << 24, skip_rows=skip, column_names=schema.names, encoding=encoding
            ),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=schema, null_values=["", " "], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:  # rows of several lengths
        return None
    if len(table) and str(table[-1][-1]).endswith(("\n", "\r")):  # a quotation mark was never closed
        return None
    frame = table.to_pandas(self_destruct=True)
    frame.index += skip + 1
    if _has_more_below(frame) or any(_repeats_header(frame[str(n)], layout) for n in labels):
        return None
    return frame


def _has_more_below(frame: pd.DataFrame) -> bool:
    """Whether rows follow an empty one, or the last has a single cell, as small print does."""
    blank = frame.isna().all(axis=1)
    return not blank.is_monotonic_increasing or bool(frame[~blank].iloc[-1:].count(axis=1).eq(1).any())


def _repeats_header(labels: pd.Series, layout: Layout) -> bool:
    own = {letters(header) for column in layout.required for header in layout.headers_for(column)}
    cells = labels.cat.categories.astype("str")
    words = cells[~cells.str.match(r"\d")]  # thousands of dates, none of which is a header
    return not own.isdisjoint(map(letters, words))


def read_rows(path: Path, encoding: str, separator: str) -> list[list[str]]:
    """Every row, with as many cells as it has."""
    end = "\0end"  # an open quotation mark would swallow this last line
    with path.open(encoding=encoding) as file:
        lines = [line.lstrip("\ufeff") for line in file]
    reader = csv.reader([*lines, end], delimiter=separator, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    if rows.pop() != [end]:
        raise InputError(f"{path}, row {len(rows) + 1}: a quotation mark is never closed. Close or remove it.")
    return rows
