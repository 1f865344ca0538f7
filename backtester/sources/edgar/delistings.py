"""What holders got when a company's prices ended, from the items of its 8-K filings."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import pandas as pd

from backtester.data.history import MAX_GAP_DAYS
from backtester.sources.edgar.client import ask_sec
from backtester.sources.membership.members import Member
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent, Client, Failed

BANKRUPTCY = {"1.03"}  # or receivership
MERGER = {"2.01", "3.01", "5.01"}  # a deal closed, the listing ended and control changed; each alone is routine
WINDOW = timedelta(days=30)  # either side of the last price
LIST_LAG = timedelta(days=365)  # the lists may record a removal this long after the event


class Event(NamedTuple):
    day: str  # ISO
    items: list[str]


def downloads(sec: Client, store: Store, members: list[Member]) -> Iterator[Download]:
    """The 8-K items of each former member, from shortly before it left the index."""
    for member in members:
        if member.ciks and not member.is_current:
            fetch = partial(_fetch, sec, member.ciks[-1], member.spells[-1].end - LIST_LAG)
            yield Download(member.ticker, _file(member), fetch, member.final_from)


def delistings_table(store: Store, members: list[Member], prices: pd.DataFrame) -> pd.DataFrame:
    """`ticker, date, return`: -1 where prices end within 30 days of a bankruptcy, and 0 of a merger.

    `prices` is the long table. A row is dated the trading day after the last price. A company that was priced
    in the table's last `MAX_GAP_DAYS` days gets none, since it may yet trade again.
    """
    days = pd.DatetimeIndex(prices["date"].unique()).sort_values()
    last_priced = prices.dropna(subset="adj_close").groupby("ticker")["date"].max()
    rows = []
    for member in members:
        if member.ciks and member.ticker in last_priced and (stored := store.read(_file(member))):
            last = last_priced[member.ticker]
            later = days[days > last]
            gain = _payout([Event(*event) for event in json.loads(stored)], last.date())
            if gain is not None and len(later) > MAX_GAP_DAYS:
                rows.append((member.ticker, later[0], gain))
    return pd.DataFrame(rows, columns=["ticker", "date", "return"])


def _payout(events: list[Event], last: date) -> float | None:
    """Bankruptcy comes first, as a sale out of it has a merger's items too and pays the owners nothing."""
    items = {item for event in events if abs(date.fromisoformat(event.day) - last) <= WINDOW for item in event.items}
    if items >= BANKRUPTCY:
        return -1.0
    return 0.0 if items >= MERGER else None


def _file(member: Member) -> str:
    """Share classes have one CIK, but may leave years apart and so need different pages."""
    return f"events/CIK{member.ciks[-1]:010d}-{member.spells[-1].end}.json"


def _fetch(sec: Client, cik: int, since: date) -> bytes:
    def first_page(content: bytes) -> tuple[list[Event], list[str]]:
        filings = json.loads(content)["filings"]
        older = [page["name"] for page in filings.get("files", ()) if page["filingTo"] >= since.isoformat()]
        return _events(filings["recent"]), older

    events, older = ask_sec(sec, "edgar", f"/submissions/CIK{cik:010d}.json", first_page)
    for name in older:
        try:
            events += ask_sec(sec, "edgar", f"/submissions/{name}", lambda content: _events(json.loads(content)))
        except Absent:
            raise Failed("a page of its older filings is missing") from None
    return json.dumps(events).encode()


def _events(page: dict[str, list[str]]) -> list[Event]:
    """A page holds parallel arrays. An 8-K is dated by its event, where it gives that day."""
    filings = zip(page["form"], page["reportDate"], page["filingDate"], page["items"], strict=True)
    return [
        Event(date.fromisoformat(happened or filed).isoformat(), items.replace(",", " ").split())
        for form, happened, filed, items in filings
        if form.startswith("8-K") and items
    ]
