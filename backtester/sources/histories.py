"""The vendors' stored price histories, and how much of a member's time they cover."""

import pandas as pd

from backtester.sources.members import Member
from backtester.sources.store import Store

MARKET_SYMBOLS = {"benchmark": "SPY", "equal_weight_fund": "RSP", "nasdaq": "^NDX", "risk_free": "^IRX"}


def stored_history(vendor: str, store: Store, member: Member) -> pd.DataFrame | None:
    return next((store.table(file) for file in history_files(vendor, member) if store.written(file)), None)


def history_files(vendor: str, member: Member) -> list[str]:
    """Named for the company too, so that a symbol's next owner cannot overwrite them. Latest name first."""
    symbols = dict.fromkeys(spell.symbol for spell in reversed(member.spells))
    ciks = [str(cik) for cik in reversed(member.ciks)] or [f"since{member.spells[0].start.year}"]
    return [f"{vendor}/{cik}-{symbol}.parquet" for symbol in symbols for cik in ciks]


def member_days(member: Member, calendar: pd.DatetimeIndex) -> pd.DatetimeIndex:
    days = calendar.to_numpy().astype("datetime64[D]")
    return calendar[sum((days >= spell.start) & (days < spell.end) for spell in member.spells) > 0]


def days_priced(quotes: pd.DataFrame | None, days: pd.DatetimeIndex) -> int:
    return 0 if quotes is None else int(quotes["adj_close"].reindex(days).gt(0).sum())


def benchmark_days(store: Store) -> pd.DatetimeIndex:
    quotes = store.table("market/benchmark.parquet")
    return pd.DatetimeIndex([] if quotes is None else quotes.index[quotes["adj_close"] > 0], name="date")
