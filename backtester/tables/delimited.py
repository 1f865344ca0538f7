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
    if len(table) and str(table[-1][-1]).endswith(("\n", "\r")):
        return None
    frame = table.to_pandas(self_destruct=True)
    frame.index += skip + 1
    blank = frame.isna().all(axis=1)
    if not blank.is_monotonic_increasing or frame[~blank[::-1].cummin()[::-1]].iloc[-1:].count(axis=1).eq(1).any():
        return None
    own = {letters(header) for column in layout.required for header in layout.headers_for(column)}
    cells = (frame[str(n)].cat.categories.astype("str") for n in labels)
    words = (each[~each.str.match(r"\d")] for each in cells)  # thousands of dates, none of which is a header
    return None if any(own & {*map(letters, each)} for each in words) else frame


def read_rows(path: Path, encoding: str, separator: str) -> list[list[str]]:
    """Every row, with as many cells as it has."""
    end = "\0end"
    with path.open(encoding=encoding) as file:
        lines = [line.lstrip("\ufeff") for line in file]
    reader = csv.reader([*lines, end], delimiter=separator, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    if rows.pop() != [end]:
        raise InputError(f"{path}, row {len(rows) + 1}: a quotation mark is never closed. Close or remove it.")
    return rows
