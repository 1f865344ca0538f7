"""The data that a run stood on."""

import datetime
from typing import Annotated

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.backtesting.backtest import Backtest
from backtester.data.checks.blemishes import blemishes
from backtester.record import OMITTED_IF_NONE, Figure, Record


class Blemish(Record):
    ticker: str
    date: datetime.date
    kind: str
    detail: str


class DataFigures(Record, extra="allow"):  # a stored result may have more
    name: str
    benchmark_name: Annotated[str | None, OMITTED_IF_NONE] = None
    simulated: bool
    has_membership: bool
    coverage: Figure  # means over the traded decisions
    lowest_coverage: Figure
    share_scored: Figure
    undated_filings: Figure  # the share of the filings that it could see
    blemishes: list[Blemish]
    cashed_at_last_price: Annotated[int | None, OMITTED_IF_NONE] = None  # holdings, for want of a delisting
    undated_sectors: Annotated[float | None, OMITTED_IF_NONE] = None


def data_figures(backtest: Backtest, decisions: pd.DataFrame) -> DataFigures:
    dataset = backtest.timeline.dataset
    first, last = decisions["date"].iloc[[0, -1]]
    filings = dataset.fundamentals[dataset.fundamentals["period_end"].between(first - pd.DateOffset(years=1), last)]
    traded = decisions[decisions["traded"]]
    return DataFigures(
        name=dataset.name,
        benchmark_name=" ".join((dataset.benchmark_name or "").split()) or None,
        simulated=dataset.simulated,
        has_membership=dataset.membership is not None,
        coverage=traded["coverage"].mean(),
        lowest_coverage=traded["coverage"].min(),
        share_scored=traded["share_scored"].mean(),
        undated_filings=filings["filed"].isna().mean(),
        blemishes=_blemishes_held(backtest).to_dict("records"),
        cashed_at_last_price=backtest.book.cashed_at_last_price,
        undated_sectors=share_of_sectors_undated(backtest.book),
    )


def share_of_sectors_undated(book: Book) -> float | None:
    """Of the members' sectors at all decisions, the share that came from `companies`. None without any."""
    classified = sum(ranking.section.member & (ranking.section.sector >= 0) for ranking in book.rankings)
    is_undated = book.history.classification.undated >= 0
    return float(np.average(is_undated, weights=classified)) if np.any(classified) else None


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
