"""Building or updating the S&P 500 dataset.

1. Each service's due downloads go into the store, one file at a time. A service that fails or blocks us
   is noted, and the others carry on.
2. The dataset is built afresh from the store alone, so it never depends on how the runs were cut up.
"""

import os
import sys
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from backtester.errors import InputError
from backtester.sources import factors, fails, wiki as wiki_table
from backtester.sources.assembly import KIND, assemble, publish
from backtester.sources.edgar import delistings, facts, owners
from backtester.sources.edgar.client import sec_client
from backtester.sources.membership import lists
from backtester.sources.membership.members import Member
from backtester.sources.prices import due
from backtester.sources.prices.market import market_table, trading_days
from backtester.sources.prices.quotes import FIRST_DAY
from backtester.sources.store import Download, Outcome, Store, last_close
from backtester.sources.summary import Fetched
from backtester.sources.tiingo import FREE_PER_HOUR, TOKEN_VARIABLE, Tiingo
from backtester.sources.web import Client

BYTES_PER_COMPANY = 600_000  # a rough guess at its facts and its prices, compressed


def fetch_sp500(
    out: str | Path = "data/sp500",
    *,
    contact: str | None = None,
    start: str | date = "2007-01-01",
    tiingo_token: str | None = None,
    tiingo_per_hour: int = FREE_PER_HOUR,
    jobs: int = -1,
    wiki: str | Path | None = None,
    wait: bool = False,
) -> Fetched:
    """Write a dataset of the index's members since `start` to `out`, or bring it up to date.

    `contact` is the email address that the SEC requires (default: `BACKTESTER_CONTACT`). With a
    `tiingo_token` (default: `TIINGO_API_KEY`), Tiingo comes before the two archives for the members
    that Yahoo lacks, and `wait` sits out its hourly quota. `wiki` is your own copy of the WIKI table, as a zip
    or CSV file. `jobs` processes parse the filings. Print the result to see coverage and what is still to fetch.
    """
    from backtester.sources.yahoo import Yahoo  # yfinance is slow to import

    out, start = Path(out).expanduser(), _first_day(start)
    if jobs == 0:
        raise InputError("jobs must be a number of processes, or -1 for one on each core; got 0.")
    own_copy = None if wiki is None else Path(wiki).expanduser()
    if own_copy and not own_copy.is_file():
        raise InputError(f"{own_copy} is not a file. Give --wiki the WIKI table's zip or CSV file, or leave it out.")
    sec = sec_client(contact)
    token = (tiingo_token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    tiingo = Tiingo(token, tiingo_per_hour, wait) if token else None
    store = Store(out, KIND, fresh_from=last_close())

    outcomes = [store.update("Membership", lists.downloads(Client(), store))]
    if not (members := lists.stored_members(store, start)):
        raise _nothing_to_build_on("membership lists", outcomes[-1])
    print(_announcement(sec, store, members, start, own_copy), file=sys.stderr)
    outcomes += _ask_sec(sec, store, members, start)
    holders = owners.SymbolOwners(store, members)
    with Yahoo() as session:
        yahoo = store.update("Yahoo", due.yahoo_downloads(session.quotes, store, members, holders))
    outcomes += [yahoo, store.update("Factors", factors.downloads(Client(), store))]
    if own_copy or start <= wiki_table.LAST_DAY:
        outcomes.append(wiki_table.update(Client(), store, members, own_copy=own_copy))
    calendar = trading_days(store, start)
    if tiingo:
        # Tiingo's quota is too scarce to spend on what Yahoo has merely not answered yet.
        answered = [member for member in members if member.ticker not in yahoo.unfinished]
        gaps = due.tiingo_downloads(partial(tiingo.quotes, store), store, answered, holders, calendar)
        outcomes.append(store.update("Tiingo", gaps))

    assembled = assemble(store, members, calendar, set(yahoo.unfinished), jobs)
    if "prices" not in assembled.tables:
        raise _nothing_to_build_on("prices", yahoo)
    fund = market_table(store).get("equal_weight_fund")
    return Fetched.of(out, outcomes, publish(assembled.tables, out), assembled, fund)


def _edgar_downloads(sec: Client, store: Store, members: list[Member]) -> list[Download]:
    return [owners.download(sec), *facts.downloads(sec, store, members)]


def _announcement(sec: Client, store: Store, members: list[Member], start: date, own_copy: Path | None) -> str:
    companies = sum(map(store.is_due, _edgar_downloads(sec, store, members)))
    sizes = {
        "reports and prices": companies * BYTES_PER_COMPANY,
        "the WIKI table": wiki_table.bytes_due(store, own_copy) if start <= wiki_table.LAST_DAY else 0,
        "fails-to-deliver files": fails.bytes_due(store, start),
    }
    parts = ", ".join(f"{size / 1e6:,.0f} MB of {name}" for name, size in sizes.items() if size)
    return (
        f"About {sum(sizes.values()) / 1e6:,.0f} MB to download: {parts}."
        if parts
        else "Little or nothing to download."
    )


def _ask_sec(sec: Client, store: Store, members: list[Member], start: date) -> list[Outcome]:
    """Once the SEC has stopped us, asking for anything else would prolong the block."""
    steps = {
        "SEC EDGAR": lambda name: store.update(name, _edgar_downloads(sec, store, members)),
        "SEC 8-K filings": lambda name: store.update(name, delistings.downloads(sec, store, members)),
        fails.SERVICE: lambda name: fails.update(sec, store, start),
    }
    outcomes: list[Outcome] = []
    for name, step in steps.items():
        stopped = any(outcome.stopped for outcome in outcomes)
        outcomes.append(
            Outcome(name, waiting=["all"], stopped="not asked, as the SEC had stopped") if stopped else step(name)
        )
    return outcomes


def _first_day(start: str | date) -> date:
    try:
        day = pd.to_datetime(str(start), format="ISO8601").date()
        if date.fromisoformat(FIRST_DAY) <= day < last_close().date():
            return day
    except (ValueError, TypeError):
        pass
    raise InputError(f"start must be a past date from {FIRST_DAY} on, such as 2010-01-01; got '{start}'.")


def _nothing_to_build_on(what: str, outcome: Outcome) -> InputError:
    return InputError(
        f"Got no {what}, so there is no dataset yet.\n{outcome}\n"
        "Check your connection and run this again: what was fetched is kept."
    )
