"""The books, kept for one portfolio or a thousand at once.

Between trades, value is a growth matrix times a matrix of positions. No money comes in or goes out.
"""

from typing import Any

import numpy as np

from backtester.config import Portfolio
from backtester.data.valuation import NEVER, Valuation

DUST = 1e-12  # of the portfolio: smaller changes are rounding, not trades
# The amount is positive for a purchase; the kind is open, adjust, close or payout.
TRADE = np.dtype([("day", int), ("column", int), ("amount", float), ("cost", float), ("kind", "U6")])


class Ledger:
    """`positions` is portfolios x tickers, in money. A lone portfolio's trades are recorded."""

    def __init__(self, valuation: Valuation, day: int, rule: Portfolio, portfolios: int = 1) -> None:
        self.valuation, self.day, self._cost_rate = valuation, day, rule.cost_rate
        self.positions = np.zeros((portfolios, len(valuation.history.tickers)))
        self.cash = np.full(portfolios, rule.capital)
        self._trades = [np.empty(0, TRADE)]
        self.turnover = np.zeros(portfolios)  # the sum over fills of money traded, as a share of the portfolio
        self._values = [self.cash[None].copy()]

    @property
    def values(self) -> np.ndarray:
        """Days x portfolios, from the first day to the present one, after that day's costs."""
        return np.concatenate(self._values)

    @property
    def trades(self) -> np.ndarray:
        return np.concatenate(self._trades)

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
        if len(self.cash) == 1 and len(dead := gone[self.positions[0, gone] > 0]):
            proceeds = self.positions[0, dead] * growth[paid[dead] - self.day, dead]
            self._record(paid[dead], dead, -proceeds, 0.0, "payout")
        self.positions *= growth[-1]
        self.cash = self.cash * interest[-1] + self.positions[:, gone].sum(axis=1)
        self.positions[:, gone] = 0
        self.day = day

    def rebalance(self, weights: np.ndarray) -> None:
        """Trade to `weights` (portfolios x tickers, the rest in cash) at today's close, net of costs.

        An order without a price lapses: a holding stays as it is, and a purchase's share stays cash.
        """
        count, rate = len(self.cash), self._cost_rate
        places = np.flatnonzero((weights > 0) | (self.positions > 0))
        portfolio, column = np.divmod(places, weights.shape[1])
        held, weight = self.positions.take(places), weights.take(places)
        tradable = self.valuation.priced[self.day, column]

        def total(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(portfolio, amounts, minlength=count)

        budget = self.cash + total(held * tradable)
        room = 1 - total(weight * (~tradable & (held > 0)))
        share = weight / np.where(room > DUST, room, np.inf)[portfolio]
        share, movable = share * tradable, held * tradable
        # Costs shrink the targets. Knowing which orders buy, they solve exactly; a few may then turn to sales.
        direction = np.sign(share * budget[portfolio] - movable)
        while True:
            invested = (budget + rate * total(direction * movable)) / (1 + rate * total(direction * share))
            change = share * invested[portfolio] - movable
            if not (turned := (change < 0) & (direction >= 0)).any():
                break
            direction[turned] = -1
        target, traded = held + change, total(np.abs(change))
        costs = rate * traded

        value = self._values[-1][-1]
        if count == 1:
            made = np.abs(change) > DUST * value[0]
            kinds = np.where(held == 0, "open", np.where(target == 0, "close", "adjust"))
            self._record(self.day, column[made], change[made], rate, kinds[made])
        self.turnover += traded / np.where(value > 0, value, 1)
        self.positions.put(places, target)
        self.cash = np.maximum(budget - costs - total(target * tradable), 0)
        value -= costs

    def _record(self, day: Any, columns: np.ndarray, amounts: np.ndarray, cost_rate: float, kind: Any) -> None:
        trades = np.empty(len(columns), TRADE)
        trades["day"], trades["column"], trades["kind"] = day, columns, kind
        trades["amount"], trades["cost"] = amounts, cost_rate * np.abs(amounts)
        self._trades.append(trades)
