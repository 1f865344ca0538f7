"""The data that a run stood on, and what in them or in its trading a reader should know."""

import datetime
from typing import Annotated

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.data.checks.blemishes import blemishes
from backtester.record import OMITTED_IF_NONE, Figure, Record


class Blemish(Record):
    ticker: str
    date: datetime.date
    kind: str
    detail: str


class DataFigures(Record):
    name: str
    simulated: bool
    has_membership: bool
    coverage: Figure  # means over the traded decisions
    lowest_coverage: Figure
    share_scored: Figure
    weekend_days: Annotated[Figure | None, OMITTED_IF_NONE] = None  # the share of the run's days
    undated_filings: Figure  # the share of the filings that it could see
    blemishes: list[Blemish]


def data_figures(backtest: Backtest, decisions: pd.DataFrame) -> DataFigures:
    dataset = backtest.timeline.dataset
    first, last = decisions["date"].iloc[[0, -1]]
    filings = dataset.fundamentals[dataset.fundamentals["period_end"].between(first - pd.DateOffset(years=1), last)]
    traded = decisions[decisions["traded"]]
    return DataFigures(
        name=dataset.name,
        simulated=dataset.simulated,
        has_membership=dataset.membership is not None,
        coverage=traded["coverage"].mean(),
        lowest_coverage=traded["coverage"].min(),
        share_scored=traded["share_scored"].mean(),
        weekend_days=(backtest.equity["date"].dt.day_of_week > 4).mean(),
        undated_filings=filings["filed"].isna().mean(),
        blemishes=_blemishes_held(backtest).to_dict("records"),
    )


def _blemishes_held(backtest: Backtest) -> pd.DataFrame:
    """The blemishes in the data that fall while the company was held, or just before it was chosen."""
    holdings = backtest.holdings
    found = blemishes(backtest.timeline.dataset, holdings["ticker"].unique())
    found = found[found["date"] <= backtest.timeline.calendar[-1]]
    dates = backtest.timeline.decisions
    held = set(zip(dates.get_indexer(holdings["date"]), holdings["ticker"], strict=True))
    following = dates.searchsorted(found["date"])
    touches = [
        (after, ticker) in held or (after - 1, ticker) in held
        for after, ticker in zip(following, found["ticker"], strict=True)
    ]
    return found[np.array(touches, dtype=bool)]


def run_notes(backtest: Backtest) -> list[str]:
    history, notes = backtest.timeline.history, []
    if backtest.config.overlay and backtest.regimes is None:
        notes.append("[overlay] was skipped: the dataset's market table has no nasdaq column.")
    elif backtest.regimes is not None and (unknown := backtest.regimes.isna().sum()) > 5:
        notes.append(f"{unknown} days have no Nasdaq regime; the overlay keeps its last exposure on them, at first 1.")
    if lapsed := backtest.book.lapsed_orders:
        notes.append(f"{lapsed} order{'s' * (lapsed > 1)} to buy or rebalance lapsed for want of a price on the day.")
    if backtest.benchmark is None:
        notes.append("There is no benchmark: the dataset's market table has none that spans the run.")
    if history.market_series("risk_free") is None:
        notes.append("The dataset has no risk_free rate, so cash earns nothing and Sharpe ratios take it as 0.")
    return notes
