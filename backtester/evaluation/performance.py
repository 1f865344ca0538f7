"""Performance figures. Arrays are days, or days x portfolios; an undefined figure is NaN."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.data.spacing import year_length
from backtester.record import Figure, Record

DAYS_IN_YEAR = 365.25
NO_VARIANCE = 1e-12  # a deviation below this is rounding
LEAST_DRAWDOWN = 5e-4  # less is shown as 0.0%, as for cash, and a ratio to it says nothing


class Performance(Record):
    """Fractions, not percent. docs/report.md defines each."""

    cagr: Figure
    sharpe: Figure
    max_drawdown: Figure
    volatility: Figure
    sortino: Figure
    calmar: Figure
    hit_rate: Figure
    final_value: Figure


def daily_returns(values: Any) -> np.ndarray:
    """Each close over the one before, less 1; 0 once a value has reached zero."""
    values = np.asarray(values)
    return np.divide(values[1:], values[:-1], out=np.ones(values[1:].shape), where=values[:-1] > 0) - 1


def years(dates: pd.DatetimeIndex) -> float:
    return (dates[-1] - dates[0]).days / DAYS_IN_YEAR


def cagr(growth: Any, dates: pd.DatetimeIndex) -> Any:
    """growth ** (1 / years) - 1, where `growth` is the last value over the first, and a year is 365.25 days."""
    with np.errstate(over="ignore"):
        return np.power(growth, 1 / years(dates)) - 1


def sharpe(excess: np.ndarray, year: int) -> Any:
    """Mean daily excess return over its sample deviation, times the root of `year`, in trading days."""
    return annualised(excess.mean(axis=0), deviation(excess), year)


def deviation(returns: np.ndarray) -> Any:
    return returns.std(axis=0, ddof=1) if len(returns) > 1 else np.full(returns.shape[1:], np.nan)


def drawdown(values: pd.Series) -> pd.Series:
    """Each value over the highest so far, less 1."""
    return values / values.cummax() - 1


def performance(values: pd.Series, daily_rate: Any = 0.0) -> Performance:
    """`values` starts at the capital; `daily_rate` is the risk-free return of each later day."""
    returns, year = daily_returns(values), year_length(values.index)
    excess = returns - daily_rate
    growth, worst = cagr(values.iloc[-1] / values.iloc[0], values.index), drawdown(values).min()
    months = period_returns(values, "M")
    return Performance(
        cagr=growth,
        sharpe=sharpe(excess, year),
        max_drawdown=worst,
        volatility=deviation(returns) * np.sqrt(year),
        sortino=annualised(excess.mean(), np.sqrt(np.mean(np.minimum(excess, 0) ** 2)), year),
        calmar=growth / -worst if worst < -LEAST_DRAWDOWN else np.nan,
        hit_rate=(months > NO_VARIANCE).mean(),
        final_value=values.iloc[-1],
    )


def period_returns(values: Any, period: str) -> Any:
    """Returns by calendar month ("M") or year ("Y"); the first and last may be partial."""
    later = values.iloc[1:]
    closes = later.groupby(later.index.to_period(period)).last()
    opens = closes.shift()
    opens.iloc[0] = values.iloc[0]
    return closes / opens - 1


def annualised(mean: Any, spread: Any, year: int) -> Any:
    """A daily mean over a daily spread, times the root of `year`. NaN without any spread."""
    return mean / np.where(spread > NO_VARIANCE, spread, np.nan) * np.sqrt(year)
