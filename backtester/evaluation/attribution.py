"""How much of the return the market and known factors explain."""

import numpy as np
import pandas as pd

from backtester.data.spacing import year_length
from backtester.evaluation.performance import NO_VARIANCE, daily_returns
from backtester.record import Figure, Record

HAC_LAGS = 10
MIN_DAYS = 60


class Loading(Record):
    value: Figure
    t: Figure


class Regression(Record):
    alpha: Figure  # a year
    alpha_t: Figure
    r_squared: Figure
    days: int
    loadings: dict[str, Loading]


class Attribution(Regression):
    beta: Figure
    beta_to: str


def attribution(equity: pd.DataFrame, daily_rate: np.ndarray, factors: pd.DataFrame) -> Attribution | None:
    """Beta to the benchmark (else to equal weight), and alpha after the factors (else after that).

    Both are least squares on daily returns in excess of `daily_rate`. None for under 60 days.
    The benchmark is NaN on days without a close: carried forward, it would pull beta towards zero.
    """
    market = "benchmark" if "benchmark" in equity else "equal_weight"
    excess = pd.DataFrame(daily_returns(equity) - daily_rate[:, None], equity.index[1:], equity.columns)
    quoted = equity[market].notna().to_numpy()
    excess[market] = excess[market].where(quoted[1:] & quoted[:-1])
    against_market = _regress(excess["strategy"], excess[[market]])
    if against_market is None:
        return None
    factors = factors.reindex(excess.index).dropna(axis=1, how="all")
    against_factors = _regress(excess["strategy"], factors) or against_market
    return Attribution(beta=against_market.loadings[market].value, beta_to=market, **dict(against_factors))


def _regress(excess: pd.Series, factors: pd.DataFrame) -> Regression | None:
    from statsmodels.stats.sandwich_covariance import S_hac_simple  # its OLS takes half a second to import

    factors = factors.loc[:, factors.std() > NO_VARIANCE].dropna()
    excess = excess[factors.index]
    if factors.empty or len(factors) < MIN_DAYS or excess.std() < NO_VARIANCE:
        return None
    design = np.column_stack([np.ones(len(factors)), factors])
    solver = np.linalg.pinv(design)
    slopes = solver @ excess.to_numpy()
    residuals = excess.to_numpy() - design @ slopes
    errors = np.sqrt(np.diag(S_hac_simple(solver.T * residuals[:, None], HAC_LAGS)))
    t = slopes / np.where(errors > NO_VARIANCE, errors, np.nan)
    return Regression(
        alpha=slopes[0] * year_length(excess.index),
        alpha_t=t[0],
        r_squared=1 - residuals.var() / excess.var(ddof=0),
        days=len(factors),
        loadings={name: Loading(value=slopes[n], t=t[n]) for n, name in enumerate(factors, start=1)},
    )
