"""The books, kept for one portfolio or a thousand at once.

Between trades, value is a growth matrix times a matrix of positions. No money comes in or goes out.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from backtester.accounting.costs import BASIS_POINTS, CostModel
from backtester.accounting.fills import Fill
from backtester.data.valuation import NEVER, Valuation

DUST = 1e-12  # of the portfolio: smaller changes are rounding, not trades
ROUNDING = 1e-9  # by which weights may sum to more than 1
# The amount is positive for a purchase, and the kind is a `TradeKind`.
TRADE = np.dtype([("day", int), ("column", int), ("amount", float), ("cost", float), ("kind", np.int8)])


class TradeKind(IntEnum):
    OPEN = 0
    ADJUST = 1
    CLOSE = 2
    PAYOUT = 3  # a dead company turned to cash
    RUIN = 4  # the account reached zero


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
        self.borrow_costs = np.zeros(portfolios)
        self.ruined_on = np.full(portfolios, NEVER)
        self._values = [self.cash[None].copy()]
        self._has_shorts = False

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
        self.positions[:], self.cash[:], self._has_shorts = positions, cash, True
        self._values[0][:] = positions.sum() + cash

    def advance(self, day: int) -> None:
        """Let positions drift to the close of `day`. Dead companies turn to cash, and an account at zero is closed."""
        if day == self.day:
            return
        growth, paid = self.valuation.growth(self.day, day)
        interest = (self.valuation.cash_index[self.day + 1 : day + 1] / self.valuation.cash_index[self.day])[:, None]
        fees = self._borrow_fees(growth, paid)
        cash = interest * (self.cash - np.cumsum(fees / interest, axis=0))
        values = growth[1:] @ self.positions.T + cash
        closed = np.logical_or.accumulate(values <= DUST * self._values[-1][-1], axis=0)
        ruined_on = np.where(closed[-1], self.day + 1 + closed.argmax(axis=0), NEVER)
        if len(self.cash) == 1:
            self._record_endings(growth, np.minimum(paid, ruined_on[0]), paid)
        self._values.append(np.where(closed, 0, values))
        self.borrow_costs += (fees * ~closed).sum(axis=0)

        gone = np.flatnonzero(paid != NEVER)
        self.positions *= growth[-1]
        self.cash = cash[-1] + self.positions[:, gone].sum(axis=1)
        self.positions[:, gone] = 0
        self.day = day
        self._close(ruined_on)

    def rebalance(self, weights: np.ndarray, max_weight: float = np.inf) -> None:
        """Trade at today's close to `weights`: portfolios x tickers, signed shares of the value left after costs.

        The rest is cash, which cannot be borrowed: weights that sum to over 1 raise `UnfundedError`.
        An order without a price lapses, and no other position grows past `max_weight` to make up for it.
        """
        places = np.flatnonzero((weights != 0) | (self.positions != 0))
        portfolio, column = np.divmod(places, weights.shape[1])
        held, weight, value = self.positions.take(places), weights.take(places), self._values[-1][-1]
        fill = Fill(len(value), portfolio, held, weight, self.valuation.priced[self.day][column], max_weight)
        if not (np.isfinite(weight).all() and (fill.total(weight) <= 1 + ROUNDING).all()):
            raise UnfundedError(
                f"Weights that sum to {fill.total(weight).max():.6g} cannot be paid for without a loan."
            )

        target, costs = fill.settle(value, self._costs.rates(self.day, column))
        change, paid = target - held, fill.total(costs)
        if len(value) == 1:
            made = np.abs(change) > DUST * value[0]
            kinds = np.select([target == 0, held * target <= 0], [TradeKind.CLOSE, TradeKind.OPEN], TradeKind.ADJUST)
            self._record(self.day, column[made], change[made], costs[made], kinds[made])
        self.turnover += fill.total(np.abs(change)) / np.where(value > 0, value, 1)
        self.positions.put(places, target)
        self._has_shorts = bool((target < 0).any())
        self.cash = self.cash - paid - fill.total(change)
        self.cash[np.abs(self.cash) < DUST * value] = 0
        value[:] = np.maximum(value - paid, 0)
        self._close(np.where(value == 0, self.day, NEVER))

    def _borrow_fees(self, growth: np.ndarray, paid: np.ndarray) -> np.ndarray:
        """Days x portfolios: each night's fee on what was short at the close before it."""
        nights = np.arange(self.day, self.day + len(growth) - 1)[:, None]
        if not (self._has_shorts and self._costs.borrow_bps):
            return np.zeros(nights.shape)
        rate = self._costs.borrow_bps / BASIS_POINTS / self.valuation.year
        return -rate * (growth[:-1] * (nights < paid)) @ np.minimum(self.positions, 0).T

    def _close(self, ruined_on: np.ndarray) -> None:
        self.ruined_on = np.minimum(self.ruined_on, ruined_on)
        closed = np.flatnonzero(ruined_on != NEVER)
        self.positions[closed], self.cash[closed] = 0, 0

    def _record_endings(self, growth: np.ndarray, ends: np.ndarray, paid: np.ndarray) -> None:
        ended = np.flatnonzero((ends != NEVER) & (self.positions[0] != 0))
        if len(ended):
            proceeds = self.positions[0, ended] * growth[ends[ended] - self.day, ended]
            kinds = np.where(ends[ended] == paid[ended], TradeKind.PAYOUT, TradeKind.RUIN)
            self._record(ends[ended], ended, -proceeds, 0.0, kinds)

    def _record(
        self, day: ArrayLike, columns: np.ndarray, amounts: np.ndarray, costs: ArrayLike, kind: ArrayLike
    ) -> None:
        trades = np.empty(len(columns), TRADE)
        trades["day"], trades["column"], trades["kind"] = day, columns, kind
        trades["amount"], trades["cost"] = amounts, costs
        self._trades.append(trades)
