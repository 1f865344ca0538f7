"""CRSP's tables, in the legacy and the current (CIZ) layouts, as typed rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.data.schema import MAX_CELLS, MAX_TICKERS
from backtester.errors import InputError
from backtester.sources.importing.wrds.cells import days, numbers, whole_numbers
from backtester.sources.importing.wrds.pieces import read_pieces
from backtester.tables.layout import Layout
from backtester.tables.table import Table

# Our columns go by their legacy names.
_CIZ = {
    "date": ("dlycaldt",),
    "prc": ("dlyprc",),
    "ret": ("dlyret",),
    "vol": ("dlyvol",),
    "cfacshr": ("dlycumfacshr",),
    "cfacpr": ("dlycumfacpr",),
    "comnam": ("issuernm", "securitynm"),
    "dlstdt": ("delistingdt",),
    "dlret": ("delret",),
    "start": ("mbrstartdt",),
    "ending": ("mbrenddt",),
}
_NUMBERS = ("vol", "cfacshr", "cfacpr", "dlyfacprc")
_NAMING = ("ticker", "comnam", "permco")


def _layout(name: str, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> Layout:
    return Layout(
        name,
        ("permno", *required),
        optional,
        aliases=_CIZ,
        key="permno",
        dates=("date", "dlstdt", "start", "ending", "namedt"),
        texts=(*_NAMING, "dlydelflg", "delactiontype"),
        row_names=("permno", "date"),
        open_ended=("ending",),
        max_keys=MAX_TICKERS,
        max_cells=MAX_CELLS,
    )


DAILY = _layout(
    "CRSP's daily stock file",
    ("date", "prc", "ret"),
    (*_NUMBERS, *_NAMING, "shrout", "dlret", "dlstcd", "dlydelflg", "delactiontype"),
)
DELISTINGS = _layout("CRSP's delistings", ("dlstdt", "dlret"), ("dlstcd", "delactiontype"))
MEMBERS = _layout("CRSP's S&P 500 list", ("start", "ending"))
NAMES = replace(_layout("CRSP's names", ("namedt", "comnam"), _NAMING), aliases=_CIZ | {"namedt": ("secinfostartdt",)})


class Daily(NamedTuple):
    quotes: pd.DataFrame  # permno, date, prc, ret as 1 + the return, and those of `_NUMBERS` that were given
    delistings: pd.DataFrame  # as `delisting_rows` gives them
    names: pd.DataFrame  # as `name_rows` gives them
    shares: pd.DataFrame  # permno, date, shares, month: each month's first count


def read_daily(paths: Sequence[Path]) -> Daily:
    """The rows of one or more daily files."""
    parts: list[Daily] = []
    for table in read_pieces(paths, DAILY):
        parts.append(_daily(table))
        if sum(len(part.quotes) for part in parts) > MAX_CELLS:
            raise InputError(f"CRSP's daily files have over {MAX_CELLS:,} rows. Download fewer companies or years.")
    return Daily(*map(pd.concat, zip(*parts, strict=True)))


def delisting_rows(table: Table, date: str = "dlstdt", gain: str = "dlret") -> pd.DataFrame:
    """permno, date, return, and whether the company was dropped for poor performance."""
    code = numbers(table, "dlstcd")
    failed = (code == 500) | ((code >= 520) & (code <= 584)) | _says(table, "delactiontype", "GDR")
    rows = _keys(table, date).assign(**{"return": _returns(table, gain), "failed": failed})
    return rows[~(code < 200)]  # codes from 100 mark a company that still trades


def name_rows(table: Table, date: str = "namedt") -> pd.DataFrame:
    """permno, date, ticker, comnam, permco: the last row of each naming."""
    texts = {c: table.text(c) if c in table else pd.Categorical([None] * len(table)) for c in _NAMING}
    rows = _keys(table, date).assign(**texts).sort_values("date").drop_duplicates(["permno", *_NAMING], keep="last")
    return rows.astype(dict.fromkeys(_NAMING, "str"))


def member_rows(table: Table) -> pd.DataFrame:
    """permno, start, ending; both days are days of membership."""
    rows = _keys(table, "start").rename(columns={"date": "start"})
    return rows.assign(ending=days(table, "ending", optional=True)).drop_duplicates()


def _daily(table: Table) -> Daily:
    rows = _keys(table, "date")
    # CIZ gives a delisting a row of its own, whose price is no trade and whose return is the delisting's.
    is_payout = _says(table, "dlydelflg", "Y")
    is_noted = ~np.isnan(numbers(table, "dlstcd")) | ~np.isnan(_returns(table, "dlret"))
    ends = [
        delisting_rows(replace(table, cells=table.cells[chosen]), "date", gain)
        for chosen, gain in ((is_payout, "ret"), (is_noted & ~is_payout, "dlret"))
    ]
    price = np.abs(numbers(table, "prc"))  # a minus sign marks the midpoint of bid and ask
    quotes = rows.assign(prc=np.where(price > 0, price, np.nan), ret=1 + _returns(table, "ret"))
    for column in _NUMBERS:
        if column in table:
            values = numbers(table, column)
            quotes[column] = np.where(values >= 0 if column == "vol" else values > 0, values, np.nan)
    counts = rows.assign(shares=1000 * numbers(table, "shrout"), month=rows["date"].to_numpy().astype("datetime64[M]"))
    counts = counts[(counts["shares"] > 0) & ~is_payout].sort_values("date").drop_duplicates(["permno", "month"])
    names = name_rows(replace(table, cells=table.cells[~is_payout]), "date")
    return Daily(quotes[~is_payout], pd.concat(ends), names, counts)


def _keys(table: Table, date: str) -> pd.DataFrame:
    return pd.DataFrame({"permno": whole_numbers(table, "permno"), "date": days(table, date)}, table.cells.index)


def _returns(table: Table, column: str) -> np.ndarray:
    values = numbers(table, column)
    values = np.where(np.isin(values, (-44, -55, -66, -77, -88, -99)), np.nan, values)  # the letters, as numbers
    table.refuse(values < -1, column, "is a loss of more than everything. Give returns as decimals.")
    return values


def _says(table: Table, column: str, word: str) -> np.ndarray:
    return np.asarray(table.text(column) == word) if column in table else np.zeros(len(table), dtype=bool)
