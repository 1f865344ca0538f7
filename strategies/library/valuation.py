"""What a company costs, and what that buys."""

import numpy as np

from backtester import Snapshot

from .arrays import over
from .signal import Ratio, Signal


class Size(Ratio):
    """Minus the market cap."""

    source = "Banz"
    year = 1981
    needs = ("market_cap",)
    ratio = "market_cap"
    sign = -1


class BookToPrice(Ratio):
    """Book equity over market cap."""

    source = "Rosenberg, Reid and Lanstein"
    year = 1985
    needs = ("equity", "market_cap")
    ratio = "book_to_price"


class EarningsYield(Ratio):
    """A year's net income over market cap."""

    source = "Basu"
    year = 1977
    needs = ("net_income", "market_cap")
    ratio = "earnings_yield"


class SalesToPrice(Ratio):
    """A year's revenue over market cap."""

    source = "Barbee, Mukherji and Raines"
    year = 1996
    needs = ("revenue", "market_cap")
    ratio = "sales_to_price"


class CashFlowYield(Ratio):
    """A year's operating cash flow over market cap."""

    source = "Desai, Rajgopal and Venkatachalam"
    year = 2004
    needs = ("operating_cash_flow", "market_cap")
    ratio = "cash_flow_yield"


class MarketLeverage(Signal):
    """Assets less book equity, over market cap."""

    source = "Bhandari"
    year = 1988
    needs = ("total_assets", "equity", "market_cap")

    def measure(self, past: Snapshot) -> np.ndarray:
        return over(past.fundamentals["total_assets"] - past.fundamentals["equity"], past.ratios["market_cap"])
