"""The books, kept for one portfolio or a thousand at once.

Between trades, value is a growth matrix times a matrix of positions. No money comes in or goes out.
"""

from typing import NamedTuple

import numpy as np

from backtester.config import Portfolio
from backtester.engine.valuation import NEVER, Valuation

DUST = 1e-12  # of the portfolio: smaller changes are rounding, not trades


class Trade(NamedTuple):
    day: int
    column: int
    amount: float  # positive for a purchase
    cost: float
    kind: str  # open, adjust, close, or payout


class Ledger:
    """`positions` is portfolios x tickers, in money. A lone portfolio's trades are recorded."""

    def __init__(self, valuation: Valuation, day: int, rule: Portfolio, portfolios: int = 1) -> None:
        self.valuation, self.day, self._cost_rate = valuation, day, rule.cost_rate
        self.positions = np.zeros((portfolios, len(valuation.history.tickers)))
        self.cash = np.full(portfolios, rule.capital)
        self.trades: list[Trade] = []
        self.turnover = np.zeros(
            portfolios
        )  # the sum over fills of money traded, as a share of the portfolio
        self._values = [self.cash[None].copy()]

    @property
    def values(self) -> np.ndarray:
        """Days x portfolios, from the first day to the present one, after that day's costs."""
        return np.concatenate(self._values)

    @property
    def weights(self) -> np.ndarray:
        total = self._values[-1][-1][:, None]
        return self.positions / np.where(total > 0, total, 1)

    def open_with(self, positions: np.ndarray, cash: float) -> None:
        """Begin from an existing account instead of the capital."""
        self.positions[:], self.cash[:] = positions, cash
        self._values[0][:] = positions.sum() + cash

    def advance(self, day: int) -> None:
        """Let positions drift to the close of `day`; dead companies turn to cash on the way."""
        if day == self.day:
            return
        growth, paid = self.valuation.growth(self.day, day)
        interest = self.valuation.cash_index[self.day : day + 1] / self.valuation.cash_index[self.day]
        self._values.append(growth[1:] @ self.positions.T + interest[1:, None] * self.cash)
        gone = np.flatnonzero(paid != NEVER)
        if len(self.cash) == 1:
            for column in gone[self.positions[0, gone] > 0]:
                proceeds = self.positions[0, column] * growth[paid[column] - self.day, column]
                self.trades.append(Trade(paid[column], column, -proceeds, 0.0, "payout"))
        self.positions *= growth[-1]
        self.cash = self.cash * interest[-1] + self.positions[:, gone].sum(axis=1)
        self.positions[:, gone] = 0
        self.day = day

    def rebalance(self, weights: np.ndarray) -> None:
        """Trade to `weights` (portfolios x tickers, the rest in cash) at today's close, net of costs.

        An order without a price lapses: a holding stays as it is, and a purchase's share stays cash.
        """
        count = len(self.cash)
        places = np.flatnonzero((weights > 0) | (self.positions > 0))
        portfolio, column = np.divmod(places, weights.shape[1])
        held, weight = self.positions.take(places), weights.take(places)
        tradable = self.valuation.priced[self.day, column]

        def total(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(portfolio, amounts, minlength=count)

        budget = self.cash + total(held * tradable)
        room = 1 - total(weight * (~tradable & (held > 0)))
        share = weight / np.where(room > DUST, room, np.inf)[portfolio]
        # Costs shrink the targets, which changes the costs; each pass divides the error by 1 / cost_rate.
        costs = np.zeros(count)
        while True:
            target = np.where(tradable, share * (budget - costs)[portfolio], held)
            traded = total(np.abs(target - held))
            costs, before = self._cost_rate * traded, costs
            if (np.abs(costs - before) <= 1e-14 * budget).all():
                break

        value = self._values[-1][-1]
        if count == 1:
            kinds = np.select([held == 0, target == 0], ["open", "close"], "adjust")
            for n in np.flatnonzero(np.abs(target - held) > DUST * value[0]):
                amount = target[n] - held[n]
                self.trades.append(
                    Trade(self.day, column[n], amount, abs(amount) * self._cost_rate, kinds[n])
                )
        self.turnover += traded / np.where(value > 0, value, 1)
        self.positions.put(places, target)
        self.cash = np.maximum(budget - costs - total(target * tradable), 0)
        value -= costs
