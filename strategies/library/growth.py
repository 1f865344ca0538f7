"""Expansion, which has been followed by low returns, and surprises, which have gone on."""

import numpy as np

from backtester import Snapshot

from .arrays import in_deviations, mean, over, quarters
from .signal import Ratio, Signal


class AssetGrowth(Ratio):
    """Minus the growth of assets over a year."""

    source = "Cooper, Gulen and Schill"
    year = 2008
    needs = ("total_assets",)
    ratio = "asset_growth"
    sign = -1


class RevenueGrowth(Ratio):
    """Minus the growth of a year's revenue. The paper ranks five years' growth."""

    source = "Lakonishok, Shleifer and Vishny"
    year = 1994
    needs = ("revenue",)
    ratio = "revenue_growth"
    sign = -1


class InvestmentGrowth(Signal):
    """Minus the growth of a year's capital spending."""

    source = "Xing"
    year = 2008
    needs = ("capex",)

    def measure(self, past: Snapshot) -> np.ndarray:
        capex = np.abs(quarters(past, "capex", 8))  # vendors differ on its sign
        return 1 - over(capex[4:].sum(axis=0), capex[:4].sum(axis=0))


class NetIssuance(Signal):
    """Minus the log growth of split-adjusted shares over a year."""

    source = "Pontiff and Woodgate"
    year = 2008
    needs = ("shares",)

    def measure(self, past: Snapshot) -> np.ndarray:
        shares = quarters(past, "shares", 5)
        return np.log(shares[0] / shares[-1])


class EarningsSurprise(Signal):
    """The quarter's change in net income on a year before, against the eight such changes before it."""

    source = "Foster, Olsen and Shevlin"
    year = 1984
    needs = ("net_income",)

    def measure(self, past: Snapshot) -> np.ndarray:
        return _surprise(past, "net_income")


class RevenueSurprise(Signal):
    """The quarter's change in revenue on a year before, against the eight such changes before it."""

    source = "Jegadeesh and Livnat"
    year = 2006
    needs = ("revenue",)

    def measure(self, past: Snapshot) -> np.ndarray:
        return _surprise(past, "revenue")


def _surprise(past: Snapshot, item: str) -> np.ndarray:
    """The latest seasonal change less the mean of the eight before, in their deviations. Six must be known."""
    values = quarters(past, item, 13)
    changes = values[4:] - values[:-4]
    return in_deviations(changes[-1] - mean(changes[:-1], share=6 / 8), changes[:-1], share=6 / 8)
