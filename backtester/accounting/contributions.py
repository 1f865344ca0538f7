"""What each company and the cash earned a book, from its trades and the prices alone."""

from dataclasses import dataclass

import numpy as np

from backtester.accounting.book import Book
from backtester.accounting.costs import BASIS_POINTS
from backtester.accounting.positions import Positions
from backtester.data.valuation import NEVER


@dataclass(frozen=True)
class Contributions:
    """Rows are the book's days, each from the close before to its own. Together they sum to the change in value."""

    columns: np.ndarray  # the companies that it ever traded, as places among the tickers
    profits: np.ndarray  # days x companies, in money: total return, less costs and the night's borrow fee
    involved: np.ndarray  # days x companies: held overnight, or traded
    interest: np.ndarray  # by day, on the cash at the close before

    @classmethod
    def of(cls, book: Book, positions: Positions) -> "Contributions":
        """A ruined account loses only what it had: the rest is taken off its last day's losses, in proportion."""
        first, trades, valuation = book.periods[0].day, book.ledger.trades, book.account.valuation
        traded = trades["day"] - first, np.searchsorted(positions.columns, trades["column"])
        overnight = positions.values[:-1]

        profits = np.zeros(positions.gains.shape)
        np.minimum(overnight, 0, out=profits[1:])
        profits *= book.account.costs.borrow_bps / BASIS_POINTS / valuation.year
        np.subtract.at(profits, traded, trades["cost"])
        flows = profits.sum(axis=1) - np.bincount(traded[0], trades["amount"], minlength=len(profits))
        profits += positions.gains

        cash_index = valuation.cash_index[first:] / valuation.cash_index[first]
        cash = cash_index * (book.account.capital + np.cumsum(flows / cash_index))
        interest = np.append(0, cash[:-1]) * valuation.daily_rate[first:]

        involved = np.zeros(profits.shape, dtype=bool)
        involved[1:], involved[traded] = overnight != 0, True
        if book.ledger.ruined_on[0] != NEVER:
            day = book.ledger.ruined_on[0] - first
            losses, unpaid = np.minimum(profits[day], 0), -cash[day] - positions.values[day].sum()
            profits[day] += unpaid * losses / (losses.sum() or 1)
            profits[day + 1 :], interest[day + 1 :], involved[day + 1 :] = 0, 0, False
        return cls(positions.columns, profits, involved, interest)
