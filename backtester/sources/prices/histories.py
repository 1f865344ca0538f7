"""The vendors' stored price histories, and how much of a member's time they cover."""

from dataclasses import replace

import pandas as pd

from backtester.sources.membership.members import Member
from backtester.sources.prices.quotes import COLUMNS, without_blanks, without_padding
from backtester.sources.store import Store

LONG_BREAK = pd.Timedelta(days=30)


def stored_history(vendor: str, store: Store, member: Member) -> pd.DataFrame | None:
    """A vendor's quotes table of a member, cleaned. Of several symbols' tables, the one with most of its days."""
    copies = [(latest_copy(vendor, store, member), member)]
    copies += [(store.table(old_symbol_file(vendor, then)), then) for then in under_each_symbol(member)]
    histories = [cleaned(vendor, quotes, then) for quotes, then in copies if quotes is not None]
    return max(histories, key=lambda quotes: len(member_days(member, pd.DatetimeIndex(quotes.index))), default=None)


def latest_copy(vendor: str, store: Store, member: Member) -> pd.DataFrame | None:
    """What a vendor sent for the member's present symbol, as stored."""
    return next((store.table(file) for file in history_files(vendor, member) if store.written(file)), None)


def cleaned(vendor: str, quotes: pd.DataFrame, member: Member) -> pd.DataFrame:
    """Tiingo pads a dead company's history, and may go on, after a break, with the symbol's next owner."""
    quotes = without_blanks(quotes.reindex(columns=COLUMNS))
    if vendor != "tiingo":
        return quotes
    quotes = without_padding(quotes)
    days = quotes.index.to_series()
    resumed = (days.diff() > LONG_BREAK) & (days.dt.date > member.spells[-1].end)
    return quotes[~resumed.cummax()]


def under_each_symbol(member: Member) -> list[Member]:
    """The member as it was under each of its symbols, with those spells only."""
    symbols = dict.fromkeys(spell.symbol for spell in member.spells)
    return [replace(member, spells=tuple(s for s in member.spells if s.symbol == symbol)) for symbol in symbols]


def old_symbol_file(vendor: str, member: Member) -> str:
    """Apart from the successor's history: shares from before a bankruptcy are another security."""
    return history_files(f"{vendor}-old", member)[0]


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
