"""Trading a run of decisions: choose at one close, fill at the next."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Ledger
from backtester.config import Portfolio
from backtester.portfolio.selection import BOUGHT, choose, equal_weights, reasons_to_sell
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import Decision


def trade(ledger: Ledger, rankings: Iterable[tuple[int, np.ndarray]], rule: Portfolio) -> Iterator[np.ndarray]:
    """Run the ledger to the last day through (decision day, order) pairs, yielding each one's weights."""
    history = ledger.valuation.history
    last_day = len(history.calendar) - 1
    for day, order in rankings:
        ledger.advance(day)
        weights = equal_weights(choose(order, ledger.positions > 0, history, day, rule))
        if day < last_day:
            ledger.advance(day + 1)
            ledger.rebalance(weights)
        yield weights
    ledger.advance(last_day)


@dataclass(frozen=True)
class Book:
    """One portfolio's record."""

    timeline: Timeline
    decisions: list[Decision]
    ledger: Ledger
    weights: np.ndarray  # decisions x tickers, as ordered

    @classmethod
    def of(cls, timeline: Timeline, decisions: list[Decision], rule: Portfolio) -> "Book":
        days = timeline.calendar.get_indexer([decision.date for decision in decisions])
        orders = [timeline.history.tickers.get_indexer(decision.scores.index)[None] for decision in decisions]
        ledger = Ledger(timeline.valuation, days[0], rule)
        return cls(
            timeline,
            decisions,
            ledger,
            np.concatenate(list(trade(ledger, zip(days, orders, strict=True), rule))),
        )

    @classmethod
    def of_all_members(cls, timeline: Timeline, dates: Iterable[pd.Timestamp], rule: Portfolio) -> "Book":
        """The equal-weight baseline, on the same days and at the same costs."""
        history = timeline.history
        everyone = [
            Decision(date, pd.Series(0.0, history.tickers[history.universe(history.calendar.get_loc(date))]))
            for date in dates
        ]
        return cls.of(timeline, everyone, rule.model_copy(update={"top": len(history.tickers), "max_positions": None}))

    @property
    def equity(self) -> pd.Series:
        values = self.ledger.values[:, 0]
        return pd.Series(values, self.timeline.calendar[-len(values) :].rename("date"))

    @property
    def sizes(self) -> np.ndarray:
        return (self.weights > 0).sum(axis=1)

    def holdings(self) -> pd.DataFrame:
        """`date` (of the decision), `ticker`, `weight`, `score`."""
        tickers = self.timeline.history.tickers
        scores = np.full(self.weights.shape, np.nan)
        for row, decision in zip(scores, self.decisions, strict=True):
            row[tickers.get_indexer(decision.scores.index)] = decision.scores
        number, column = held = np.nonzero(self.weights)
        table = pd.DataFrame(
            {
                "date": pd.DatetimeIndex([decision.date for decision in self.decisions])[number],
                "ticker": tickers[column].astype("str"),
                "weight": self.weights[held],
                "score": scores[held],
            }
        )
        return table.sort_values(["date", "score"], ascending=[True, False], ignore_index=True)

    def trades(self) -> pd.DataFrame:
        """`date` (of the fill), `ticker`, `side`, `value`, `cost`, `reason`; sales before purchases."""
        history, valuation = self.timeline.history, self.timeline.valuation
        trades = self.ledger.trades
        day, column, kind = trades["day"], trades["column"], trades["kind"]
        reason = np.select(
            [kind == "open", kind == "adjust", (kind == "payout") & (valuation.delisting_day[column] == day)],
            [BOUGHT, "rebalance", "delisted"],
            "no price",
        ).astype(object)
        for decision in self.decisions:
            decided = history.calendar.get_loc(decision.date)
            sold = (day == decided + 1) & (kind == "close")
            reason[sold] = reasons_to_sell(column[sold], decision.scores, history, decided)
        table = pd.DataFrame(
            {
                "date": history.calendar[day],
                "ticker": history.tickers[column].astype("str"),
                "side": pd.array(np.where(trades["amount"] > 0, "buy", "sell"), dtype="str"),
                "value": np.abs(trades["amount"]),
                "cost": trades["cost"],
                "reason": pd.array(reason, dtype="str"),
            }
        )
        return table.sort_values(["date", "side", "ticker"], ascending=[True, False, True], ignore_index=True)
