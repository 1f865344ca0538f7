"""Today's ranking and orders, through the backtest's own code."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.orders import plan_orders
from backtester.api.page import simulated_notice
from backtester.api.request import Data, Request, Source
from backtester.backtesting.session import open_session
from backtester.backtesting.terms import account_of, policy_of, ranking_of
from backtester.clustering.peers import PeerGroups
from backtester.data.coverage import percent_down
from backtester.data.series import read_holdings
from backtester.errors import InputError
from backtester.output import save_files
from backtester.report.formats import text_table
from backtester.report.peers import among_peers
from backtester.scoring.walk_forward import score_dates

STALE_AFTER_DAYS = 7


@dataclass(frozen=True, repr=False, eq=False)
class Picks:
    kind = "picks"

    name: str
    date: pd.Timestamp
    picks: pd.DataFrame
    orders: pd.DataFrame
    notes: list[str]
    simulated: bool

    def __repr__(self) -> str:
        best = self.picks.head(10).filter(["rank", "ticker", "name", "score", "nearest_peers"])
        tables = [text_table(best.round(3)), text_table(self.orders)]
        return "\n\n".join([f"Picks of {self.name} on {self.date:%Y-%m-%d}", *tables, "\n".join(self.notes)])

    def save(self, folder: str | Path) -> Path:
        files = {
            "picks.csv": self.picks,
            "orders.csv": self.orders,
            "notes.txt": "\n".join(self.notes) + "\n",
        }
        return save_files(folder, files | simulated_notice(self.simulated), self.kind)


def picks(
    config: Source = "demo",
    data: Data = None,
    *,
    holdings: str | Path | pd.DataFrame | Mapping[str, float] | pd.Series | None = None,
    cash: float | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Picks:
    """Score the dataset's last day, or `end`.

    `holdings` has tickers and shares. `cash` is 0 with holdings, and the config's capital without.
    """
    request = Request.of(config, data, settings, changes)
    checked = request.config()
    if isinstance(holdings, Mapping | pd.Series):
        holdings = pd.DataFrame(holdings.items(), columns=["ticker", "shares"])
    shares = pd.Series(dtype=float) if holdings is None else read_holdings(holdings)
    cash = (checked.portfolio.capital if holdings is None else 0.0) if cash is None else cash
    if not (math.isfinite(cash) and cash >= 0):
        raise InputError(f"cash should be 0 or more; got {cash}.")

    with open_session(request.dataset, jobs, cache) as session:
        strategy, timeline = session.strategy(checked), session.timeline(checked)
        today = timeline.calendar[-1]
        if len(timeline.calendar) <= (needed := strategy.history_days()):
            raise InputError(
                f"Too little history: {strategy.name} needs {needed} trading days before {today:%Y-%m-%d}."
            )
        if (covered := timeline.coverage["coverage"].iloc[-1]) < checked.min_coverage:
            raise InputError(
                f"Only {percent_down(covered)} of members have a price on {today:%Y-%m-%d}, under min_coverage = "
                f"{checked.min_coverage}. Update the data, or set end to an earlier day."
            )
        (decision,) = score_dates(strategy, timeline, pd.DatetimeIndex([today]), session.workers).decisions
    scores, dataset = decision.scores, timeline.dataset
    if scores.empty:
        raise InputError(
            f"{strategy.name} scored no company on {today:%Y-%m-%d}. Are the dataset's reports up to date?"
        )

    table = pd.DataFrame({"score": scores, "rank": np.arange(len(scores)) + 1})
    table = table.join(dataset.companies.set_index("ticker")["name"])
    table = table.join(decision.diagnostics.table(scores.index))
    if peers := decision.diagnostics.exhibit(PeerGroups):
        table = table.join(among_peers(peers))
    age = (pd.Timestamp.today().normalize() - today).days
    advice = ": update before trading" if age > STALE_AFTER_DAYS else ""
    notes = [f"The prices are those of {today:%Y-%m-%d}, {age:,} days old{advice}."]
    if pd.notna(filed := dataset.fundamentals["filed"][lambda dates: dates < today].max()):
        notes.append(f"The latest filing is of {filed:%Y-%m-%d}.")
    if today not in timeline.decisions:
        notes.append("This is not a decision day: the backtest trades once a quarter.")
    if dataset.raw_close is None:
        notes.append("The dataset has no raw_close, so share counts rest on adjusted closes.")
    if dataset.simulated:
        notes.append("The data are simulated.")
    account, policy = account_of(checked.portfolio, timeline), policy_of(checked.portfolio)
    orders = plan_orders(account, policy, ranking_of(decision, timeline), shares, cash)
    return Picks(request.name, today, table.reset_index(names="ticker"), orders, notes, dataset.simulated)
