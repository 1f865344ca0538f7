"""Buy what ranks best on average over several published signals."""

import pandas as pd

from backtester import Snapshot, Strategy, mean_rank

from .library.table import Names, days_needed, signal_table


class Blend(Strategy):
    signals: Names | None = None  # None: all that the data support

    @property
    def history_days(self) -> int:
        return days_needed(self.signals)

    def score(self, past: Snapshot) -> pd.Series:
        return mean_rank(signal_table(past, self.signals))
