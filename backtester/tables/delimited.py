"""The rows below the header of a text file."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from backtester.errors import InputError
from backtester.tables.layout import Layout


def read_rows(
    path: Path, names: Sequence[str], layout: Layout, encoding: str, separator: str, skip: int
) -> pd.DataFrame:
    """Every cell as text, since a parser that infers types turns the codes NA and 007 into others."""
    from pyarrow import csv as arrow_csv

    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    repetitive = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema(
        (str(n), repetitive if name in layout.dates + layout.texts else pa.large_string())
        for n, name in enumerate(names)
    )
    table = arrow_csv.read_csv(
        path,
        # Only a single thread knows the numbers of its rows.
        arrow_csv.ReadOptions(
            use_threads=False, block_size=1 << 24, skip_rows=skip, column_names=schema.names, encoding=encoding
        ),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=schema, null_values=["", " "], strings_can_be_null=True),
    )
    numbers = pd.RangeIndex(skip + 1, skip + 1 + len(table) + len(uneven)).difference(list(uneven))
    if len(table) and str(table[-1][-1]).endswith(("\n", "\r")):
        raise InputError(f"{path}, row {numbers[-1]}: a quotation mark is never closed. Close or remove it.")
    if uneven:
        rows = [_even_row(text, names, layout, separator, f"{path}, row {n}") for n, text in uneven.items()]
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        table = pa.concat_tables([table, pa.table(columns, schema.names).cast(schema)])
        numbers = numbers.append(pd.Index(list(uneven)))
    return table.to_pandas(self_destruct=True).set_axis(numbers).sort_index()


def _even_row(text: str, names: Sequence[str], layout: Layout, separator: str, place: str) -> list[str | None]:
    """A row with more or fewer cells than the header, when that can mean one thing only."""
    cells = [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    cut_short = any(cells) and not {"", *layout.may_be_left_off}.issuperset(names[len(cells) :])
    if cut_short or any(cells[len(names) :]) or text.count('"') % 2:
        raise InputError(
            f"{place}: {text[:80]!r} has {len(cells)} cells and the header has {len(names)}. "
            f"Mend or remove the row; a cell that holds {separator!r} needs a pair of quotation marks."
        )
    return [cell or None for cell in [*cells, *[""] * len(names)][: len(names)]]
