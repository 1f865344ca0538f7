import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings, strategies as st
from kit import Noise, Scripted, closes, frame, play, small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester import Dataset, InputError
from backtester.accounting.positions import Positions
from backtester.auditing.altered_future import scrambled
from backtester.portfolio.limits import capped

FLAT = closes(days=200, **{name: [10] for name in "ABCDEF"})


def weights(backtest, number=0):
    holdings = backtest.holdings
    return holdings[holdings["date"] == backtest.walk.dates[number]].set_index("ticker")["weight"].to_dict()


def test_a_cap_is_shared_out_until_none_is_over_it():
    assert capped(np.array([[0.5, 0.3, 0.15, 0.05]]), 0.35)[0] == pytest.approx([0.35, 0.35, 0.225, 0.075])
    backtest = play(["A B"], FLAT, max_weight=0.35)
    assert weights(backtest) == {"A": 0.35, "B": 0.35}
    assert backtest.baseline.weights[0].sum() == pytest.approx(0.7)


def test_market_caps_are_those_of_the_decision_and_a_company_without_one_is_counted():
    prices = closes(A=[10, 10, 20], B=[10, 10, 5], C=[10, 10, 90])
    reports = frame("ticker period_end filed shares\nA 2019-12-31 2020-02-01 10\nB 2019-12-31 2020-02-01 10")
    dataset = Dataset.from_frames(prices, raw_close=prices, fundamentals=reports)
    portfolio = {"top": 2, "weights": "market_cap", "cost_bps": 0}
    result = backtester.run(Scripted(lines=["C A B"]), dataset, portfolio=portfolio)
    assert result.equity[["strategy", "baseline"]].iloc[-1].tolist() == pytest.approx([125_000] * 2)
    assert any("1 score at 1 decision was left out" in note for note in result.metrics["notes"])


def test_weights_by_rank_and_by_volatility():
    ranked = weights(play(["A B C D E F"], FLAT, top=3, bottom=2, long=1.2, short=0.3, weights="score"))
    assert ranked == pytest.approx({"A": 0.6, "B": 0.4, "C": 0.2, "E": -0.1, "F": -0.2})
    swings = np.resize([1, -1], 90)
    prices = closes(A=np.cumprod(1 + 0.01 * swings), B=np.cumprod(1 + 0.03 * swings))
    assert weights(play(["A B"], prices, weights="inverse_volatility")) == pytest.approx({"A": 0.75, "B": 0.25})


@pytest.mark.parametrize(("top", "count"), [("34%", 2), ("1%", 1), ("100%", 6)])
def test_a_share_is_rounded_down_to_at_least_one_and_holds_exactly_the_top(top, count):
    backtest = play(["A B C D E F", "C D A B E F"], FLAT, top=top)
    assert list(weights(backtest, 1)) == list("CDABEF"[:count])


def test_the_exit_is_mirrored_for_shorts():
    backtest = play(["A B C D E F", "B F A D C E", "E B A F D C"], FLAT, top=1, bottom=1, exit_fraction=1 / 3)
    assert weights(backtest, 1) == {"B": 0.5, "A": 0.5, "E": -1}
    assert weights(backtest, 2) == pytest.approx({"E": 1 / 3, "B": 1 / 3, "A": 1 / 3, "C": -1})
    assert backtest.trades.query("ticker == 'F'")["reason"].tolist() == ["bottom score", "high score"]


def test_too_few_companies_are_split_between_the_sides():
    assert weights(play(["A B C"], FLAT, top=10, bottom=10)) == {"A": 0.5, "B": 0.5, "C": -1}


def test_each_sector_gets_its_weight_in_the_baseline_on_each_side():
    tables = {"companies": pd.DataFrame({"ticker": list("ABCDEF"), "sector": ["tech"] * 4 + ["power"] * 2})}
    backtest = play(["A B C D E F"], FLAT, tables, top="25%", bottom="25%", sector_neutral=True)
    assert weights(backtest) == pytest.approx({"A": 2 / 3, "D": -2 / 3, "E": 1 / 3, "F": -1 / 3})
    by_count = play(["A B C D E F"], FLAT, tables, top=3, sector_neutral=True)
    assert weights(by_count) == pytest.approx(dict.fromkeys("ABE", 1 / 3))


OPTIMISERS = """
class Calmest:
    def fit(self, returns):
        self.weights_ = (returns.std() == returns.std().min()).astype(float)[::-1]

class Borrowing:
    def fit(self, returns):
        self.weights_ = [2, -1] + [0] * (returns.shape[1] - 2)
"""


