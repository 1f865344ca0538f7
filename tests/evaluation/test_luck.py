import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import Noise, small_market

import backtester
from backtester import Strategy
from backtester.evaluation.luck import luck_test, random_books
from backtester.evaluation.trading import Trading


class Habit(Noise):
    """Noise, plus a lasting liking for each company and for one sector."""

    loyalty: float = 0
    tilt: float = 0

    def score(self, past):
        liking = past.universe.map(lambda ticker: zlib.crc32(ticker.encode()) % 1009 / 1009)
        return super().score(past) + self.loyalty * liking + self.tilt * (past.sectors == "energy")


@pytest.fixture(scope="module")
def market():
    return backtester.simulate_market(signal=0, companies=200, years=8)


def luck_of(strategy, market):
    backtest = backtester.backtest(strategy, market)
    return backtest, random_books(backtest.book, seed=0, count=200)


@pytest.mark.parametrize("loyalty", [0, 1, 3])
def test_random_books_match_the_strategy_s_size_and_turnover(market, loyalty):
    backtest, luck = luck_of(Habit(loyalty=loyalty), market)
    own = Trading.of(backtest.book)
    assert luck.average_positions == pytest.approx(own.average_positions, rel=0.2)
    assert luck.turnover == pytest.approx(own.turnover, rel=0.25)


def test_a_sector_bet_faces_a_wider_null(market):
    blind = replace(market, companies=market.companies.assign(sector=None))
    backtest, tilted = luck_of(Habit(tilt=5), market)
    unsorted = [each.section for each in backtester.backtest(Noise(), blind).book.rankings]
    rankings = [replace(own, section=section) for own, section in zip(backtest.book.rankings, unsorted, strict=True)]
    book = replace(backtest.book, rankings=rankings)
    plain = random_books(book, seed=0, count=200)
    assert np.log(tilted.values.iloc[-1]).std() > 1.2 * np.log(plain.values.iloc[-1]).std()


def test_random_books_draw_only_on_scored_names():
    class OnlyTwo(Strategy):
        def score(self, past):
            return pd.Series({"SIM00": 1.0, "SIM01": 2.0})

    result = backtester.run(OnlyTwo(), small_market())
    assert result.metrics["luck"]["p_value"] == 1
    assert result.metrics["luck"]["sharpe"]["low"] == pytest.approx(result.metrics["strategy"]["sharpe"])


def test_near_the_line_more_portfolios_are_drawn(monkeypatch):
    book = backtester.backtest(Noise(), small_market()).book
    far, sharpes, _ = luck_test(book, seed=0)
    monkeypatch.setattr("backtester.evaluation.luck.MAX_P_VALUE", far.p_value)
    monkeypatch.setattr("backtester.evaluation.luck.MOST_PORTFOLIOS", 2000)
    near, more, _ = luck_test(book, seed=0)
    assert (far.portfolios, near.portfolios) == (1000, 2000) and len(np.unique(more)) > 1900
    assert more[:1000].tolist() == sharpes.tolist()
    assert near.p_value == (1 + (more >= near.tested_sharpe).sum()) / 2001
