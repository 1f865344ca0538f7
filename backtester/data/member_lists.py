"""Membership given as a row for each date, with that day's list of tickers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from backtester.data.schema import MEMBER_LISTS, MEMBERSHIP
from backtester.errors import InputError
from backtester.tables.reader import Source, read_table
from backtester.tables.shapes import one_row_per
from backtester.tables.table import Table


def read_membership(source: Source) -> Table:
    """A table of ticker, start and end, from either form."""
    try:
        return read_table(source, MEMBERSHIP)
    except InputError as error:
        try:
            lists = read_table(source, MEMBER_LISTS)
        except InputError:
            raise error from None
    spells = _spells(lists)
    return replace(lists, layout=MEMBERSHIP, cells=spells.join(lists.cells[lists.other_columns].iloc[:0]))


def _spells(table: Table) -> pd.DataFrame:
    """A spell runs from the first list that has the ticker to the first later one that lacks it."""
    text = table.cells["tickers"].astype(object).map(_as_text).astype("str").str.replace(r"[\[\]'\"]", "", regex=True)
    marks = r"[,;|]" if text.str.contains(r"[,;|]").any() else r"\s"
    members = text.str.split(marks, regex=True).map(lambda names: tuple(sorted({*map(str.strip, names)} - {""})))
    table.refuse(members.map(len) == 0, "tickers", "is empty. List that day's members, or remove the row.")
    rows = pd.DataFrame({"date": table.dates("date").astype("datetime64[ns]"), "tickers": members})

    spells: list[tuple[str, pd.Timestamp, pd.Timestamp | None]] = []
    since: dict[str, pd.Timestamp] = {}
    for date, tickers in one_row_per(table, rows, ["date"]).itertuples(index=False):
        spells += [(ticker, since[ticker], date) for ticker in sorted(since.keys() - tickers)]
        since = {ticker: since.get(ticker, date) for ticker in tickers}
    spells += [(ticker, start, None) for ticker, start in since.items()]
    return pd.DataFrame(spells, range(1, len(spells) + 1), list(MEMBERSHIP.required))


def _as_text(cell: object) -> str:
    """A DataFrame or a Parquet file may hold real lists."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ",".join(map(str, cell)) + ","
    return "" if pd.isna(cell) else str(cell)
