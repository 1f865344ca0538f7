"""Reading some symbols out of the WIKI table, a CSV file or a zip of one, a part at a time."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from backtester.progress import track
from backtester.sources.membership.symbols import bare
from backtester.sources.prices.quotes import FIRST_DAY
from backtester.tables.packed import DAMAGED

Table = dict[str, list[pd.DataFrame]]  # by symbol, in pieces: joining them all would double the memory

NUMBERS = ["close", "volume", "ex-dividend", "split_ratio", "adj_close"]
COLUMNS = ["ticker", "date", *NUMBERS]
ROWS_AT_ONCE = 100_000
BYTES_IN_A_ROW = 117  # on average, for the progress bar
NOT_THE_TABLE = (ValueError, *DAMAGED)


def read_symbols(path: Path, symbols: Collection[str]) -> Table:
    """The rows of these symbols since `FIRST_DAY`. Raises one of `NOT_THE_TABLE` for any other kind of file."""
    table: Table = {}
    with _opened(path) as (file, size):
        types = dict.fromkeys(NUMBERS, "float64") | {"ticker": "category", "date": "category"}
        parts = pd.read_csv(file, usecols=COLUMNS, dtype=types, chunksize=ROWS_AT_ONCE)
        expected = size // (ROWS_AT_ONCE * BYTES_IN_A_ROW) + 1
        for part in track(parts, "Reading WIKI", expected):
            for symbol, rows in _wanted(part, symbols).groupby("ticker"):
                table.setdefault(str(symbol), []).append(rows.drop(columns="ticker"))
    if not table:
        raise ValueError("it has no prices of the index's members")
    return table


def _wanted(part: pd.DataFrame, symbols: Collection[str]) -> pd.DataFrame:
    tickers = part["ticker"].map(bare, na_action="ignore")
    part = part.assign(ticker=tickers)[tickers.isin(symbols)].astype({"ticker": "str", "date": "str"})
    days = pd.to_datetime(part["date"], format="ISO8601", errors="coerce")
    if days.isna().any():
        raise ValueError("its dates are not all written like 2018-03-27")
    return part.assign(date=days)[days >= FIRST_DAY]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], int]]:
    """The table's bytes and their number. In a zip, it is the largest file."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as plain:
            yield plain, path.stat().st_size
        return
    with zipfile.ZipFile(path) as archive:
        largest = max(archive.infolist(), key=lambda entry: entry.file_size)
        with archive.open(largest) as file:
            yield file, largest.file_size
