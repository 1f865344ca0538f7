import numpy as np
import pytest
from kit import Noise, Scripted, closes, frame, keep_books, play, small_market, timeline_of

import backtester
from backtester import Dataset
from backtester.auditing.checks import _replay_gaps


def test_proceeds_are_neither_lost_nor_counted_twice():
    timeline = timeline_of(closes(A=[10, 11, 11], B=[10, 9, 9.9]))
    hedged = {"A": 1, "B": -1}
    assert keep_books(timeline, {0: hedged, 1: hedged}).values[:, 0] == pytest.approx([100, 120, 108])


def test_borrowing_is_paid_each_trading_day():
    ledger = keep_books(timeline_of(closes(A=[10], days=6)), {0: {"A": -1}}, borrow_bps=360)
    assert 100 - ledger.values[-1, 0] == pytest.approx(ledger.borrow_costs[0]) == pytest.approx(0.0714, abs=5e-5)


def test_the_fee_ends_with_the_company_and_proceeds_earn_interest():
    tables = {"delistings": frame("ticker date return\nA 2020-03-04 -1")}
    timeline = timeline_of(closes(A=[10, 10, None], B=[1], days=9), **tables)
    assert keep_books(timeline, {0: {"A": -1}}, borrow_bps=252).values[-1, 0] == pytest.approx(200 - 0.02)
    timeline = timeline_of(closes(A=[10, 10]), market=frame("date risk_free\n2020-03-02 0.0252"))
    assert keep_books(timeline, {0: {"A": -1}}).values[-1, 0] == pytest.approx(100.02)


def test_a_short_pays_the_dividend():
    dataset = Dataset.from_frames(closes(A=[98, 98, 98]), raw_close=closes(A=[100, 100, 98]))
    portfolio = {"top": 0, "bottom": 1, "cost_bps": 0, "borrow_bps": 0}
    backtest = backtester.backtest(Noise(), dataset, portfolio=portfolio)
    assert backtest.equity["strategy"].tolist() == [100_000] * 3 and backtest.holdings["weight"].tolist() == [-1]


@pytest.mark.parametrize("peak", [20, 24])
def test_an_account_that_reaches_zero_stays_closed(peak, tmp_path):
    dataset = Dataset.from_frames(closes(A=[10, 10, 15, peak, 25, 10], days=140))
    portfolio = {"long": 0, "bottom": 1, "cost_bps": 0, "borrow_bps": 0, "capital": 100}
    result = backtester.run(Noise(), dataset, portfolio=portfolio)
    assert result.equity["strategy"].tolist() == [100, 100, 50] + [0] * 137
    assert result.trades["reason"].tolist() == ["bottom score", "account closed"] and len(result.holdings) == 1
    assert "ruined on 2020-03-05" in result.metrics["verdict"]["text"] and result.metrics["strategy"]["cagr"] == -1
    assert backtester.Result.load(result.save(tmp_path)).metrics == result.metrics


def test_a_short_sale_that_lapses_funds_no_purchase():
    ledger = keep_books(timeline_of(closes(A=[1, 1], B=[1, None, 1])), {1: {"A": 1.3, "B": -0.3}})
    assert ledger.positions[0].tolist() == pytest.approx([100, 0])


def test_a_short_that_cannot_be_covered_takes_its_place_on_its_own_side():
    timeline = timeline_of(closes(A=[1], B=[1, None, 1], C=[1], D=[1]))
    ledger = keep_books(timeline, {0: {"A": 1, "B": -0.5, "C": -0.5}, 1: {"A": 1, "D": -1}})
    assert ledger.positions[0].tolist() == pytest.approx([100, -50, 0, -50])