def test_an_optimiser_weighs_the_selection_and_luck_judges_that_at_equal_weights(tmp_path, monkeypatch):
    (tmp_path / "my_optimisers.py").write_text(OPTIMISERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "my_optimisers", raising=False)
    plain, optimised = (
        backtester.run(Noise(), small_market(), portfolio={"top": "20%", "weights": name})
        for name in ("equal", "my_optimisers.Calmest")
    )
    first = plain.holdings.query("date == date.min()")
    past = small_market().adj_close.loc[: first["date"].iloc[0], first["ticker"]]
    assert optimised.holdings.iloc[0][["ticker", "weight"]].tolist() == [past.pct_change().std().idxmin(), 1]
    assert optimised.metrics["luck"]["tested_sharpe"] == pytest.approx(plain.metrics["strategy"]["sharpe"], abs=0.02)
    assert any("at equal weights" in note for note in optimised.metrics["notes"])
    with pytest.raises(InputError, match="none negative"):
        _ = backtester.backtest(Noise(), small_market(), portfolio={"weights": "my_optimisers.Borrowing"}).equity


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ("weights=market_cap", "shares in fundamentals"),
        ("sector_neutral=true", "sector column"),
        ("impact=1", "volume column"),
        ("weights=no.such.Thing", "Install its package"),
        ("weights=cap", "market_cap"),
        ("long=1.5", "at most 1"),
        ("short=0.3", "needs portfolio.bottom"),
        ("top=0.2", '"20%"'),
        ("top=120%", '"100%"'),
    ],
)
def test_a_setting_that_cannot_be_met_gets_the_remedy(cli, tmp_path, setting, remedy):
    folder = Dataset.from_frames(FLAT).save(tmp_path / "bare")
    code, _, errors = cli("run", "momentum", "--data", folder, "--set=strategy.months=2", f"--set=portfolio.{setting}")
    assert code == 2 and remedy in errors


@st.composite
def studies(draw):
    counts = st.sampled_from([1, 4, 60, "10%", "50%"])
    sides = draw(st.sampled_from([{}, {"long": 0.6}, {"bottom": 1}, {"long": 1.3, "short": 0.3}, {"long": 0}]))
    portfolio = sides | {
        "top": draw(counts),
        "bottom": draw(counts) if sides and sides != {"long": 0.6} else 0,
        "exit_fraction": draw(st.sampled_from([None, 0, 0.5])),
        "max_positions": draw(st.sampled_from([None, 9])),
        "weights": draw(st.sampled_from(["equal", "market_cap", "inverse_volatility", "score"])),
        "max_weight": draw(st.sampled_from([None, 0.04, 0.3])),
        "sector_neutral": draw(st.booleans()),
        "cost_bps": draw(st.sampled_from([0, 300])),
        "borrow_bps": 200,
        "impact": draw(st.sampled_from([0, 2])),
        "capital": 1e8,
    }
    universe = draw(st.sampled_from([{}, {"largest": 25}, {"min_price": 40, "exclude_sectors": ["banks"]}]))
    rebalance = draw(st.sampled_from(["weekly", "monthly", "quarterly", "yearly"]))
    return {"portfolio": portfolio, "universe": universe, "rebalance": rebalance, "end": "2022-08-15", "overlay": {}}


def with_gaps(market):
    closes = market.adj_close
    return replace(market, adj_close=closes.mask(np.random.default_rng(0).random(closes.shape) < 0.03))


@settings(max_examples=40, phases=[Phase.generate])
@given(studies())
def test_money_is_conserved_and_no_limit_is_broken_at_a_fill(study):
    book = backtester.backtest(Noise(), with_gaps(small_market()), **study | {"overlay": None}).book
    positions, equity, trades = Positions.of(book), book.equity.to_numpy(), book.ledger.trades
    first, valuation = book.periods[0].day, book.account.valuation
    costs = np.bincount(trades["day"] - first, trades["cost"], minlength=len(equity))
    interest = (equity - positions.values.sum(axis=1))[:-1] * valuation.daily_rate[first + 1 :]
    fees = -positions.values.clip(max=0).sum(axis=1)[:-1] * 0.02 / 252
    expected = equity[:-1] + positions.gains[1:].sum(axis=1) + interest - fees - costs[1:]
    assert equity[1:] == pytest.approx(expected.clip(0), rel=1e-9, abs=1e-3)

    policy = book.policy
    assert (book.weights.sum(axis=1) <= 1 + 1e-9).all()
    for sign, size in ((1, policy.long), (-1, policy.short)):
        ordered = (sign * book.weights).clip(0)
        assert ordered.max() <= policy.max_weight and ordered.sum(axis=1).max() <= size + 1e-9
        assert np.count_nonzero(ordered, axis=1).max() <= (policy.selection.slots or np.inf)
        for period in book.periods:
            if period.fill and (value := equity[period.fill - first]):
                side = (sign * positions.values[period.fill - first] / value).clip(0)
                traded = valuation.priced[period.fill, positions.columns]
                assert side[traded].max(initial=0) <= policy.max_weight + 1e-9
                assert side.sum() <= max(size, sign, side[~traded].sum()) + 1e-9


@settings(max_examples=8, phases=[Phase.generate])
@given(studies(), st.integers(130, 400))
def test_nothing_after_a_date_matters_up_to_it(study, day):
    date = small_market().adj_close.index[day]
    whole, altered = (
        backtester.backtest(Noise(), data, **study) for data in (small_market(), scrambled(small_market(), date, 0))
    )
    for name in ("holdings", "trades", "equity"):
        assert_frame_equal(*(getattr(each, name).set_index("date").loc[:date] for each in (whole, altered)), rtol=1e-9)
