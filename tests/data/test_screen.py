import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import backtester
from backtester.data.cross_section import CrossSection
from backtester.data.history import History
from backtester.data.screen import Screen
from backtester.data.simulated import simulate_market
from backtester.data.snapshot import Snapshot
from backtester.errors import InputError


@pytest.fixture(scope="module")
def dataset():
    return simulate_market(companies=60, years=4)


class ByEquity(backtester.Strategy):
    def score(self, past):
        return past.fundamentals["equity"]


def test_sectors_and_price_filter_before_size_on_each_day(dataset):
    whole = History.of(dataset)
    history = pickle.loads(pickle.dumps(replace(whole, screen=Screen(10, 40, ("BANKS",)))))
    for day in range(0, len(whole.calendar), 97):
        every, past = (Snapshot(each, whole.calendar[day], whole.calendar[:0]) for each in (whole, history))
        caps = every.ratios["market_cap"][(every.sectors != "banks") & (every.prices.iloc[-1] >= 40)]
        expected = sorted(caps.nlargest(10).index)
        assert list(past.universe) == list(history.tickers[CrossSection(history, day).tradable]) == expected
    pd.testing.assert_frame_equal(history.coverage(), whole.coverage())


def test_a_gap_neither_drops_a_large_member_nor_shortens_the_universe(dataset):
    largest = np.nanargmax(CrossSection(History.of(dataset), 500).market_cap)
    closes = {name: getattr(dataset, name).copy() for name in ("adj_close", "raw_close")}
    for each in closes.values():
        each.iloc[498:501, largest] = np.nan
    section = CrossSection(replace(History.of(replace(dataset, **closes)), screen=Screen(5, 1)), 500)
    assert section.in_gap[largest] and section.tradable.sum() == 5


def test_a_run_scores_the_filtered_universe_and_misses_nothing(dataset):
    result = backtester.run(ByEquity(), data=dataset, universe={"largest": 20}, jobs=1)
    assert (result.decisions["share_scored"] == 1).all() and (result.decisions["priced"] > 40).all()
    assert (result.scores.groupby("date").size() == 20).all()


@pytest.mark.parametrize(
    ("universe", "change", "remedy"),
    [
        ({"min_price": 5}, lambda data: {"raw_close": None}, "Add a raw_close"),
        ({"largest": 5}, lambda data: {"raw_close": None}, "no raw_close"),
        ({"largest": 5}, lambda data: {"fundamentals": data.fundamentals.assign(shares=np.nan)}, "Add shares"),
        ({"exclude_sectors": "bank"}, lambda data: {}, "Choose from: banks"),
        ({"exclude_sectors": "banks"}, lambda data: {"companies": data.companies[:0]}, "has none"),
    ],
)
def test_a_filter_that_the_data_cannot_support_is_refused(dataset, universe, change, remedy):
    with pytest.raises(InputError, match=remedy):
        backtester.backtest(ByEquity(), data=replace(dataset, **change(dataset)), universe=universe)
