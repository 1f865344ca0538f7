"""One trial of a sweep: the little that is kept of its backtest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.evaluation.performance import daily_returns, performance
from backtester.evaluation.signal import RankICs
from backtester.evaluation.trading import Trading

HEADLINE = ("cagr", "sharpe", "max_drawdown")


@dataclass(frozen=True)
class Trial:
    values: pd.DataFrame  # strategy, baseline, cash and perhaps overlay, by day
    by_decision: pd.DataFrame  # the rank ICs and the strategy's diagnostic figures
    trading: Trading

    @classmethod
    def of(cls, backtest: Backtest, baseline: pd.Series, by_decision: pd.DataFrame, series: str) -> "Trial":
        cash = backtest.timeline.valuation.cash_index[-len(baseline) :]
        values = pd.DataFrame({"strategy": backtest.book.equity, "baseline": baseline, "cash": cash})
        if series == "overlay":  # a variant may turn it off
            values["overlay"] = (backtest.overlaid or backtest).book.equity
        return cls(values, by_decision, Trading.of(backtest.book))

    def excess(self, days: pd.DatetimeIndex, series: str, over: str) -> np.ndarray:
        """Daily returns of one of `values` less those of another."""
        values = self.values.loc[days]
        return daily_returns(values[series]) - daily_returns(values[over])

    def row(self, days: pd.DatetimeIndex) -> dict[str, float]:
        """Its figures over `days`, as in `sweep.csv`."""
        values = self.values.loc[days]
        rate = daily_returns(values["cash"])
        own = performance(values["strategy"], rate)
        row = {name: getattr(own, name) for name in HEADLINE} | dict(RankICs.of(self.by_decision))
        row |= {"silhouette": self.by_decision["silhouette"].mean(), "volatility": own.volatility, **dict(self.trading)}
        if "overlay" in values:
            overlay = performance(values["overlay"], rate)
            row |= {column_of("overlay", name): getattr(overlay, name) for name in HEADLINE}
        return row


def column_of(series: str, figure: str) -> str:
    """The column of `sweep.csv` that has a headline figure of the strategy or of its overlay."""
    return f"overlay_{figure}" if series == "overlay" else figure
