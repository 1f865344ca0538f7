"""Trading a run of periods: weights are chosen at each decision's close, and bought at its fill."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Account, Ledger, TradeKind
from backtester.data.history import History
from backtester.data.valuation import NEVER
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.reasons import Reason, reasons_to_close
from backtester.portfolio.weighting import Weighting
from backtester.scoring.schedule import Period


def trade(
    ledger: Ledger, periods: list[Period], rankings: Iterable[Ranking], policies: Iterable[Policy]
) -> Iterator[np.ndarray]:
    """Run the ledger to the calendar's last day, yielding each period's weights as ordered."""
    for period, ranking, policy in zip(periods, rankings, policies, strict=False):
        ledger.advance(period.day)
        weights = policy.weights(ranking, ledger.weights)
        weights[ledger.ruined_on != NEVER] = 0
        if period.fill is not None:
            ledger.advance(period.fill)
            ledger.rebalance(weights, policy.max_weight)
        yield weights
    ledger.advance(len(ledger.valuation.history.calendar) - 1)


class BaselineTerms(NamedTuple):
    weighting: Weighting
    exposures: tuple[float, ...]  # net, by period


@dataclass(frozen=True)
class Book:
    """One portfolio's record."""

    account: Account
    policy: Policy
    periods: list[Period]
    rankings: list[Ranking]
    ledger: Ledger
    weights: np.ndarray  # periods x tickers, as ordered

    @classmethod
    def of(cls, account: Account, policy: Policy, periods: list[Period], rankings: list[Ranking]) -> "Book":
        ledger = Ledger(account, periods[0].day)
        weights = np.vstack([*trade(ledger, periods, rankings, repeat(policy))])
        return cls(account, policy, periods, rankings, ledger, weights)

    def under(self, policy: Policy) -> "Book":
        """The same rankings under another policy."""
        return self if policy == self.policy else Book.of(self.account, policy, self.periods, self.rankings)

    @property
    def baseline_terms(self) -> BaselineTerms:
        """The book's own weighting, at the net exposure that it ordered."""
        net = np.ones(len(self.periods)) if self.policy.is_fully_invested else self.weights.sum(axis=1).round(9)
        return BaselineTerms(self.policy.weighting.of_baseline(), tuple(net.tolist()))

    def of_all(self, terms: BaselineTerms, ranked_only: bool = False) -> "Book":
        """Every member, or every ranked one, on the same days and at the same costs."""
        rankings = [
            Ranking(each.section, each.columns if ranked_only else np.flatnonzero(each.section.tradable)[None])
            for each in self.rankings
        ]
        policies = [Policy.of_everyone(terms.weighting, exposure) for exposure in terms.exposures]
        ledger = Ledger(self.account, self.periods[0].day)
        weights = np.vstack([*trade(ledger, self.periods, rankings, policies)])
        return Book(self.account, policies[0], self.periods, rankings, ledger, weights)

    @property
    def history(self) -> History:
        return self.account.valuation.history

    @cached_property
    def equity(self) -> pd.Series:
        """The account's value at each close from the first decision on, after that day's costs."""
        return pd.Series(self.ledger.values[:, 0], self.history.calendar[self.periods[0].day :].rename("date"))

    @property
    def sizes(self) -> np.ndarray:
        """The number of positions ordered in each period."""
        return np.count_nonzero(self.weights, axis=1)

    @property
    def ruined_on(self) -> pd.Timestamp | None:
        """The day on which the account reached zero and was closed."""
        day = self.ledger.ruined_on[0]
        return None if day == NEVER else self.history.calendar[day]

    @property
    def lapsed_orders(self) -> int:
        """Orders to open or rebalance that found no price on their fill day."""
        priced = self.account.valuation.priced
        return sum(
            int(np.count_nonzero(weights[~priced[period.fill]]))
            for period, weights in zip(self.periods, self.weights, strict=True)
            if period.fill is not None
        )

    @property
    def cashed_at_last_price(self) -> int:
        """Holdings whose prices ended without a delisting on record."""
        return int(np.count_nonzero(self.reasons == Reason.NO_PRICE))

    def trades(self) -> pd.DataFrame:
        """`date` (of the fill), `ticker`, `side`, `value`, `cost`, `reason`; sales before purchases."""
        trades = self.ledger.trades
        table = pd.DataFrame(
            {
                "date": self.history.calendar[trades["day"]],
                "ticker": self.history.tickers[trades["column"]].astype("str"),
                "side": pd.array(np.where(trades["amount"] > 0, "buy", "sell"), dtype="str"),
                "value": np.abs(trades["amount"]),
                "cost": trades["cost"],
                "reason": pd.array([reason.value for reason in self.reasons], dtype="str"),
            }
        )
        return table.sort_values(["date", "side", "ticker"], ascending=[True, False, True], ignore_index=True)

    @cached_property
    def reasons(self) -> np.ndarray:
        """The `Reason` for each of the ledger's trades."""
        trades = self.ledger.trades
        day, column, kind = trades["day"], trades["column"], trades["kind"]
        reasons = np.empty(len(trades), dtype=object)
        reasons[:] = Reason.NO_PRICE
        reasons[kind == TradeKind.OPEN] = Reason.TOP_SCORE
        reasons[(kind == TradeKind.OPEN) & (trades["amount"] < 0)] = Reason.BOTTOM_SCORE
        reasons[kind == TradeKind.RUIN] = Reason.RUINED
        reasons[kind == TradeKind.ADJUST] = Reason.REBALANCE
        reasons[(kind == TradeKind.PAYOUT) & (self.account.valuation.delisting_day[column] == day)] = Reason.DELISTED
        closing = np.flatnonzero(kind == TradeKind.CLOSE)
        for period, ranking in zip(self.periods, self.rankings, strict=True):
            closed = closing[day[closing] == period.fill]
            reasons[closed] = reasons_to_close(column[closed], -trades["amount"][closed], ranking, self.policy)
        return reasons
