from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from backtester.data.cross_section import CrossSection
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.data.simulated import simulate_market
from backtester.data.snapshot import Snapshot

DAYS = pd.bdate_range("2020-01-01", periods=300, unit="ns", name="date")


def test_volatility_covers_leavers_and_sparse_companies_but_not_flat_or_new_ones():
    walk = pd.Series(np.cumprod(1 + np.random.default_rng(0).normal(0, 0.02, 300)), DAYS)
    prices = pd.DataFrame({"FLAT": 5.0, "LEFT": walk, "NEW": walk[-20:], "OLDER": walk[-21:], "SPARSE": walk[::4]})
    membership = pd.DataFrame({"ticker": ["FLAT"], "start": DAYS[0], "end": pd.NaT})
    history = History.of(Dataset.from_frames(prices, membership=membership))
    returns = walk.pct_change()
    expected = [np.nan, returns[-252:].std(), np.nan, returns[-20:].std(), walk[48::4].pct_change().std() / 2]
    assert CrossSection(history, 299).volatility == pytest.approx(expected, nan_ok=True)
    assert np.isnan(CrossSection(history, 0).volatility).all()


def test_dollar_volume_is_the_median_as_traded():
    prices = pd.DataFrame(1.0, DAYS, ["A", "B", "C", "D"])
    volume = pd.DataFrame({"A": np.arange(300.0), "B": 0.0, "C": np.nan, "D": pd.Series([1.0, 2.0], DAYS[90:92])}, DAYS)
    dataset = replace(Dataset.from_frames(prices, raw_close=10 * prices), volume=volume)
    for data, price in ((dataset, 10), (replace(dataset, raw_close=None), 1)):
        expected = [69 * price, np.nan, np.nan, 1.5 * price]
        assert CrossSection(History.of(data), 100).dollar_volume == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("measures", [{}, {"market_cap": lambda reports: reports["equity"]}])
def test_market_cap_is_the_snapshots(measures):
    dataset = simulate_market(companies=30, years=8)
    assert len(dataset.splits)
    history = History.of(replace(dataset, fundamentals=dataset.fundamentals.assign(**measures)))
    for day in range(0, len(history.calendar), 23):
        section, past = CrossSection(history, day), Snapshot(history, history.calendar[day], history.calendar[:0])
        np.testing.assert_array_equal(section.market_cap[section.tradable], past.ratios["market_cap"])
