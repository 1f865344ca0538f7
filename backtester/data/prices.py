"""Long and wide tables of prices, as matrices of sorted dates x sorted tickers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.data.schema import PRICES, RAW_CLOSE, VOLUME
from backtester.errors import InputError
from backtester.tables.layout import Layout
from backtester.tables.reader import Source, read_table
from backtester.tables.shapes import LongTable, from_wide
from backtester.tables.table import Table


class Prices(NamedTuple):
    """The fields of a `Dataset` that come from its prices table. The matrices have one shape."""

    adj_close: pd.DataFrame
    raw_close: pd.DataFrame | None
    volume: pd.DataFrame | None
    volume_fault: str | None
    unused: dict[str, list[str]]


def read_prices(source: Source, raw_close: Source | None = None, volume: Source | None = None) -> Prices:
    """`raw_close` and `volume` are wide. Few runs need volume, so a faulty column of it is only left out."""
    table = read_table(source, PRICES)
    traded, shares, fault = [], None, None
    if any(column in table for column in PRICES.optional):
        if "close" in table and "adj_close" not in table:
            raise InputError(
                f"{table.label} has 'close' but no 'adj_close' column. Add the closes adjusted for splits "
                "and dividends, or rename the column if it holds those."
            )
        table.require("ticker", "adj_close")
        table.refuse_misspelt()
        rows = LongTable(table)
        adjusted, *traded = rows.matrices([c for c in ("adj_close", "raw_close") if c in table])
        try:
            shares = _volume_column(table, rows)
        except InputError as error:
            fault = str(error)
        used = {"date", "ticker", "adj_close", "raw_close", table.first_of([VOLUME.name])}
    else:
        adjusted = from_wide(table)
        used = {"date", *adjusted}
    adjusted = without_empty(adjusted, table)

    def beside(own: pd.DataFrame | None, wide: Source | None, layout: Layout) -> pd.DataFrame | None:
        if wide is not None:
            if own is not None:
                raise InputError(f"{table.label} has a {layout.name} column already. Leave out {layout.name}=.")
            own = from_wide(read_table(wide, layout), allow_zero=layout is VOLUME)
        if own is not None and not np.isnan((own := own.reindex_like(adjusted)).to_numpy()).all():
            return own
        if wide is not None:
            raise InputError(
                f"{layout.name} has no {layout.value_noun} for any date and ticker of prices. Give it the same labels."
            )
        return None

    raw, shares = beside(traded[0] if traded else None, raw_close, RAW_CLOSE), beside(shares, volume, VOLUME)
    unused = [column for column in table.cells if column not in used]
    return Prices(adjusted, raw, shares, fault if shares is None else None, {table.label: unused} if unused else {})


def _volume_column(table: Table, rows: LongTable) -> pd.DataFrame | None:
    """It is no part of the layout, so that VOLUME can be a ticker, and `volumes` is no misspelling."""
    if (column := table.first_of([VOLUME.name])) is None:
        return None
    # In text, the closes tell which mark is the decimal one: whole numbers such as 1.250 cannot.
    columns = [column] if pd.api.types.is_numeric_dtype(table.cells[column]) else ["adj_close", column]
    return rows.matrices(columns, allow_zero=True, noun=VOLUME.value_noun)[-1]


def without_empty(matrix: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A day or a ticker without any price is left out, as it would be absent from a long table."""
    priced = ~np.isnan(matrix.to_numpy())
    days, tickers = priced.any(axis=1), priced.any(axis=0)
    if not days.any():
        raise InputError(f"{table.label} holds no prices. It needs rows of dates and closes below its header.")
    return matrix if days.all() and tickers.all() else matrix.loc[days, tickers]
