"""Buy what has moved least."""

from typing import Annotated, ClassVar

import pandas as pd
from pydantic import Field

from backtester import Snapshot, Strategy


class LowVolatility(Strategy):
    """Minus the deviation of a year's daily returns."""

    source: ClassVar[str] = "Baker, Bradley and Wurgler"
    year: ClassVar[int] = 2011

    days: Annotated[int, Field(ge=5)] = 252

    @property
    def history_days(self) -> int:
        return self.days

    def score(self, past: Snapshot) -> pd.Series:
        prices = past.recent_prices(self.days)
        returns = prices / prices.shift() - 1
        return -returns.std()[returns.count() >= 0.8 * self.days]
