import numpy as np
import pandas as pd
import pytest

from backtester import Dataset
from backtester.data.coverage import coverage_by_year
from backtester.data.history import History


def test_a_member_is_covered_for_five_trading_days_from_its_last_price():
    prices = pd.DataFrame(10.0, pd.bdate_range("2020-03-02", periods=10), ["A", "B"])
    prices.iloc[2:8, 1] = np.nan
    members = pd.DataFrame({"ticker": ["A", "B"], "start": "2020-01-01", "end": None})
    history = History.of(Dataset.from_frames(prices, membership=members))
    assert history.coverage()["priced"].tolist() == [2, 2, 1, 1, 1, 1, 1, 1, 2, 2]
    assert history.coverage()["coverage"].tolist() == [1, 1, 1, 1, 1, 1, 0.5, 0.5, 1, 1]
    assert coverage_by_year(history).loc[2020].tolist() == pytest.approx([2, 1.4, 0.9])
