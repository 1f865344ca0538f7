"""Which prices to ask each vendor for."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial

import pandas as pd

from backtester.sources.edgar.owners import SymbolOwners
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import NEAR
from backtester.sources.prices.histories import (
    cleaned,
    days_priced,
    history_files,
    latest_copy,
    member_days,
    old_symbol_file,
    stored_history,
    under_each_symbol,
)
from backtester.sources.prices.market import MARKET_SYMBOLS, benchmark_days, market_file
from backtester.sources.prices.quotes import FIRST_DAY, renewed
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent

Vendor = Callable[[str], pd.DataFrame]

WELL_COVERED = 0.95  # of a member's days in the index
RECENT_DAYS = 60  # trading days in which a missing price may yet arrive
TIINGO_FIRST_DAYS = (date(2006, 12, 28), date(2016, 1, 4))  # on which many of its histories begin, whatever their age
LONG_BEFORE = timedelta(days=365)


def yahoo_downloads(vendor: Vendor, store: Store, members: list[Member], owners: SymbolOwners) -> Iterator[Download]:
    """The market's series and every member. A history that lacks a recent day is due, however new it is."""
    files = {symbol: market_file(name) for name, symbol in MARKET_SYMBOLS.items()}
    market = {symbol: _closes(store.table(file)) for symbol, file in files.items()}
    closes = {member.ticker: _closes(latest_copy("yahoo", store, member)) for member in members}
    recent = _recent_days(market[MARKET_SYMBOLS["benchmark"]], [closes[m.ticker] for m in members if m.is_current])
    for symbol, file in files.items():
        # Bills have holidays of their own, and their last rate serves.
        days = recent[-1:] if symbol == MARKET_SYMBOLS["risk_free"] else recent
        fetch = partial(_renew, vendor, symbol, partial(store.table, file))
        yield Download(symbol, file, fetch, short=_lacks(market[symbol], days))
    for member in members:
        if download := _download("yahoo", vendor, store, member, owners):
            yield download._replace(short=_lacks(closes[member.ticker], member_days(member, recent)))


def tiingo_downloads(
    vendor: Vendor, store: Store, members: list[Member], owners: SymbolOwners, calendar: pd.DatetimeIndex
) -> Iterator[Download]:
    """The members that Yahoo lacks. The latest leavers come first: they move the honest start back.

    A company that came out of bankruptcy has new shares under a new symbol, so its old ones are asked for too.
    """
    if len(known := benchmark_days(store)):
        calendar = calendar[calendar <= known[-1]]
    spells = sorted((spell for member in members for spell in member.spells), key=lambda spell: spell.end)
    last_use = {spell.symbol: spell.end for spell in spells}
    for member in sorted(members, key=lambda member: member.spells[-1].end, reverse=True):
        yahoo = stored_history("yahoo", store, member)
        if _well_covered(yahoo, member, calendar):
            continue
        present = _symbol(member, owners)
        if download := _download("tiingo", vendor, store, member, owners):
            yield download._replace(question=present or "")
        for then in under_each_symbol(member):
            symbol = owners.unclaimed_symbol(then) if last_use[then.symbol] == then.spells[-1].end else None
            if symbol and symbol != present and not _well_covered(yahoo, then, calendar):
                file = old_symbol_file("tiingo", then)
                fetch = partial(
                    _renew, partial(_from_its_time, "tiingo", vendor, then), symbol, partial(store.table, file)
                )
                yield Download(f"{member.ticker} (as {symbol})", file, fetch, then.final_from)


def _closes(quotes: pd.DataFrame | None) -> pd.Series:
    return pd.Series(index=pd.DatetimeIndex([]), dtype=float) if quotes is None else quotes["adj_close"].copy()


def _recent_days(benchmark: pd.Series, living: list[pd.Series]) -> pd.DatetimeIndex:
    """The last days listed, with a price or not, for the benchmark or for half of the living members."""
    counts = Counter(day for closes in living for day in closes.index[-RECENT_DAYS:])
    common = [day for day, count in counts.items() if 2 * count >= len(living)]
    return pd.DatetimeIndex(sorted({*benchmark.index[-RECENT_DAYS:], *common})[-RECENT_DAYS:])


def _lacks(closes: pd.Series, days: pd.DatetimeIndex) -> bool:
    """Whether one of `days` since the history began, or its own last bar after them, has no price."""
    if closes.empty or days.empty:
        return False
    wanted = days[days >= closes.index[0]].union(closes.index[closes.index > days[-1]][-1:])
    return bool(closes.reindex(wanted).isna().any())


def _well_covered(quotes: pd.DataFrame | None, member: Member, calendar: pd.DatetimeIndex) -> bool:
    days = member_days(member, calendar)
    return days_priced(quotes, days) >= WELL_COVERED * len(days)


def _symbol(member: Member, owners: SymbolOwners) -> str | None:
    return owners.confirmed_symbol(member) or owners.unclaimed_symbol(member)


def _download(name: str, vendor: Vendor, store: Store, member: Member, owners: SymbolOwners) -> Download | None:
    """None if the member's symbol now belongs to another company and it has no new one."""
    if not (symbol := _symbol(member, owners)):
        return None
    if not owners.confirmed_symbol(member):
        vendor = partial(_from_its_time, name, vendor, member)
    fetch = partial(_renew, vendor, symbol, partial(latest_copy, name, store, member))
    return Download(member.ticker, history_files(name, member)[0], fetch, member.final_from)


def _renew(vendor: Vendor, symbol: str, stored: Callable[[], pd.DataFrame | None]) -> bytes:
    return renewed(stored(), vendor(symbol)).to_parquet()


def _from_its_time(name: str, vendor: Vendor, member: Member, symbol: str) -> pd.DataFrame:
    """A later owner's history begins after the company joined the index, and goes on after it left.

    Tiingo's own records often begin late, so there a late start is no evidence if it falls on one of its usual
    first days, or long before the company left.
    """
    quotes, spell = vendor(symbol), member.spells[-1]
    first, last = (day.date() for day in cleaned(name, quotes, member).index[[0, -1]])
    late = first - max(spell.start, date.fromisoformat(FIRST_DAY)) > NEAR
    excused = name == "tiingo" and (first in TIINGO_FIRST_DAYS or spell.end - first > LONG_BEFORE)
    if first >= spell.end or (late and not excused and last - spell.end > NEAR):
        raise Absent
    return quotes
