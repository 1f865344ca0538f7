"""Which prices to ask each vendor for."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

import pandas as pd

from backtester.sources.edgar import SymbolOwners
from backtester.sources.histories import (
    MARKET_SYMBOLS,
    benchmark_days,
    days_priced,
    history_files,
    member_days,
    stored_history,
)
from backtester.sources.members import Member
from backtester.sources.quotes import FIRST_DAY, renewed
from backtester.sources.spells import NEAR
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent

Vendor = Callable[[str], pd.DataFrame]

WELL_COVERED = 0.95  # of a member's days in the index


def yahoo_downloads(vendor: Vendor, store: Store, members: list[Member], owners: SymbolOwners) -> Iterator[Download]:
    for name, symbol in MARKET_SYMBOLS.items():
        file = f"market/{name}.parquet"
        yield Download(symbol, file, partial(_renew, vendor, symbol, partial(store.table, file)))
    for member in members:
        yield from _downloads("yahoo", vendor, store, member, owners)


def tiingo_downloads(
    vendor: Vendor, store: Store, members: list[Member], owners: SymbolOwners, calendar: pd.DatetimeIndex
) -> Iterator[Download]:
    """The members that Yahoo lacks. The latest leavers come first: they move the honest start back."""
    if len(known := benchmark_days(store)):
        calendar = calendar[calendar <= known[-1]]
    for member in sorted(members, key=lambda member: member.spells[-1].end, reverse=True):
        days = member_days(member, calendar)
        if days_priced(stored_history("yahoo", store, member), days) < WELL_COVERED * len(days):
            yield from _downloads("tiingo", vendor, store, member, owners)


def _downloads(name: str, vendor: Vendor, store: Store, member: Member, owners: SymbolOwners) -> Iterator[Download]:
    """One, or none if the member's symbol now belongs to another company and it has no new one."""
    if not (symbol := owners.confirmed_symbol(member)):
        symbol, vendor = owners.unclaimed_symbol(member), partial(_from_its_time, vendor, member)
    if symbol:
        fetch = partial(_renew, vendor, symbol, partial(stored_history, name, store, member))
        yield Download(member.ticker, history_files(name, member)[0], fetch, member.final_from)


def _renew(vendor: Vendor, symbol: str, stored: Callable[[], pd.DataFrame | None]) -> bytes:
    return renewed(stored(), vendor(symbol)).to_parquet()


def _from_its_time(vendor: Vendor, member: Member, symbol: str) -> pd.DataFrame:
    """A later owner's history begins after the company joined the index, and goes on after it left."""
    quotes, spell = vendor(symbol), member.spells[-1]
    first, last = quotes.index[0].date(), quotes.index[-1].date()
    if first - max(spell.start, date.fromisoformat(FIRST_DAY)) > NEAR and last - spell.end > NEAR:
        raise Absent
    return quotes
