"""Buy what is cheapest on earnings, book value, sales and free cash flow together."""

import pandas as pd

from backtester import Snapshot, Strategy

YIELDS = ["earnings_yield", "book_to_price", "sales_to_price", "free_cash_flow_yield"]


class Value(Strategy):
    def score(self, past: Snapshot) -> pd.Series:
        return past.ratios[YIELDS].rank(pct=True).mean(axis=1)
