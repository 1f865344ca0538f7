"""Risks that have gone unpaid, and one that has been paid."""

import numpy as np

from backtester import Snapshot

from .arrays import deviation, in_deviations, market_model, mean, returns
from .signal import MONTH, YEAR, Signal


class LowBeta(Signal):
    """Minus the slope of a year's daily returns on the market's."""

    source = "Black, Jensen and Scholes"
    year = 1972
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        beta, _, _ = market_model(returns(past, YEAR))
        return -beta


class IdiosyncraticVolatility(Signal):
    """Minus the deviation of the past month's daily residuals from a market model."""

    source = "Ang, Hodrick, Xing and Zhang"
    year = 2006
    history_days = MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        _, residuals, _ = market_model(returns(past, MONTH))
        return -deviation(residuals)


class MaxReturn(Signal):
    """Minus the highest daily return of the past month."""

    source = "Bali, Cakici and Whitelaw"
    year = 2011
    history_days = MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        return -returns(past, MONTH).max(axis=0)


class Coskewness(Signal):
    """Minus E[e m²] / (sd(e) E[m²]) over a year's days: e is the residual, m the market less its mean."""

    source = "Harvey and Siddique"
    year = 2000
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        _, residuals, factor = market_model(returns(past, YEAR))
        return -in_deviations(mean(residuals * factor**2), residuals) / mean(factor**2)
