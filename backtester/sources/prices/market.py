"""The series of the market as a whole, and the trading days that they show."""

from datetime import date

import pandas as pd

from backtester.sources.store import Store, last_close

MARKET_SYMBOLS = {"benchmark": "SPY", "equal_weight_fund": "RSP", "nasdaq": "^NDX", "risk_free": "^IRX"}


def market_file(name: str) -> str:
    return f"market/{name}.parquet"


def market_table(store: Store) -> pd.DataFrame:
    stored = {name: store.table(market_file(name)) for name in MARKET_SYMBOLS}
    closes = {name: quotes["adj_close"] for name, quotes in stored.items() if quotes is not None}
    market = pd.DataFrame(closes, index=None if closes else pd.DatetimeIndex([], name="date"))
    levels = market.where(market > 0)
    return levels.assign(risk_free=market["risk_free"] / 100) if "risk_free" in market else levels


def benchmark_days(store: Store) -> pd.DatetimeIndex:
    quotes = store.table(market_file("benchmark"))
    return pd.DatetimeIndex([] if quotes is None else quotes.index[quotes["adj_close"] > 0], name="date")


def trading_days(store: Store, start: date) -> pd.DatetimeIndex:
    """The benchmark's days, so that a vendor's stray holiday bar adds none. Weekdays where it has none."""
    known = benchmark_days(store)
    days = pd.bdate_range(start, last_close().date(), name="date", unit="ns")
    return days[days.isin(known) | (days < known[0]) | (days > known[-1])] if len(known) else days
