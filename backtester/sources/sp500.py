"""Building or updating the S&P 500 dataset.

1. Each service's due downloads go into the store, one file at a time. A service that fails or blocks us
   is noted, and the others carry on.
2. The dataset is built afresh from the store alone, so it never depends on how the runs were cut up.
"""

import os
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from backtester.errors import InputError
from backtester.sources import edgar, factors, lists, prices, requests_due
from backtester.sources.assembly import KIND, assemble, publish, trading_days
from backtester.sources.quotes import FIRST_DAY
from backtester.sources.store import Outcome, Store, last_close
from backtester.sources.summary import Fetched
from backtester.sources.tiingo import FREE_PER_HOUR, TOKEN_VARIABLE, Tiingo
from backtester.sources.web import Client


def fetch_sp500(
    out: str | Path = "data/sp500",
    *,
    contact: str | None = None,
    start: str | date = "2007-01-01",
    tiingo_token: str | None = None,
    tiingo_per_hour: int = FREE_PER_HOUR,
    jobs: int = -1,
) -> Fetched:
    """Write a format 1 dataset of the index's members since `start` to `out`, or bring it up to date.

    `contact` is the email address that the SEC requires (default: `BACKTESTER_CONTACT`). With a
    `tiingo_token` (default: `TIINGO_API_KEY`), Tiingo fills in the members that Yahoo lacks. `jobs`
    processes parse the filings. Print the result to see coverage and what is still to fetch.
    """
    from backtester.sources.yahoo import Yahoo  # yfinance is slow to import

    out, start = Path(out).expanduser(), _first_day(start)
    if jobs == 0:
        raise InputError("jobs must be a number of processes, or -1 for one on each core; got 0.")
    sec = edgar.sec_client(contact or os.environ.get(edgar.CONTACT_VARIABLE))
    token = (tiingo_token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    tiingo = Tiingo(token, tiingo_per_hour) if token else None
    store = Store(out, KIND, fresh_from=last_close())

    outcomes = [store.update("Membership", lists.downloads(Client(), store))]
    if not (members := lists.stored_members(store, start)):
        raise _nothing_to_build_on("membership lists", outcomes[-1])
    outcomes.append(store.update("SEC EDGAR", edgar.downloads(sec, store, members)))
    owners = edgar.SymbolOwners(store, members)
    with Yahoo() as session:
        yahoo = store.update("Yahoo", requests_due.yahoo_downloads(session.quotes, store, members, owners))
    outcomes.append(yahoo)
    calendar = trading_days(store, start)
    if tiingo:
        # Tiingo's quota is too scarce to spend on what Yahoo has merely not answered yet.
        answered = [member for member in members if member.ticker not in yahoo.unfinished]
        gaps = requests_due.tiingo_downloads(partial(tiingo.quotes, store), store, answered, owners, calendar)
        outcomes.append(store.update("Tiingo", gaps))
    outcomes.append(store.update("Factors", factors.downloads(Client(), store)))

    tables = assemble(store, members, calendar, set(yahoo.unfinished), jobs)
    if "prices" not in tables:
        raise _nothing_to_build_on("prices", yahoo)
    return Fetched.of(out, outcomes, publish(tables, out), prices.market_table(store).get("equal_weight_fund"))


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
