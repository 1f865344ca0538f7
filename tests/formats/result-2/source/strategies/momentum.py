"""Buy what has risen most over the past year, leaving out the last month, which tends to reverse."""

from typing import Annotated, ClassVar

import pandas as pd
from pydantic import Field

from backtester import Snapshot, Strategy


class Momentum(Strategy):
    """The return from twelve months ago to one month ago."""

    source: ClassVar[str] = "Jegadeesh and Titman"
    year: ClassVar[int] = 1993

    months: Annotated[int, Field(ge=2)] = 12

    @property
    def history_days(self) -> int:
        return 21 * self.months

    def score(self, past: Snapshot) -> pd.Series:
        prices = past.recent_prices(21 * self.months)
        return prices.iloc[-21] / prices.iloc[-21 * self.months] - 1
