from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import Noise, closes, play, small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester.accounting.overlay import scale_book
from backtester.config import Exposure
from backtester.portfolio.overlay import exposures


def overlaid(prices, regimes, **rule):
    backtest = play(["A"], closes(A=prices), **rule)
    wanted = exposures(pd.Series(regimes, backtest.book.equity.index), Exposure(rally=1).model_dump(), 1)
    return scale_book(backtest.book, wanted, backtest.timeline.schedule)


def test_a_regime_is_traded_at_the_next_close():
    result = overlaid([100, 100, 80, 40, 20, 40], ["calm", "calm", "selloff", "rally", "calm", "calm"])
    assert result.book.equity.tolist() == pytest.approx([100, 100, 80, 40, 30, 60])
    assert result.switches == 2


def test_exposure_is_the_lowest_of_the_last_days():
    regimes = pd.Series([None, "calm", "selloff", "rally", "calm", "calm", "calm"])
    wanted = exposures(regimes, {"calm": 1, "rally": 0.5, "selloff": 0.2}, 3)
    assert wanted.tolist() == [1, 1, 0.2, 0.2, 0.2, 0.5, 1]


def test_picks_holds_the_exposure_of_earlier_days_as_a_backtest_does():
    regimes = backtester.backtest(Noise(), small_market(), overlay={}).regimes
    calm_again = regimes.index[(regimes == "calm") & regimes.shift(2).isin(["rally", "selloff"])][-1]
    notes = backtester.picks(Noise(), small_market(), overlay={}, end=calm_again.date()).notes
    assert "today would hold 50% of it" in notes[-1]


def test_a_switch_pays_costs():
    result = overlaid([1, 1, 1], ["calm", "selloff", "selloff"], cost_bps=100)
    sold = 100 / 1.01 / 1.99  # what leaves half in stock once the cost is paid
    assert result.switch_costs == pytest.approx(0.01 * sold)
    assert result.book.equity.iloc[-1] == pytest.approx(100 / 1.01 - 0.01 * sold)


def test_full_exposure_is_the_plain_book():
    equity = backtester.backtest(Noise(), small_market(), overlay={"exposure": {"selloff": 1, "rally": 1}}).equity
    assert equity["overlay"].tolist() == pytest.approx(equity["strategy"].tolist(), rel=1e-12)


@pytest.mark.parametrize("date", ["2022-06-01", "2023-04-18"])
def test_later_nasdaq_closes_change_no_earlier_regime_or_trade(date):
    market = small_market().market.copy()
    later = market.index > date
    market.loc[later, "nasdaq"] *= np.random.default_rng(0).lognormal(0, 0.1, later.sum())
    before, after = (
        backtester.backtest(Noise(), data, overlay={})
        for data in (small_market(), replace(small_market(), market=market))
    )
    assert before.regimes[:date].equals(after.regimes[:date])
    assert not before.regimes.equals(after.regimes)
    assert_frame_equal(*(each.overlaid.book.trades().set_index("date")[:date] for each in (before, after)))


def test_without_a_nasdaq_the_overlay_is_skipped_with_a_note():
    result = backtester.run(Noise(), replace(small_market(), market=small_market().market[["benchmark"]]), overlay={})
    assert "overlay" not in result.equity
    assert any("[overlay] was skipped" in note for note in result.metrics["notes"])
