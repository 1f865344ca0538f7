"""CRSP's tables, in the legacy and the current (CIZ) layouts, as typed rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backtester.data.schema import MAX_CELLS, MAX_TICKERS
from backtester.errors import InputError
from backtester.sources.importing.pieces import read_pieces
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
_CODES = pa.array([point + letter for point in ("", ".") for letter in ascii_uppercase])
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
    for table in tables(paths, DAILY):
        parts.append(_daily(table))
        if sum(len(part.quotes) for part in parts) > MAX_CELLS:
            raise InputError(f"CRSP's daily files have over {MAX_CELLS:,} rows. Download fewer companies or years.")
    return Daily(*map(pd.concat, zip(*parts, strict=True)))


def tables(paths: Sequence[Path], layout: Layout) -> Iterator[Table]:
    return (table for path in paths for table in read_pieces(path, layout))


def whole_numbers(table: Table, column: str) -> np.ndarray:
    """An identifier such as PERMNO, whether saved as 10001 or 10001.0."""
    values = _numbers(table, column)
    table.refuse(~((values > 0) & (values < 2**31) & (values % 1 == 0)), column, "is not an identifier. Correct it.")
    return values.astype(np.int32)


def days(table: Table, column: str, optional: bool = False) -> np.ndarray:
    return np.asarray(table.dates(column, optional=optional), dtype="datetime64[ns]")


def without_codes(table: Table, *columns: str) -> Table:
    """SAS writes its kinds of missing value as a letter, with or without a point before it."""
    cleared = {}
    for column in columns:
        if not pd.api.types.is_numeric_dtype(table.cells[column]):
            text = pa.array(table.cells[column].astype("str"))
            cleared[column] = pd.array(pc.if_else(pc.is_in(text, _CODES), None, text), dtype="str")
    return replace(table, cells=table.cells.assign(**cleared))


def delisting_rows(table: Table, date: str = "dlstdt", gain: str = "dlret") -> pd.DataFrame:
    """permno, date, return, and whether the company was dropped for poor performance."""
    code = _numbers(table, "dlstcd")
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
    is_noted = ~np.isnan(_numbers(table, "dlstcd")) | ~np.isnan(_returns(table, "dlret"))
    ends = [
        delisting_rows(replace(table, cells=table.cells[chosen]), "date", gain)
        for chosen, gain in ((is_payout, "ret"), (is_noted & ~is_payout, "dlret"))
    ]
    price = np.abs(_numbers(table, "prc"))  # a minus sign marks the midpoint of bid and ask
    quotes = rows.assign(prc=np.where(price > 0, price, np.nan), ret=1 + _returns(table, "ret"))
    for column in _NUMBERS:
        if column in table:
            values = _numbers(table, column)
            quotes[column] = np.where(values >= 0 if column == "vol" else values > 0, values, np.nan)
    counts = rows.assign(shares=1000 * _numbers(table, "shrout"), month=rows["date"].to_numpy().astype("datetime64[M]"))
    counts = counts[(counts["shares"] > 0) & ~is_payout].sort_values("date").drop_duplicates(["permno", "month"])
    names = name_rows(replace(table, cells=table.cells[~is_payout]), "date")
    return Daily(quotes[~is_payout], pd.concat(ends), names, counts)


def _keys(table: Table, date: str) -> pd.DataFrame:
    return pd.DataFrame({"permno": whole_numbers(table, "permno"), "date": days(table, date)}, table.cells.index)


def _numbers(table: Table, column: str) -> np.ndarray:
    if column not in table or table.cells[column].isna().all():
        return np.full(len(table), np.nan)
    table = without_codes(table, column)
    if table.separator == ",":  # WRDS's own spelling: no need to search millions of whole numbers for a decimal mark
        with suppress(pa.ArrowInvalid):
            plain = pa.array(table.cells[column]).cast(pa.float64()).to_numpy(zero_copy_only=False)
            table = replace(table, cells=table.cells.assign(**{column: plain}))
    return table.numbers([column])[:, 0]


def _returns(table: Table, column: str) -> np.ndarray:
    values = _numbers(table, column)
    values = np.where(np.isin(values, (-44, -55, -66, -77, -88, -99)), np.nan, values)  # the letters, as numbers
    table.refuse(values < -1, column, "is a loss of more than everything. Give returns as decimals.")
    return values


def _says(table: Table, column: str, word: str) -> np.ndarray:
    return np.asarray(table.text(column) == word) if column in table else np.zeros(len(table), dtype=bool)
