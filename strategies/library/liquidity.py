"""What is hard to trade has earned more."""

import numpy as np

from backtester import Snapshot

from .arrays import closes, mean, over, returns
from .signal import MONTH, YEAR, Signal


class Illiquidity(Signal):
    """The mean over a year of a day's absolute return over its dollar volume."""

    source = "Amihud"
    year = 2002
    needs = ("volume", "raw_close")
    history_days = YEAR

    def measure(self, past: Snapshot) -> np.ndarray:
        dollars = past.dollar_volume(YEAR).to_numpy()
        return mean(over(np.abs(returns(past, len(dollars))), dollars))


class Turnover(Signal):
    """Minus the mean share of the company that was traded in a day, over three months."""

    source = "Datar, Naik and Radcliffe"
    year = 1998
    needs = ("volume", "raw_close", "market_cap")
    history_days = 3 * MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        dollars = past.dollar_volume(3 * MONTH).to_numpy()
        prices = closes(past, len(dollars) - 1)
        return -over(mean(dollars * prices[-1] / prices), past.ratios["market_cap"])


class DollarVolume(Signal):
    """Minus the mean daily dollar volume in the month before last."""

    source = "Brennan, Chordia and Subrahmanyam"
    year = 1998
    needs = ("volume", "raw_close")
    history_days = 2 * MONTH

    def measure(self, past: Snapshot) -> np.ndarray:
        return -mean(past.dollar_volume(2 * MONTH).to_numpy()[:-MONTH])
