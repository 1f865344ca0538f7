"""A book's positions day by day, rebuilt from its trades."""

from dataclasses import dataclass

import numpy as np

from backtester.accounting.book import Book
from backtester.accounting.ledger import TradeKind


@dataclass(frozen=True)
class Positions:
    """Arrays are the book's days x the companies that it ever traded, whose places among the tickers are `columns`."""

    columns: np.ndarray
    values: np.ndarray  # in money at each close, after that day's trades; negative if short
    gains: np.ndarray  # since the close before, before costs

    @classmethod
    def of(cls, book: Book) -> "Positions":
        first, trades = book.periods[0].day, book.ledger.trades
        columns, company = np.unique(trades["column"], return_inverse=True)
        marks, day = book.account.valuation.marks[first:, columns], trades["day"] - first
        bought = np.zeros(marks.shape)
        price = marks[day, company]
        np.add.at(bought, (day, company), trades["amount"] / np.where(price > 0, price, np.inf))
        shares = bought.cumsum(axis=0)
        # A position's end is taken from the record, as a sum of floats leaves dust and a total loss sells for nothing.
        is_open = np.zeros(marks.shape, dtype=np.int32)
        is_open[day, company] = 2 * (day + 1) + np.isin(trades["kind"], [TradeKind.OPEN, TradeKind.ADJUST])
        shares *= np.maximum.accumulate(is_open, axis=0) % 2
        gains = np.zeros(marks.shape)
        gains[1:] = shares[:-1] * np.diff(marks, axis=0)
        return cls(columns, shares * marks, gains)
