"""The product on the reference S&P 500 data, against figures computed independently."""

from dataclasses import replace

import pandas as pd
import pytest

import backtester
from backtester.evaluation.performance import performance

pytestmark = [pytest.mark.real_data, pytest.mark.xdist_group("sp500")]


@pytest.fixture(scope="module")
def sp500(shared):
    return backtester.Dataset.read(shared / "sp500")


@pytest.fixture(scope="module")
def flagship(sp500):
    return backtester.run("cluster_forest", sp500, start="2008-01-01")


def test_the_baselines(flagship):
    metrics = flagship.metrics
    assert metrics["decisions"] == flagship.scores["date"].nunique() == 68
    assert (round(metrics["benchmark"]["cagr"], 3), round(metrics["benchmark"]["sharpe"], 2)) == (0.113, 0.58)
    assert metrics["equal_weight"]["cagr"] == pytest.approx(0.110, abs=0.004)


def test_the_flagship_shows_no_sign_of_a_leak(flagship):
    assert flagship.metrics["strategy"]["sharpe"] < 0.9
    assert abs(flagship.metrics["signal"]["peer_rank_ic"]) < 0.04


def test_the_random_books_resemble_it(flagship):
    for figure in ("average_positions", "turnover"):
        assert flagship.metrics["luck"][figure] == pytest.approx(flagship.metrics["strategy"][figure], rel=0.15)


def test_the_report_is_small_and_names_the_thin_training_quarters(flagship):
    assert len(flagship.report().encode()) < 3e6
    assert "used only for training" in flagship.metrics["verdict"]["text"]
    assert len(flagship.metrics["episodes"]) == 3


def test_survivors_alone_double_momentum_s_return(sp500):
    survivors = sp500.membership[sp500.membership["end"].isna()].assign(start=pd.Timestamp("2000-01-01"))
    honest, biased = (
        backtester.run("momentum", data, start="2008-01-01", min_coverage=0).metrics["strategy"]["cagr"]
        for data in (sp500, replace(sp500, membership=survivors))
    )
    assert honest == pytest.approx(0.107, abs=0.003)
    assert biased == pytest.approx(0.224, abs=0.01)


@pytest.mark.parametrize("name", ["cluster_forest", "momentum", "value", "quality", "low_volatility"])
def test_every_built_in_passes_the_audit(sp500, name):
    assert backtester.audit(name, sp500, start="2008-01-01").findings == []


class ReadmeMomentum(backtester.Strategy):
    history_days = 252

    def score(self, past):
        return past.prices.iloc[-21] / past.prices.iloc[-252] - 1


class BookToPrice(backtester.Strategy):
    def score(self, past):
        return past.ratios["book_to_price"]


@pytest.mark.parametrize(
    ("strategy", "weights", "expected"),
    [
        (ReadmeMomentum, "equal", -0.050),
        (ReadmeMomentum, "market_cap", -0.018),
        (BookToPrice, "equal", 0.0),
        (BookToPrice, "market_cap", -0.057),
    ],
)
def test_monthly_long_short_fifths_earn_what_plain_pandas_says(sp500, strategy, weights, expected):
    portfolio = {"top": "20%", "bottom": "20%", "weights": weights, "cost_bps": 0, "borrow_bps": 0}
    book = backtester.backtest(strategy, sp500, start="2008-01-01", rebalance="monthly", portfolio=portfolio).book
    assert len(book.periods) == 204
    assert performance(book.equity).cagr == pytest.approx(expected, abs=0.004)
