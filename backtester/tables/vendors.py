"""Vendors' own shapes: yfinance's headers of several rows, and statements whose every row is tagged."""

from collections.abc import Sequence

from backtester.errors import InputError
from backtester.tables.headers import UNUSED, letters

STACKED_ROWS = 3
DATA_TAG = "Data"


def is_tagged(row: Sequence[str]) -> bool:
    """Whether a header begins with its section's title and the word Header, as Interactive Brokers' do."""
    return len(row) > 2 and row[1] == "Header"


def is_stacked(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first three rows begin with Price and Ticker, in either order, and then Date."""
    corner = [letters(row[0]) if row else "" for row in rows[:STACKED_ROWS]]
    return sorted(corner[:2]) == ["price", "ticker"] and corner[2:] == ["date"]


def flatten(upper: Sequence[str], lower: Sequence[str], label: str) -> list[str]:
    """One header from a level of fields and one of series, in either order: each close under its series' name."""
    for wanted in ("adjclose", "close"):  # yfinance leaves out Adj Close when Close is adjusted
        for fields, series in ((upper, lower), (lower, upper)):
            if wanted in map(letters, fields):
                return [name if letters(f) == wanted else UNUSED for f, name in zip(fields, series, strict=False)]
    raise InputError(f"{label} has two levels of column names, and no Close among them. Keep one level.")
