"""Long and wide tables of prices, as matrices of sorted dates x sorted tickers."""

import numpy as np
import pandas as pd

from backtester.data.schema import PRICES, RAW_CLOSE
from backtester.errors import InputError
from backtester.tables.reader import Source, read_table
from backtester.tables.shapes import from_long, from_wide
from backtester.tables.table import Table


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
        traded = [from_wide(read_table(raw_close, RAW_CLOSE))]
    if not traded:
        return adjusted, None
    raw = traded[0].reindex_like(adjusted)
    if not np.isnan(raw.to_numpy()).all():
        return adjusted, raw
    if raw_close is not None:
        raise InputError("raw_close has no price for any date and ticker of prices. Give it the same labels.")
    return adjusted, None


def without_empty(matrix: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A day or a ticker without any price is left out, as it would be absent from a long table."""
    priced = ~np.isnan(matrix.to_numpy())
    days, tickers = priced.any(axis=1), priced.any(axis=0)
    if not days.any():
        raise InputError(f"{table.label} holds no prices. It needs rows of dates and closes below its header.")
    return matrix if days.all() and tickers.all() else matrix.loc[days, tickers]
