"""What trading and borrowing cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backtester.data.cross_section import CrossSection
from backtester.errors import InputError

BASIS_POINTS = 10_000
MAX_RATE = 0.5  # the square-root law says nothing of orders so large that they would cost more


@dataclass(frozen=True)
class Impact:
    """A cost rate of `strength` x daily volatility x sqrt(order / usual daily dollar volume)."""

    strength: float
    section_on: Callable[[int], CrossSection]

    def slopes(self, day: int, columns: np.ndarray) -> np.ndarray:
        """The rate of an order of 1 in money on `day`, going by the close before it.

        A company that lacks a figure gets the median member's.
        """
        section = self.section_on(max(day - 1, 0))

        def filled(figures: np.ndarray) -> np.ndarray:
            known = figures[section.tradable & ~np.isnan(figures)]
            if not len(known):
                raise InputError(
                    f"portfolio.impact needs volume and a month of returns, which no member has by "
                    f"{section.date:%Y-%m-%d}. Add a volume column to prices, set a later start, or set impact = 0."
                )
            return np.nan_to_num(figures, nan=np.median(known))

        return self.strength * (filled(section.volatility) / np.sqrt(filled(section.dollar_volume)))[columns]


@dataclass(frozen=True)
class CostModel:
    bps: float = 0.0  # on every amount bought or sold
    borrow_bps: float = 0.0  # a year, on the value short at each close
    impact: Impact | None = None

    def rates(self, day: int, columns: np.ndarray) -> Callable[[np.ndarray], np.ndarray | float]:
        """A function from these tickers' orders on `day`, in money, to each one's cost as a fraction of its size."""
        flat = self.bps / BASIS_POINTS
        if self.impact is None or not len(columns):
            return lambda _: flat
        slopes = self.impact.slopes(day, columns)
        return lambda orders: np.minimum(flat + slopes * np.sqrt(np.abs(orders)), MAX_RATE)
