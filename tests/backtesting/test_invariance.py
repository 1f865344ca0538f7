"""Changes that must not matter."""

import functools
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from kit import QUICK, command, quick, small_market
from pandas.testing import assert_frame_equal

from backtester import Dataset
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import cut_off

TABLES = ("scores", "holdings", "trades", "equity")
seeds = st.integers(0, 10**6)


@functools.cache
def reference():
    return quick(overlay={}, cache=False)


def assert_same(backtest, until=pd.Timestamp.max):
    for name in TABLES:
        found, expected = (getattr(each, name) for each in (backtest, reference()))
        assert_frame_equal(found[found["date"] <= until], expected[expected["date"] <= until], rtol=1e-9)
    assert backtest.regimes[:until].equals(reference().regimes[:until])


@settings(max_examples=6)
@given(day=st.integers(320, 1000), seed=seeds, cut=st.booleans())
def test_rewriting_anything_after_a_date_changes_nothing_up_to_it(day, seed, cut):
    date = small_market().adj_close.index[day]
    backtest = quick(cut_off(small_market(), date) if cut else scrambled(small_market(), date, seed), overlay={})
    assert_same(backtest, until=date)
    assert backtest.equity["strategy"].iloc[-1] != reference().equity["strategy"].iloc[-1]


def test_prices_after_a_decision_change_no_cluster_score_or_pick_of_that_decision():
    date = reference().walk.dates[4]
    backtest = quick(scrambled(small_market(), date, 0), overlay={})
    assert_same(backtest, until=date)
    assert not backtest.walk.decisions[5].scores.equals(reference().walk.decisions[5].scores)


@settings(max_examples=3)
@given(seed=seeds)
def test_rescaling_adjusted_closes_changes_nothing(seed):
    closes = small_market().adj_close
    factors = np.random.default_rng(seed).lognormal(0, 3, closes.shape[1])
    assert_same(quick(replace(small_market(), adj_close=closes * factors), overlay={}))


@settings(max_examples=3)
@given(seed=seeds)
def test_row_order_changes_nothing(seed):
    market = small_market()
    prices = pd.DataFrame({"adj_close": market.adj_close.stack(), "raw_close": market.raw_close.stack()})
    tables = {
        name: getattr(market, name) for name in ("fundamentals", "membership", "splits", "delistings", "companies")
    }
    tables |= {"prices": prices.dropna().reset_index(names=["date", "ticker"]), "market": market.market.reset_index()}
    shuffled = {name: table.sample(frac=1, random_state=seed) for name, table in tables.items()}
    assert_same(quick(Dataset.from_frames(**shuffled), overlay={}))


@pytest.mark.parametrize("options", [{"jobs": 2, "cache": False}, {"cache": True}, {"cache": True, "jobs": None}])
def test_workers_and_cache_change_nothing(options):
    assert_same(quick(overlay={}, **options))


def test_a_later_start_gives_the_same_scores():
    later = quick(start="2023-06-01").scores
    assert_frame_equal(later, reference().scores.query("date >= '2023-06-01'").reset_index(drop=True))


def test_the_hash_seed_changes_no_file(tmp_path):
    small = ["--set=demo.companies=50", "--set=demo.years=3", "--set=strategy.model_settings.n_estimators=5"]
    for seed in "12":
        arguments = ["run", "demo", *small, f"--set=strategy.k_range={QUICK['k_range']}", "--no-cache", "--jobs=1"]
        done = command(*arguments, "--out", tmp_path / seed, env=os.environ | {"PYTHONHASHSEED": seed})
        assert done.returncode == 0, done.stderr
    for path in filter(lambda path: path.is_file(), (tmp_path / "1").rglob("*")):
        assert path.read_bytes() == (tmp_path / "2" / path.relative_to(tmp_path / "1")).read_bytes(), path.name
