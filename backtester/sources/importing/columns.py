"""A vendor's files, told apart by their headers, as typed frames under our names for the columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from backtester.data.schema import MAX_CELLS
from backtester.errors import InputError
from backtester.tables.cells import read_cells
from backtester.tables.headers import headers_in, letters
from backtester.tables.layout import Layout
from backtester.tables.reader import read_table
from backtester.tables.table import Table
from backtester.wording import listed


def vendor_layout(
    name: str, texts: Sequence[str], dates: Sequence[str], needs: Sequence[str], **headers: str
) -> Layout:
    """`headers` gives the vendor's header for each of our names. What is neither text nor a date is a number."""
    return Layout(
        name,
        tuple(needs),
        tuple(column for column in dict.fromkeys([*texts, *dates, *headers]) if column not in needs),
        aliases={ours: (theirs,) for ours, theirs in headers.items()},
        key="ticker",
        dates=tuple(dates),
        texts=tuple(texts),
        row_names=("ticker", *dates[:1]),
        max_cells=MAX_CELLS,
    )


def typed(table: Table) -> pd.DataFrame:
    """Those of the layout's columns that the table has. Only a required date must be filled in."""
    layout = table.layout
    present = [column for column in layout.columns if column in table]
    numbers = [column for column in present if column not in layout.dates + layout.texts]
    rows = pd.DataFrame(table.numbers(numbers), columns=numbers, index=range(len(table)))
    for column in present:
        if column in layout.dates:
            rows[column] = pd.Series(table.dates(column, optional=column not in layout.required)).astype("M8[ns]")
        elif column in layout.texts:
            rows[column] = pd.Series(table.text(column)).astype("str")
    return rows


def read_typed(paths: Sequence[Path], layout: Layout) -> pd.DataFrame:
    """The rows of all the files, with every column of the layout."""
    rows = pd.concat([typed(read_table(path, layout)) for path in paths], ignore_index=True)
    absent = {
        name: "str" if name in layout.texts else "M8[ns]" if name in layout.dates else "float"
        for name in layout.columns
        if name not in rows
    }
    return rows.assign(**{name: pd.Series(index=rows.index, dtype=kind) for name, kind in absent.items()})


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
        return headers_in(file.readline(100_000))


def sort_files(paths: Sequence[Path], marks: Mapping[str, Sequence[str]]) -> tuple[dict[str, list[Path]], list[str]]:
    """The files of each table, which have all the headers in its `marks`, and a sentence on any other files."""
    found: dict[str, list[Path]] = {}
    others = []
    for path in paths:
        headers = columns_of(path)
        if name := next((name for name, mark in marks.items() if {*map(letters, mark)} <= headers), None):
            found.setdefault(name, []).append(path)
        else:
            others.append(path.name)
    if not found:
        wanted = "; ".join(f"{name}: {', '.join(mark)}" for name, mark in marks.items())
        raise InputError(f"{listed(others, 5)}: no table of this vendor. Give files with these columns. {wanted}.")
    return found, [f"Not used, as their columns are of no known table: {listed(others, 5)}."] if others else []
