"""Faults in tables that read well: values that cannot be true, and tickers that miss their prices."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from backtester.data.schema import FRENCH_RATE

MAX_RATE = 0.25  # US bills peaked at 17%, so anything higher is a percentage
MAX_TYPICAL_FACTOR_MOVE = 0.05
TICKER_TABLES = ("fundamentals", "membership", "splits", "delistings", "companies", "sectors", "daily")


def find_faults(name: str, tables: Mapping[str, Any]) -> Iterator[str]:
    """A message for each fault of the named table. `tables` are a dataset's fields."""
    checks = {"fundamentals": _early_filings, "market": _rate_in_percent, "factors": _factors_in_percent}
    if name in checks:
        yield from checks[name](tables[name])
    if name in TICKER_TABLES and "adj_close" in tables:
        tickers = pd.Index(tables[name]["ticker"].unique()).astype("str")
        yield from _stray_tickers(name, tickers, tables["adj_close"].columns)
    if name == "daily" and "volume" in tables[name] and tables.get("volume") is not None:
        yield "it has a volume column, and so have the prices. Rename or remove this one."


def _early_filings(reports: pd.DataFrame) -> Iterator[str]:
    early = reports[reports["filed"] < reports["period_end"]]
    if len(early):
        cases = [
            f"{row.ticker} for {row.period_end:%Y-%m-%d}, filed {row.filed:%Y-%m-%d}"
            for row in early.head(5).itertuples()
        ]
        more = f"; and {len(early) - 5:,} more" if len(early) > 5 else ""
        yield (
            f"filed is before period_end, which would show the future ({'; '.join(cases)}{more}). "
            "Correct filed, or clear it."
        )


def _rate_in_percent(market: pd.DataFrame) -> Iterator[str]:
    if "risk_free" in market and len(high := market["risk_free"][market["risk_free"].abs() > MAX_RATE]):
        yield (
            f"risk_free is {high.iloc[0]:g} on {high.index[0]:%Y-%m-%d}, which looks like percent. "
            "Give the annual rate as a decimal: divide the column by 100."
        )


def _factors_in_percent(factors: pd.DataFrame) -> Iterator[str]:
    typical = factors.drop(columns=FRENCH_RATE, errors="ignore").abs().median()
    if len(large := typical[typical > MAX_TYPICAL_FACTOR_MOVE]):
        yield (
            f"{large.index[0]} moves by {large.iloc[0]:g} on a typical day, which looks like percent. "
            "Give daily returns as decimals: divide them by 100."
        )


def _stray_tickers(table: str, tickers: pd.Index, priced: pd.Index) -> Iterator[str]:
    """A dead company may lack prices. BRK-B beside BRK.B, or a whole table of strangers, is a mistake."""
    unlisted = priced.difference(tickers)
    spelt = dict(zip(_loosely(unlisted), unlisted, strict=True))
    unpriced = tickers.difference(priced)
    pairs = [(t, spelt[form]) for t, form in zip(unpriced, _loosely(unpriced), strict=True) if form in spelt]
    if pairs:
        more = f" ({len(pairs):,} tickers are like this)" if len(pairs) > 1 else ""
        yield f"the ticker '{pairs[0][0]}' is '{pairs[0][1]}' in prices{more}. Spell it one way."
    elif table == "membership" and tickers.empty:
        yield "there are no members. Add rows, or leave the table out to make every priced ticker one."
    elif table in ("membership", "fundamentals", "sectors", "daily") and 0 < len(unpriced) == len(tickers):
        yield (
            f"none of its tickers ({', '.join(tickers[:3])} ...) is in prices ({', '.join(priced[:3])} ...). "
            "Use the same tickers in every table."
        )


def _loosely(tickers: pd.Index) -> pd.Index:
    return (
        tickers.str.normalize("NFKC")
        .str.upper()
        .str.replace(r"[-/_ ]", ".", regex=True)
        .str.lstrip("0")
        .str.rstrip(".")
    )
