"""Past returns that go on, and past returns that turn back."""

import numpy as np
import pandas as pd

from backtester import Snapshot

from .arrays import closes, gain, in_deviations, market, market_model, mean, returns, sector_mean
from .signal import MONTH, YEAR, Signal


class Momentum6m(Signal):
    """The return from seven months ago to one month ago."""

    source = "Jegadeesh and Titman"
    year = 1993
    history_days = 7 * MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        return gain(past, 7 * MONTH, MONTH)


class IntermediateMomentum(Signal):
    """The return from twelve months ago to six months ago."""

    source = "Novy-Marx"
    year = 2012
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        return gain(past, YEAR, 6 * MONTH)


class ResidualMomentum(Signal):
    """Mean over deviation of last year's monthly residuals, less the latest, from a 36-month market model."""

    source = "Blitz, Huij and Martens"
    year = 2011
    history_days = 2 * YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        _, residuals, _ = market_model(returns(past, 36, MONTH), share=2 / 3)
        return in_deviations(mean(residuals[-12:-1]), residuals[-12:-1])


class IndustryMomentum(Signal):
    """The mean return of the company's sector over six months."""

    source = "Moskowitz and Grinblatt"
    year = 1999
    needs = ("sectors",)
    history_days = 6 * MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        return sector_mean(past, gain(past, 6 * MONTH))


class High52Week(Signal):
    """The price over its highest close of the past year."""

    source = "George and Hwang"
    year = 2004
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        prices = closes(past, YEAR)
        return np.where(np.isnan(mean(prices)), np.nan, prices[-1] / np.fmax.reduce(prices))


class Seasonality(Signal):
    """The mean return over the market's in the coming month of the calendar, in up to five earlier years."""

    source = "Heston and Sadka"
    year = 2008
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        prices = past.recent_prices(5 * YEAR + MONTH)
        starts, ends = (
            prices.index.searchsorted([past.date - pd.DateOffset(months=12 * n - later) for n in range(1, 6)], "right")
            - 1
            for later in (0, 1)
        )
        gains = prices.to_numpy()[ends[starts >= 0]] / prices.to_numpy()[starts[starts >= 0]] - 1
        return mean(gains - market(gains), share=0)


class Reversal(Signal):
    """Minus the return of the past month."""

    source = "Jegadeesh"
    year = 1990
    history_days = MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        return -gain(past, MONTH)


class WeeklyReversal(Signal):
    """Minus the return of the past five trading days."""

    source = "Lehmann"
    year = 1990
    history_days = 5

    def measure(self, past: Snapshot) -> np.ndarray:
        return -gain(past, 5)


class IndustryReversal(Signal):
    """The sector's mean return of the past month, less the company's."""

    source = "Hameed and Mian"
    year = 2015
    needs = ("sectors",)
    history_days = MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        gains = gain(past, MONTH)
        return sector_mean(past, gains) - gains


class LongTermReversal(Signal):
    """Minus the return from three years (750 trading days) ago to one year ago."""

    source = "De Bondt and Thaler"
    year = 1985
    history_days = 750

    def measure(self, past: Snapshot) -> np.ndarray:
        return -gain(past, self.history_days, YEAR)
