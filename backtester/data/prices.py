"""Long and wide tables of prices, as matrices of sorted dates x sorted tickers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from backtester.data.schema import MAX_CELLS, MAX_TICKERS, PRICES, Layout
from backtester.errors import InputError
from backtester.tables.reader import Source, Table, read_table


def read_prices(source: Source, raw_close: Source | None = None) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Adjusted closes and, if given, closes as traded, in one shape."""
    table = read_table(source, PRICES)
    if any(column in table for column in PRICES.optional):
        if "close" in table and "adj_close" not in table:
            raise InputError(
                f"{table.label} has 'close' but no 'adj_close' column. Add the closes adjusted for splits "
                "and dividends, or rename the column if it holds those."
            )
        table.require("ticker", "adj_close")
        table.refuse_misspelt()
        adjusted, *traded = from_long(table, [c for c in ("adj_close", "raw_close") if c in table])
    else:
        adjusted, traded = from_wide(table), []
    adjusted = without_empty(adjusted, table)
    if raw_close is not None:
        if traded:
            raise InputError(f"{table.label} has a raw_close column already. Leave out raw_close=.")
        traded = [from_wide(read_table(raw_close, Layout("raw_close", ("date",))))]
    if not traded:
        return adjusted, None
    raw = traded[0].reindex_like(adjusted)
    if not np.isnan(raw.to_numpy()).all():
        return adjusted, raw
    if raw_close is not None:
        raise InputError("raw_close has no price for any date and ticker of prices. Give it the same labels.")
    return adjusted, None


def from_long(table: Table, columns: Sequence[str], *, allow_zero: bool = False) -> list[pd.DataFrame]:
    """A matrix for each of `columns`, from a row per date and ticker."""
    dates, tickers = table.dates("date"), table.tickers()
    shape = (len(dates.categories), len(tickers.categories))
    _refuse_oversize(table, *shape)
    places = dates.codes.astype(np.int32) * np.int32(shape[1]) + tickers.codes
    values = _closes(table, columns, allow_zero)
    matrices = [
        _scatter(table, values[:, [n]], places, shape[0] * shape[1], [column]).reshape(shape)
        for n, column in enumerate(columns)
    ]
    return [_labelled(matrix, dates.categories, tickers.categories) for matrix in matrices]


def from_wide(table: Table, columns: Sequence[str] = (), *, allow_zero: bool = False) -> pd.DataFrame:
    """A matrix from a row per date, of `columns` or else of every column of numbers."""
    dates = table.dates("date")
    _refuse_oversize(table, len(dates.categories), len(columns or table.other_columns))
    columns = sorted(columns or table.numeric_columns())
    values = _scatter(table, _closes(table, columns, allow_zero), dates.codes, len(dates.categories), columns)
    return _labelled(values, dates.categories, columns)


def without_empty(matrix: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A day or a ticker without any price is left out, as it would be absent from a long table."""
    priced = ~np.isnan(matrix.to_numpy())
    days, tickers = priced.any(axis=1), priced.any(axis=0)
    if not days.any():
        raise InputError(f"{table.label} holds no prices. It needs rows of dates and closes below its header.")
    return matrix if days.all() and tickers.all() else matrix.loc[days, tickers]


def _closes(table: Table, columns: Sequence[str], allow_zero: bool) -> np.ndarray:
    values = table.numbers(columns)
    wrong, problem = (values < 0, "is negative") if allow_zero else (values <= 0, "is zero or less")
    table.refuse_cells(wrong, columns, f"{problem}, which no price can be. Correct or clear it.")
    return values


def _scatter(table: Table, values: np.ndarray, places: np.ndarray, size: int, names: Sequence[str]) -> np.ndarray:
    """Put each row of `values` in its place. Rows that share a place may repeat a price, but not differ."""
    placed = np.full((size, values.shape[1]), np.nan)
    placed[places] = values
    taken = np.zeros(size, dtype=bool)
    taken[places] = True
    if np.count_nonzero(taken) < len(places):
        np.fmax.at(placed, places, values)  # a price also wins over an empty cell
        for row, n in np.argwhere(values < placed[places])[:1]:
            highest = placed[places[row], n]
            other = table.cells.index[(places == places[row]) & (values[:, n] == highest)][0]
            table.refuse(
                np.arange(len(places)) == row,
                names[n],
                f"differs from {highest} in row {other}: two different prices for one day. Keep one.",
            )
    return placed


def _labelled(matrix: np.ndarray, dates: pd.Index, tickers: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(matrix, dates.rename("date"), pd.Index(tickers, dtype="str", name="ticker"), copy=False)


def _refuse_oversize(table: Table, days: int, tickers: int) -> None:
    if tickers > MAX_TICKERS or days * tickers > MAX_CELLS:
        raise InputError(
            f"{table.label} has {tickers:,} tickers on {days:,} dates; the limits are {MAX_TICKERS:,} "
            f"tickers and {MAX_CELLS:,} dates x tickers. Keep fewer tickers or years."
        )
