"""Which prices to ask each vendor for, and which of the stored ones stand for a member."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

import pandas as pd

from backtester.sources.edgar import SymbolOwners
from backtester.sources.members import Member
from backtester.sources.quotes import FIRST_DAY, renewed
from backtester.sources.spells import NEAR
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent

Vendor = Callable[[str], pd.DataFrame]

MARKET_SYMBOLS = {"benchmark": "SPY", "equal_weight_fund": "RSP", "nasdaq": "^NDX", "risk_free": "^IRX"}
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
        if _days_priced(_stored("yahoo", store, member), days) < WELL_COVERED * len(days):
            yield from _downloads("tiingo", vendor, store, member, owners)


def member_quotes(store: Store, member: Member, calendar: pd.DatetimeIndex) -> pd.DataFrame | None:
    """One vendor's history: the one that prices more of the member's days."""
    days = member_days(member, calendar)
    histories = [_stored(vendor, store, member) for vendor in ("yahoo", "tiingo")]
    best = max(histories, key=lambda quotes: _days_priced(quotes, days))
    return best if _days_priced(best, days) else None


def market_table(store: Store) -> pd.DataFrame:
    stored = {name: store.table(f"market/{name}.parquet") for name in MARKET_SYMBOLS}
    closes = {name: quotes["adj_close"] for name, quotes in stored.items() if quotes is not None}
    market = pd.DataFrame(closes, index=None if closes else pd.DatetimeIndex([], name="date"))
    levels = market.where(market > 0)
    return levels.assign(risk_free=market["risk_free"] / 100) if "risk_free" in market else levels


def benchmark_days(store: Store) -> pd.DatetimeIndex:
    market = market_table(store)
    return market.index[market.reindex(columns=["benchmark"])["benchmark"].notna()]


def member_days(member: Member, calendar: pd.DatetimeIndex) -> pd.DatetimeIndex:
    days = calendar.to_numpy().astype("datetime64[D]")
    return calendar[sum((days >= spell.start) & (days < spell.end) for spell in member.spells) > 0]


def _days_priced(quotes: pd.DataFrame | None, days: pd.DatetimeIndex) -> int:
    return 0 if quotes is None else int(quotes["adj_close"].reindex(days).gt(0).sum())


def _files(vendor: str, member: Member) -> list[str]:
    """Named for the company too, so that a symbol's next owner cannot overwrite them. Latest name first."""
    symbols = dict.fromkeys(spell.symbol for spell in reversed(member.spells))
    ciks = [str(cik) for cik in reversed(member.ciks)] or [f"since{member.spells[0].start.year}"]
    return [f"{vendor}/{cik}-{symbol}.parquet" for symbol in symbols for cik in ciks]


def _stored(vendor: str, store: Store, member: Member) -> pd.DataFrame | None:
    return next((store.table(file) for file in _files(vendor, member) if store.written(file)), None)


def _downloads(name: str, vendor: Vendor, store: Store, member: Member, owners: SymbolOwners) -> Iterator[Download]:
    """One, or none if the member's symbol now belongs to another company and it has no new one."""
    if not (symbol := owners.confirmed_symbol(member)):
        symbol, vendor = owners.unclaimed_symbol(member), partial(_from_its_time, vendor, member)
    if symbol:
        fetch = partial(_renew, vendor, symbol, partial(_stored, name, store, member))
        yield Download(member.ticker, _files(name, member)[0], fetch, member.final_from)


def _renew(vendor: Vendor, symbol: str, stored: Callable[[], pd.DataFrame | None]) -> bytes:
    return renewed(stored(), vendor(symbol)).to_parquet()


def _from_its_time(vendor: Vendor, member: Member, symbol: str) -> pd.DataFrame:
    """A later owner's history begins after the company joined the index, and goes on after it left."""
    quotes, spell = vendor(symbol), member.spells[-1]
    first, last = quotes.index[0].date(), quotes.index[-1].date()
    if first - max(spell.start, date.fromisoformat(FIRST_DAY)) > NEAR and last - spell.end > NEAR:
        raise Absent
    return quotes
