"""Performance figures. Arrays are days, or days x portfolios; an undefined figure is NaN."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.data.valuation import TRADING_DAYS

DAYS_IN_YEAR = 365.25
NO_VARIANCE = 1e-12  # a deviation below this is rounding
EPISODES = {  # the S&P 500's closing peak and trough
    "2008 crisis": ("2007-10-09", "2009-03-09"),
    "2020 crash": ("2020-02-19", "2020-03-23"),
    "2022 rate rise": ("2022-01-03", "2022-10-12"),
}


def daily_returns(values: Any) -> np.ndarray:
    values = np.asarray(values)
    return np.divide(values[1:], values[:-1], out=np.ones(values[1:].shape), where=values[:-1] > 0) - 1


def years(dates: pd.DatetimeIndex) -> float:
    return (dates[-1] - dates[0]).days / DAYS_IN_YEAR


def cagr(growth: Any, dates: pd.DatetimeIndex) -> Any:
    """`growth` is the last value over the first."""
    with np.errstate(over="ignore"):
        return np.power(growth, 1 / years(dates)) - 1


def sharpe(excess: np.ndarray) -> Any:
    """Mean daily excess return over its sample deviation, times sqrt(252)."""
    return _annualised(excess.mean(axis=0), deviation(excess))


def deviation(returns: np.ndarray) -> Any:
    return returns.std(axis=0, ddof=1) if len(returns) > 1 else np.full(returns.shape[1:], np.nan)


def drawdown(values: pd.Series) -> pd.Series:
    return values / values.cummax() - 1


def performance(values: pd.Series, daily_rate: Any = 0.0) -> dict[str, float]:
    """`values` starts at the capital; `daily_rate` is the risk-free return of each later day."""
    returns = daily_returns(values)
    excess = returns - daily_rate
    growth, worst = cagr(values.iloc[-1] / values.iloc[0], values.index), drawdown(values).min()
    months = period_returns(values, "M")
    return {
        "cagr": growth,
        "sharpe": sharpe(excess),
        "max_drawdown": worst,
        "volatility": deviation(returns) * np.sqrt(TRADING_DAYS),
        "sortino": _annualised(excess.mean(), np.sqrt(np.mean(np.minimum(excess, 0) ** 2))),
        "calmar": growth / -worst if worst < -NO_VARIANCE else np.nan,
        "hit_rate": (months > NO_VARIANCE).mean(),
        "final_value": values.iloc[-1],
    }


def period_returns(values: Any, period: str) -> Any:
    """Returns by calendar month ("M") or year ("Y"); the first and last may be partial."""
    later = values.iloc[1:]
    closes = later.groupby(later.index.to_period(period)).last()
    opens = closes.shift()
    opens.iloc[0] = values.iloc[0]
    return closes / opens - 1


def worst_drawdowns(values: pd.Series, count: int = 5) -> list[dict[str, Any]]:
    depth = drawdown(values)
    spell = (depth > -NO_VARIANCE).cumsum()  # a new one begins at each peak
    found = []
    for number in depth.groupby(spell).min()[lambda low: low < -NO_VARIANCE].nsmallest(count).index:
        days, after = depth[spell == number], depth.index[spell > number]
        recovered = after[0] if len(after) else None
        found.append({"depth": days.min(), "peak": days.index[0], "trough": days.idxmin(), "recovered": recovered})
    return found


def episodes(equity: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each series' return over the part of each episode that the run covers, if that is over half of it."""
    found = {}
    for name, (start, end) in EPISODES.items():
        part = equity[start:end]
        if len(part) > 1 and part.index[-1] - part.index[0] > (pd.Timestamp(end) - pd.Timestamp(start)) / 2:
            found[name] = {
                "start": part.index[0],
                "end": part.index[-1],
                **(part.iloc[-1] / part.iloc[0] - 1),
            }
    return found


def by_regime(equity: pd.DataFrame, regimes: pd.Series, daily_rate: np.ndarray) -> dict[str, dict[str, Any]]:
    """Results on the days after each regime's days. The same day's would be circular: a fall makes a selloff."""
    returns, before = daily_returns(equity), regimes.iloc[:-1]
    found = {}
    for regime in sorted(before.dropna().unique()):
        days = (before == regime).to_numpy()
        means, sharpes = returns[days].mean(axis=0), sharpe(returns[days] - daily_rate[days, None])
        figures = {name: {"mean_return": means[n], "sharpe": sharpes[n]} for n, name in enumerate(equity)}
        found[regime] = {"days": days.sum(), **figures}
    return found


def _annualised(mean: Any, spread: Any) -> Any:
    return mean / np.where(spread > NO_VARIANCE, spread, np.nan) * np.sqrt(TRADING_DAYS)
