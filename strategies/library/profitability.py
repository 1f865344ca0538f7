"""How much a company earns, and how sound those earnings are."""

import numpy as np

from backtester import Snapshot

from .arrays import market, over, quarters
from .signal import Ratio, Signal


class GrossProfitability(Signal):
    """A year's gross profit over assets."""

    source = "Novy-Marx"
    year = 2013
    needs = ("gross_profit", "total_assets")

    def measure(self, past: Snapshot) -> np.ndarray:
        return over(past.fundamentals["gross_profit"], past.fundamentals["total_assets"])


class OperatingProfitability(Signal):
    """A year's operating income over book equity. The paper also deducts interest."""

    source = "Fama and French"
    year = 2015
    needs = ("operating_income", "equity")

    def measure(self, past: Snapshot) -> np.ndarray:
        return over(past.fundamentals["operating_income"], past.fundamentals["equity"])


class ReturnOnEquity(Ratio):
    """A year's net income over book equity."""

    source = "Haugen and Baker"
    year = 1996
    needs = ("net_income", "equity")
    ratio = "return_on_equity"


class Accruals(Ratio):
    """A year's operating cash flow less net income, over assets."""

    source = "Sloan"
    year = 1996
    needs = ("net_income", "operating_cash_flow", "total_assets")
    ratio = "accruals"
    sign = -1


class CashToAssets(Ratio):
    """Cash over assets."""

    source = "Palazzo"
    year = 2012
    needs = ("cash", "total_assets")
    ratio = "cash_to_assets"


class FScore(Signal):
    """How many of nine tests of health it passes. Up to three may be unknown, and count at the day's pass rate."""

    source = "Piotroski"
    year = 2000
    needs = ("net_income", "operating_cash_flow", "revenue", "total_assets", "shares")

    def measure(self, past: Snapshot) -> np.ndarray:
        def yearly(item: str) -> np.ndarray:
            """The year before, and the latest year."""
            return quarters(past, item, 8).reshape(2, 4, -1).sum(axis=1)

        def balance(item: str) -> np.ndarray:
            return quarters(past, item, 5)[::4]

        assets = quarters(past, "total_assets", 9)[::4]
        opening, average = assets[:-1], (assets[:-1] + assets[1:]) / 2
        income, revenue = yearly("net_income"), yearly("revenue")
        cash_flow = past.fundamentals["operating_cash_flow"].to_numpy()
        should_rise = [
            over(income, opening),
            -over(balance("long_term_debt"), average),
            over(balance("current_assets"), balance("current_liabilities")),
            over(yearly("gross_profit"), revenue),
            over(revenue, opening),
        ]
        margins = [income[1], cash_flow, cash_flow - income[1], *(now - before for before, now in should_rise)]
        shares = balance("shares")
        passed = np.vstack([np.heaviside(margins, 0), np.heaviside(shares[0] - shares[1], 1)])
        unknown = np.isnan(passed)
        total = np.where(unknown, np.nan_to_num(market(passed)), passed).sum(axis=0)
        return np.where(unknown.sum(axis=0) <= 3, total, np.nan)
