"""How much of the return the market and known factors explain."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.data.valuation import TRADING_DAYS
from backtester.evaluation.metrics import NO_VARIANCE, daily_returns

HAC_LAGS = 10
MIN_DAYS = 60


def attribution(equity: pd.DataFrame, daily_rate: np.ndarray, factors: pd.DataFrame) -> dict[str, Any]:
    """Beta to the benchmark (else to equal weight), and yearly alpha after the factors (else after that)."""
    market = "benchmark" if "benchmark" in equity else "equal_weight"
    excess = pd.DataFrame(daily_returns(equity) - daily_rate[:, None], equity.index[1:], equity.columns)
    against_market = _regress(excess["strategy"], excess[[market]])
    if not against_market:
        return {}
    factors = factors.drop(columns=["rf", "risk_free"], errors="ignore").reindex(excess.index).dropna(axis=1, how="all")
    against_factors = _regress(excess["strategy"], factors) or against_market
    return {"beta": against_market["loadings"][market]["value"], "beta_to": market, **against_factors}


def _regress(excess: pd.Series, factors: pd.DataFrame) -> dict[str, Any]:
    from statsmodels.regression.linear_model import OLS

    factors = factors.loc[:, factors.std() > NO_VARIANCE].dropna()
    excess = excess[factors.index]
    if factors.empty or len(factors) < MIN_DAYS or excess.std() < NO_VARIANCE:
        return {}
    design = np.column_stack([np.ones(len(factors)), factors])
    fit = OLS(excess.to_numpy(), design).fit(cov_type="HAC", cov_kwds={"maxlags": HAC_LAGS})
    t = fit.params / np.where(fit.bse > NO_VARIANCE, fit.bse, np.nan)
    return {
        "alpha": fit.params[0] * TRADING_DAYS,
        "alpha_t": t[0],
        "r_squared": fit.rsquared,
        "days": len(factors),
        "loadings": {name: {"value": fit.params[n], "t": t[n]} for n, name in enumerate(factors, start=1)},
    }
