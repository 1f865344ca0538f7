"""How much a book traded, and what that cost it."""

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.costs import BASIS_POINTS
from backtester.evaluation.performance import years
from backtester.record import Figure, Record


class Trading(Record):
    average_positions: Figure
    turnover: Figure  # one-way, as a multiple of the portfolio a year
    costs: Figure  # in money

    @classmethod
    def of(cls, book: Book) -> "Trading":
        return cls(
            average_positions=book.sizes.mean(),
            turnover=yearly_turnover(book.ledger.turnover[0], book.equity.index),
            costs=book.ledger.trades["cost"].sum(),
        )


def yearly_turnover(traded: float, dates: pd.DatetimeIndex) -> float:
    """Half of `traded`, which counts purchases and sales as shares of the portfolio, over the years of `dates`."""
    return traded / 2 / years(dates)


def break_even_bps(own: Book, baseline: Book) -> float:
    """The cost a side at which a book would end level with its baseline, to first order; NaN if none would do.

    cost_bps + 10,000 x log(final value / the baseline's) / (shares of the portfolio traded - the baseline's).
    """
    extra_trading = own.ledger.turnover[0] - baseline.ledger.turnover[0]
    if extra_trading < 1e-9 or min(own.equity.iloc[-1], baseline.equity.iloc[-1]) <= 0:
        return np.nan
    lead = np.log(own.equity.iloc[-1] / baseline.equity.iloc[-1])
    bps = own.account.costs.bps + BASIS_POINTS * lead / extra_trading
    return bps if bps >= 0 else np.nan
