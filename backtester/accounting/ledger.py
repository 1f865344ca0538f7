"""The books, kept for one portfolio or a thousand at once.

Between trades, value is a growth matrix times a matrix of positions. No money comes in or goes out.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from backtester.accounting.costs import CostModel
from backtester.data.valuation import NEVER, Valuation

DUST = 1e-12  # of the portfolio: smaller changes are rounding, not trades
ROUNDING = 1e-9  # by which weights may sum to more than 1
# The amount is positive for a purchase, and the kind is a `TradeKind`.
TRADE = np.dtype([("day", int), ("column", int), ("amount", float), ("cost", float), ("kind", np.int8)])
_MAX_STEPS = 100


class TradeKind(IntEnum):
    OPEN = 0
    ADJUST = 1
    CLOSE = 2
    PAYOUT = 3  # a dead company turned to cash


class UnfundedError(ValueError):
    """Weights that the account cannot pay for."""


@dataclass(frozen=True)
class Account:
    """The terms on which books are kept."""

    valuation: Valuation
    costs: CostModel
    capital: float


class Ledger:
    """`positions` is portfolios x tickers, in money, and negative if short. A lone portfolio's trades are recorded."""

    def __init__(self, account: Account, day: int, portfolios: int = 1) -> None:
        self.valuation, self._costs, self.day = account.valuation, account.costs, day
        self.positions = np.zeros((portfolios, len(self.valuation.history.tickers)))
        self.cash = np.full(portfolios, float(account.capital))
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
        if len(self.cash) == 1 and len(dead := gone[self.positions[0, gone] != 0]):
            proceeds = self.positions[0, dead] * growth[paid[dead] - self.day, dead]
            self._record(paid[dead], dead, -proceeds, 0.0, TradeKind.PAYOUT)
        self.positions *= growth[-1]
        self.cash = self.cash * interest[-1] + self.positions[:, gone].sum(axis=1)
        self.positions[:, gone] = 0
        self.day = day

    def rebalance(self, weights: np.ndarray) -> None:
        """Trade at today's close to `weights`: portfolios x tickers, signed shares of the value left after costs.

        The rest is cash, which cannot be borrowed: weights that sum to over 1 raise `UnfundedError`.
        An order without a price lapses: a holding stays as it is, and a purchase's share stays cash.
        """
        count = len(self.cash)
        places = np.flatnonzero((weights != 0) | (self.positions != 0))
        portfolio, column = np.divmod(places, weights.shape[1])
        held, weight = self.positions.take(places), weights.take(places)
        tradable = self.valuation.priced[self.day, column]

        def total(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(portfolio, amounts, minlength=count)

        if not (np.isfinite(weight).all() and (total(weight) <= 1 + ROUNDING).all()):
            raise UnfundedError(f"Weights that sum to {total(weight).max():.6g} cannot be paid for without a loan.")
        movable = held * tradable
        budget = self.cash + total(movable)
        room = 1 - total(weight * (~tradable & (held != 0)))
        share = weight * tradable / np.where(room > DUST, room, np.inf)[portfolio]
        # Costs shrink the targets, which changes the costs. Knowing which orders buy, and at what rate, solves both.
        invested = budget
        for _ in range(_MAX_STEPS):
            change = share * invested[portfolio] - movable
            charge = self._costs.rates(change) * np.sign(change)
            solved = (budget + total(charge * movable)) / (1 + total(charge * share))
            if (np.abs(solved - invested) <= 1e-14 * np.abs(budget)).all():
                break
            invested = solved
        target, costs = held + change, charge * change
        paid, value = total(costs), self._values[-1][-1]
        cash = budget - paid - total(target * tradable)
        if (cash < -ROUNDING * total(np.abs(target)) - DUST * value).any():
            raise UnfundedError("Purchases cannot be paid for: a short sale that was to fund them has no price.")

        if count == 1:
            made = np.abs(change) > DUST * value[0]
            kinds = np.select([held == 0, target == 0], [TradeKind.OPEN, TradeKind.CLOSE], TradeKind.ADJUST)
            self._record(self.day, column[made], change[made], costs[made], kinds[made])
        self.turnover += total(np.abs(change)) / np.where(value > 0, value, 1)
        self.positions.put(places, target)
        self.cash = np.maximum(cash, 0)  # less rounding
        value -= paid

    def _record(
        self, day: ArrayLike, columns: np.ndarray, amounts: np.ndarray, costs: ArrayLike, kind: ArrayLike
    ) -> None:
        trades = np.empty(len(columns), TRADE)
        trades["day"], trades["column"], trades["kind"] = day, columns, kind
        trades["amount"], trades["cost"] = amounts, costs
        self._trades.append(trades)
