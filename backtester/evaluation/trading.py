"""How much a book traded, and what that cost it."""

import pandas as pd

from backtester.accounting.book import Book
from backtester.evaluation.performance import years
from backtester.record import Figure, Record


class Trading(Record):
    average_positions: Figure
    turnover: Figure  # one-way, as a multiple of the portfolio a year
    costs: Figure  # in money
    borrow_costs: Figure = 0.0

    @classmethod
    def of(cls, book: Book) -> "Trading":
        return cls(
            average_positions=book.sizes.mean(),
            turnover=yearly_turnover(book.ledger.turnover[0], book.equity.index),
            costs=book.ledger.trades["cost"].sum(),
            borrow_costs=book.ledger.borrow_costs[0],
        )


def yearly_turnover(traded: float, dates: pd.DatetimeIndex) -> float:
    """Half of `traded`, which counts purchases and sales as shares of the portfolio, over the years of `dates`."""
    return traded / 2 / years(dates)
