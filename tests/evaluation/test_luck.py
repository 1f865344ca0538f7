import copy
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import Noise, small_market

import backtester
from backtester import Strategy
from backtester.evaluation.luck import random_books
from backtester.evaluation.metrics import RunMetrics
from backtester.evaluation.trading import Trading
from backtester.evaluation.verdict import verdict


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


@pytest.mark.parametrize(
    ("p", "t", "headline"),
    [
        (0.01, 2.5, "Evidence of skill"),
        (0.01, 2.0, "Inconclusive"),
        (0.05, 2.5, "Inconclusive"),
        (0.5, -3, "No evidence of skill"),
        (None, None, "No evidence of skill"),
    ],
)
def test_skill_needs_both_tests(small_result, p, t, headline):
    metrics = copy.deepcopy(small_result.metrics)
    metrics["luck"]["p_value"], metrics["signal"]["rank_ic_t"] = p, t
    found = verdict(RunMetrics(**metrics), small_result.decisions, 0.9)
    assert found.text.startswith(headline) and found.skill == (headline == "Evidence of skill")


def test_the_verdict_names_what_weakens_the_result(small_result):
    assert "simulated" in small_result.metrics["verdict"]["text"]
    market = small_market()
    undated = (
        market.fundamentals.drop_duplicates(["ticker", "period_end"]).assign(filed=pd.NaT).astype({"filed": "M8[ns]"})
    )
    text = backtester.run(Noise(), replace(market, membership=None, fundamentals=undated)).metrics["verdict"]["text"]
    assert "no membership table" in text and "100% of filings are undated" in text

    decisions = small_result.decisions.copy()
    decisions.loc[0, "coverage"] = 0.5
    assert "1 decision used only for training (down to 50%" in verdict(small_result.figures, decisions, 0.9).text
    decisions.loc[0, "coverage"] = 0.8999
    assert "(down to 89.9%" in verdict(small_result.figures, decisions, 0.9).text
