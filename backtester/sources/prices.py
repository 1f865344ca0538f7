"""Which of the stored prices stand for a member."""

import pandas as pd

from backtester.sources.histories import MARKET_SYMBOLS, days_priced, member_days, stored_history
from backtester.sources.members import Member
from backtester.sources.store import Store


def member_quotes(store: Store, member: Member, calendar: pd.DatetimeIndex) -> pd.DataFrame | None:
    """One vendor's history: the one that prices more of the member's days."""
    days = member_days(member, calendar)
    histories = [stored_history(vendor, store, member) for vendor in ("yahoo", "tiingo")]
    best = max(histories, key=lambda quotes: days_priced(quotes, days))
    return best if days_priced(best, days) else None


def market_table(store: Store) -> pd.DataFrame:
    stored = {name: store.table(f"market/{name}.parquet") for name in MARKET_SYMBOLS}
    closes = {name: quotes["adj_close"] for name, quotes in stored.items() if quotes is not None}
    market = pd.DataFrame(closes, index=None if closes else pd.DatetimeIndex([], name="date"))
    levels = market.where(market > 0)
    return levels.assign(risk_free=market["risk_free"] / 100) if "risk_free" in market else levels
