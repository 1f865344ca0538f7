"""Results over parts of a run: its worst drawdowns, the market's known crashes, and the Nasdaq's regimes."""

from datetime import date

import numpy as np
import pandas as pd
from pydantic import Field

from backtester.data.spacing import year_length
from backtester.evaluation.performance import NO_VARIANCE, daily_returns, drawdown, sharpe
from backtester.record import Figure, Record

EPISODES = {  # the S&P 500's closing peak and trough
    "2008 crisis": ("2007-10-09", "2009-03-09"),
    "2020 crash": ("2020-02-19", "2020-03-23"),
    "2022 rate rise": ("2022-01-03", "2022-10-12"),
}


class Drawdown(Record):
    depth: Figure
    peak: date
    trough: date
    recovered: date | None


class Episode(Record, extra="allow"):
    __pydantic_extra__: dict[str, Figure] = Field(init=False)  # each series' return
    start: date
    end: date


class DailyResult(Record):
    mean_return: Figure
    sharpe: Figure


class AfterRegime(Record, extra="allow"):
    __pydantic_extra__: dict[str, DailyResult] = Field(init=False)  # by series
    days: int


def worst_drawdowns(values: pd.Series, count: int = 5) -> list[Drawdown]:
    """The deepest falls from a peak to a trough that do not overlap, the worst first."""
    depth = drawdown(values)
    spell = (depth > -NO_VARIANCE).cumsum()  # a new one begins at each peak
    found = []
    for number in depth.groupby(spell).min()[lambda low: low < -NO_VARIANCE].nsmallest(count).index:
        days, after = depth[spell == number], depth.index[spell > number]
        recovered = after[0] if len(after) else None
        found.append(Drawdown(depth=days.min(), peak=days.index[0], trough=days.idxmin(), recovered=recovered))
    return found


def episodes(equity: pd.DataFrame) -> dict[str, Episode]:
    """Each series' return over the part of each episode that the run covers, if that is over half of it."""
    found = {}
    for name, (start, end) in EPISODES.items():
        part = equity[start:end]
        if len(part) > 1 and part.index[-1] - part.index[0] > (pd.Timestamp(end) - pd.Timestamp(start)) / 2:
            found[name] = Episode(start=part.index[0], end=part.index[-1], **(part.iloc[-1] / part.iloc[0] - 1))
    return found


def by_regime(equity: pd.DataFrame, regimes: pd.Series, daily_rate: np.ndarray) -> dict[str, AfterRegime]:
    """Results on the days after each regime's days. The same day's would be circular: a fall makes a selloff."""
    returns, before = daily_returns(equity), regimes.iloc[:-1]
    found, year = {}, year_length(equity.index)
    for regime in sorted(before.dropna().unique()):
        days = (before == regime).to_numpy()
        means, sharpes = returns[days].mean(axis=0), sharpe(returns[days] - daily_rate[days, None], year)
        figures = {name: DailyResult(mean_return=means[n], sharpe=sharpes[n]) for n, name in enumerate(equity)}
        found[regime] = AfterRegime(days=days.sum(), **figures)
    return found
