"""Today's ranking and orders, through the backtest's own code."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.orders import opening_cash, plan_orders
from backtester.api.page import simulated_notice
from backtester.api.request import Data, Request, Source
from backtester.backtesting.session import open_session
from backtester.backtesting.terms import account_of, policy_of, ranking_of
from backtester.clustering.peers import PeerGroups
from backtester.data.holdings import Holdings, read_holdings
from backtester.output import save_files
from backtester.portfolio.overlay import exposures
from backtester.report.peers import among_peers
from backtester.report.picks import account_notes, cash_notes, data_notes, overlay_note, picks_text
from backtester.scoring.regimes import walk_regimes
from backtester.scoring.today import score_today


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
        return picks_text(self.name, self.date, self.picks, self.orders, self.notes)

    def save(self, folder: str | Path) -> Path:
        files = {"picks.csv": self.picks, "orders.csv": self.orders, "notes.txt": "\n".join(self.notes) + "\n"}
        return save_files(folder, files | simulated_notice(self.simulated), self.kind)


def picks(
    config: Source = "demo",
    data: Data = None,
    *,
    holdings: str | Path | pd.DataFrame | Mapping[str, float] | pd.Series | None = None,
    cash: float | None = None,
    join: bool = False,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Picks:
    """Score the dataset's last day, or `end`, whatever `holdout` says.

    `holdings` has tickers and shares. `cash` defaults to that among them, and to the config's capital without them.
    With `join`, the orders lead to the backtest's current book, and not to what today's ranking makes of the holdings.
    """
    request = Request.of(config, data, settings, changes)
    checked = request.config().unsealed()
    if isinstance(holdings, Mapping | pd.Series):
        holdings = pd.DataFrame(holdings.items(), columns=["ticker", "shares"])

    with open_session(request.dataset, jobs, cache) as session:
        strategy, timeline = session.strategy(checked), session.timeline(checked)
        held = None if holdings is None else read_holdings(holdings, timeline.history.tickers)
        at_hand = opening_cash(cash, held, checked.portfolio.capital)
        walk = score_today(strategy, timeline, checked, session.workers)
        (decision,) = walk.decisions
        book = session.backtest(checked, strategy, with_regimes=False).book if join else None
        overlay, context = checked.overlay, strategy.context
        regimes = overlay and walk_regimes(timeline, timeline.calendar[-overlay.hold_days :], context, session.workers)
    scores, dataset = decision.scores, timeline.dataset
    companies = dataset.companies.set_index("ticker")

    table = pd.DataFrame({"score": scores, "rank": np.arange(len(scores)) + 1})
    table = table.join(companies["name"])
    table = table.join(decision.diagnostics.table(scores.index))
    if peers := decision.diagnostics.exhibit(PeerGroups):
        table = table.join(among_peers(peers))
    account, policy = account_of(checked.portfolio, timeline), policy_of(checked.portfolio, timeline)
    shares = (held or Holdings()).shares
    orders = plan_orders(account, policy, ranking_of(decision, timeline), shares, at_hand, companies["cik"], book)
    notes = [*account_notes(held, at_hand, cash is not None, book), *cash_notes(orders, at_hand)]
    notes += [*walk.notes, *data_notes(timeline, orders)]
    if overlay and regimes is not None:
        notes.append(overlay_note(exposures(regimes, overlay.exposure.model_dump(), overlay.hold_days).iloc[-1]))
    return Picks(request.name, decision.date, table.reset_index(names="ticker"), orders, notes, dataset.simulated)
