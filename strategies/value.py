"""Buy what is cheapest on earnings, book value, sales and free cash flow together."""

import pandas as pd

from backtester import Snapshot, Strategy, mean_rank

YIELDS = ["earnings_yield", "book_to_price", "sales_to_price", "free_cash_flow_yield"]


class Value(Strategy):
    def score(self, past: Snapshot) -> pd.Series:
        return mean_rank(past.ratios[YIELDS])