def test_impact_follows_the_root_of_the_order_over_the_volume_as_traded():
    """A later split halves the adjusted history, and must not change the cost."""
    traded = closes(start="2019-03-01", A=100 * np.cumprod([1, *[1.02, 0.98] * 140]))
    volume = 1e7 / traded
    for table, factor in ((traded, 0.5), (volume, 2)):
        table.loc["2020-03-16":] *= factor
    splits = frame("ticker date ratio\nA 2020-03-16 2")
    adjusted = traded.where(traded.index.to_series() >= "2020-03-16", traded / 2, axis=0)
    dataset = Dataset.from_frames(adjusted, raw_close=traded, volume=volume, splits=splits)
    trades = backtester.backtest(Noise(), dataset, start="2020-03-01", portfolio={"impact": 1}).trades
    assert 1e4 * trades["cost"][0] / trades["value"][0] == pytest.approx(10 + 20, abs=0.1)


def test_at_its_capacity_the_lead_is_gone():
    class Margins(backtester.Strategy):
        def score(self, past):
            return past.ratios["net_margin"].groupby(past.sectors).rank(pct=True)

    options = {"config": Margins(), "data": small_market(), "start": "2021-05-01"}
    capacity = backtester.run(**options).metrics["strategy"]["capacity"]
    ends = [
        backtester.backtest(**options, portfolio={"impact": 1, "capital": capacity * factor}).equity.iloc[-1]
        for factor in (0.7, 1.4)
    ]
    assert [end["strategy"] > end["equal_weight"] for end in ends] == [True, False]


@pytest.mark.xdist_group("vectorbt")
@pytest.mark.parametrize(
    "portfolio",
    [{"top": "20%", "bottom": "20%", "borrow_bps": 300, "impact": 1}, {"bottom": 3, "long": 1.3, "short": 0.3}],
)
def test_vectorbt_agrees_on_a_long_short_book(portfolio):
    assert not _replay_gaps(
        backtester.backtest(Noise(), small_market(), rebalance="monthly", portfolio=portfolio, overlay={})
    )


@pytest.mark.xdist_group("vectorbt")
def test_vectorbt_agrees_up_to_a_ruin():
    assert not _replay_gaps(play(["A"], closes(A=[10, 10, 15, 24, 25, 10]), top=0, bottom=1))


def test_each_side_s_return_and_the_baseline_of_a_hedged_book():
    prices = closes(A=[10, 10, 11], B=[10, 10, 9.5], days=60)
    portfolio = {"top": 1, "bottom": 1, "cost_bps": 0, "borrow_bps": 0}
    dataset = Dataset.from_frames(prices, market=frame("date risk_free\n2020-03-02 0.0252"))
    result = backtester.run(Scripted(lines=["A B"]), dataset, portfolio=portfolio)
    own, years = result.metrics["strategy"], (prices.index[-1] - prices.index[0]).days / 365.25
    assert [(1 + own[side]) ** years for side in ("long_return", "short_return")] == pytest.approx([1.1, 1.05])
    assert result.equity["baseline"].iloc[-1] == pytest.approx(1e5 * 1.0001**59)
    lead = result.equity["strategy"].pct_change() - result.equity["baseline"].pct_change()
    assert own["tracking_error"] == pytest.approx(lead.std() * 252**0.5)
    assert own["information_ratio"] == pytest.approx(lead.mean() / lead.std() * 252**0.5)
    assert own["gross_exposure"] == pytest.approx(2.05 / 1.15, abs=0.01)
    assert "for cash" in result.metrics["verdict"]["text"] and "Borrow fees paid" in result.report()


def test_orders_open_keep_and_cover_shorts():
    dataset = Dataset.from_frames(closes(days=5, **{name: [10] for name in "ABCDE"}))
    orders = backtester.picks(
        Scripted(lines=["A B C D E"]),
        dataset,
        holdings={"A": -10, "C": -10, "E": -50},
        cash=1700,
        portfolio={"top": 1, "bottom": 2, "cost_bps": 0},
    ).orders.set_index("ticker")
    assert orders["target"].to_dict() == {"A": 100, "C": 0, "D": -50, "E": -50}
    assert orders.loc[list("ACDE"), ["action", "reason"]].to_numpy().tolist() == [
        ["buy", "top score"],
        ["buy", "high score"],
        ["sell", "bottom score"],
        ["keep", "bottom score"],
    ]
