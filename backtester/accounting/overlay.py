"""A book held at a changing exposure, with the rest in cash."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.ledger import Ledger
from backtester.portfolio.limits import funded
from backtester.scoring.schedule import Schedule


@dataclass(frozen=True)
class Overlaid:
    book: Book
    switches: int
    switch_costs: float  # paid on the days when exposure changed


def scale_book(book: Book, exposures: pd.Series, schedule: Schedule) -> Overlaid:
    """Follow `book` at `exposures`, which has a share for each of its days. Each is traded on its fill day."""
    first, wanted = book.periods[0].day, exposures.to_numpy()
    exposure_at = {fill: share for day, share in enumerate(wanted, first) if (fill := schedule.fill_day(day))}
    changes = first + 1 + np.flatnonzero(np.diff(wanted))
    switches = {fill for day in changes.tolist() if (fill := schedule.fill_day(day))}
    fills = {period.fill: row[None] for period, row in zip(book.periods, book.weights, strict=True) if period.fill}
    plain, scaled = Ledger(book.account, first), Ledger(book.account, first)
    for day in sorted(switches.union(fills)):
        plain.advance(day)
        scaled.advance(day)
        if day in fills:
            plain.rebalance(fills[day], book.policy.max_weight)
            scaled.rebalance(exposure_at[day] * fills[day], book.policy.max_weight)
        else:  # borrow fees may have run the plain book's cash below zero
            scaled.rebalance(funded(exposure_at[day] * plain.weights))
    scaled.advance(len(schedule.calendar) - 1)
    trades = scaled.trades
    costs = trades["cost"][np.isin(trades["day"], list(switches))].sum()
    return Overlaid(replace(book, ledger=scaled), len(switches), float(costs))
