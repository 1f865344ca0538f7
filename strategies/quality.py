"""Buy profitable companies with little debt, whose earnings come as cash."""

import pandas as pd

from backtester import Snapshot, Strategy, mean_rank

DIRECTION = pd.Series({"return_on_assets": 1, "net_margin": 1, "liabilities_to_assets": -1, "accruals": -1})


class Quality(Strategy):
    def score(self, past: Snapshot) -> pd.Series:
        return mean_rank(past.ratios[DIRECTION.index] * DIRECTION)
