"""Headers of several rows, as yfinance saves them. Of a field for each series, the closes are kept."""

from collections.abc import Sequence

from backtester.errors import InputError
from backtester.tables.headers import UNUSED, letters

STACKED_ROWS = 3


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
