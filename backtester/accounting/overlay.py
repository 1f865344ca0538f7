"""The regime overlay: the same book, scaled by the state of the Nasdaq, with the rest in cash."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.ledger import Ledger
from backtester.clustering.regimes import MIN_DAYS, RegimeFits, describe_days
from backtester.config import Exposure, Portfolio
from backtester.runtime.context import Context
from backtester.runtime.workers import Workers
from backtester.scoring.timeline import Timeline

REGIMES = 3


def walk_regimes(
    timeline: Timeline, decisions: pd.DatetimeIndex, context: Context, workers: Workers
) -> pd.Series | None:
    """Each day's regime from the first of `decisions` on, by centres fitted on the days before the latest one.

    NaN until there are enough days to fit, and on days without a Nasdaq close. None without the series.
    """
    if timeline.history.market_series("nasdaq") is None:
        return None
    days = describe_days(timeline.history.market["nasdaq"])
    cuts = [*days.index.searchsorted(decisions), len(days)]
    spans = [(start, end) for start, end in pairwise(cuts) if MIN_DAYS <= start < end]
    regimes = list(workers.map(partial(_classify, context), days, spans, "Regimes"))
    calendar = timeline.calendar[timeline.calendar >= decisions[0]].rename("date")
    return pd.concat(regimes).reindex(calendar) if regimes else pd.Series(None, calendar, dtype="str", name="regime")


def _classify(context: Context, days: pd.DataFrame, span: tuple[int, int]) -> pd.Series:
    start, end = span
    return RegimeFits.on(days.iloc[:start], [REGIMES], context).classify(days.iloc[start:end], REGIMES)


@dataclass(frozen=True)
class Overlaid:
    book: Book
    switches: int
    switch_costs: float  # paid on the days when exposure changed


def lay_over(book: Book, regimes: pd.Series, exposure: Exposure, rule: Portfolio) -> Overlaid:
    """Follow `book` at each regime's exposure. A regime seen at one close is traded at the next."""
    calendar, valuation = book.timeline.calendar, book.timeline.valuation
    first = calendar.get_loc(regimes.index[0])
    level = regimes.ffill().map(exposure.model_dump()).astype(float).fillna(1.0).to_numpy()
    switches = {int(day) for day in first + 2 + np.flatnonzero(np.diff(level)) if day < len(calendar)}
    fills = {
        calendar.get_loc(decision.date) + 1: weights[None]
        for decision, weights in zip(book.decisions, book.weights, strict=True)
        if decision.date < calendar[-1]
    }
    plain, scaled = Ledger(valuation, first, rule), Ledger(valuation, first, rule)
    for day in sorted(switches.union(fills)):
        plain.advance(day)
        scaled.advance(day)
        if day in fills:
            plain.rebalance(fills[day])
        scaled.rebalance(level[day - 1 - first] * fills.get(day, plain.weights))
    scaled.advance(len(calendar) - 1)
    trades = scaled.trades
    costs = trades["cost"][np.isin(trades["day"], list(switches))].sum()
    return Overlaid(replace(book, ledger=scaled), len(switches), float(costs))
