import pandas as pd
import pytest
from kit import closes, frame, play

import backtester
from backtester import Dataset, Strategy
from backtester.evaluation.performance import performance
from backtester.portfolio.selection import share_of

SECOND = 65  # trading days from the first decision to the second, 2020-06-01
FLAT = closes(days=200, **{name: [10] for name in "ABCDEF"})


def books(backtest):
    return ["".join(sorted(tickers)) for _, tickers in backtest.holdings.groupby("date")["ticker"]]


def sales(backtest):
    return backtest.trades.query("side == 'sell' and reason != 'rebalance'").set_index("ticker")["reason"].to_dict()


def test_the_book_keeps_holdings_until_they_reach_the_bottom_third():
    backtest = play(["A B C D E F", "C D A E B F", "E F C D A B"], FLAT, top=2)
    assert books(backtest)[:3] == ["AB", "ACD", "CDEF"]
    assert sales(backtest) == {"B": "low score", "A": "low score"}
    assert backtest.holdings.groupby("date")["weight"].sum().tolist() == pytest.approx([1] * 4)


def test_slots_fill_only_when_vacant():
    lines = ["A B C D E F", "C D A E B F", "E F C A D B"]
    backtest = play(lines, FLAT, top=2, max_positions=2)
    assert books(backtest)[:3] == ["AB", "AC", "AC"]
    assert backtest.books["uncapped"].sizes.tolist()[:3] == [2, 3, 4]
    assert play(lines, FLAT, top=2).books["slots"].sizes.tolist()[:3] == [2, 2, 2]


def test_reasons_for_leaving():
    spells = "\n".join(f"{name} 2010-01-01 {'2020-05-01' if name in 'BC' else '-'}" for name in "ABCDEF")
    prices = FLAT.copy()
    prices.iloc[SECOND - 3 : SECOND + 5, [2, 3]] = None
    backtest = play(["A B C D", "E F"], prices, {"membership": frame(f"ticker start end\n{spells}")}, top=4)
    assert books(backtest)[1] == "DEF"  # D is a member in a gap
    assert sales(backtest) == {"A": "no score", "B": "left the universe", "C": "no price", "D": "no score"}
    assert backtest.trades.query("ticker == 'C'")["date"].iloc[-1] == pd.Timestamp("2020-06-01")


def test_a_signal_trades_at_the_next_close():
    class AboveNinetyFive(Strategy):
        def score(self, past):
            return past.prices.iloc[-1][lambda price: price >= 95]

    prices = closes(A=[100] * SECOND + [90, 81, 81, 70])
    dataset = Dataset.from_frames(prices, raw_close=prices)
    backtest = backtester.backtest(AboveNinetyFive(), dataset, portfolio={"capital": 100, "cost_bps": 0})
    assert backtest.equity["strategy"].iloc[-1] == pytest.approx(81)
    assert backtest.trades["date"].tolist() == list(prices.index[[1, SECOND + 1]])


def test_new_picks_at_flat_prices_earn_nothing():
    backtest = play(["A B C D E F", "C D E F A B", "E F A B C D"], FLAT, top=2)
    assert len(backtest.trades) > 6
    assert performance(backtest.book.equity).cagr == pytest.approx(0, abs=1e-12)


def test_ties_break_by_seed_and_date_not_by_the_alphabet():
    class Indifferent(Strategy):
        def score(self, past):
            return pd.Series(1.0, past.universe)

    dataset = Dataset.from_frames(FLAT)
    rule = {"top": 1, "exit_fraction": 1}
    picks = [books(backtester.backtest(Indifferent(), dataset, seed=seed, portfolio=rule)) for seed in (0, 0, 1, 2)]
    assert picks[0] == picks[1] != picks[2]
    assert len({name for run in picks for name in run}) >= 4


def test_the_exit_count_is_not_thrown_by_rounding():
    assert share_of(100, 0.29) == 29
    assert [share_of(n, 1 / 3) for n in (2, 3, 500)] == [0, 1, 166]


def test_every_series_starts_at_the_capital_on_the_first_decision():
    market = FLAT[["A"]].rename(columns={"A": "benchmark"}).reset_index()
    equity = play(["A"], FLAT, {"market": market}).equity
    assert list(equity) == ["date", "strategy", "equal_weight", "benchmark", "slots"]
    assert equity.iloc[0].tolist() == [pd.Timestamp("2020-03-02"), 100, 100, 100, 100]
    assert "benchmark" not in play(["A"], FLAT, {"market": market[:100]}).equity


@pytest.mark.parametrize("kind", [bool, "boolean", object])
def test_false_is_never_bought_or_kept(kind):
    class Screen(Strategy):
        def score(self, past):
            return pd.Series(past.universe.isin(["A", "B"] if past.date.month == 3 else ["C"]), past.universe, kind)

    backtest = backtester.backtest(Screen(), Dataset.from_frames(FLAT), portfolio={"exit_fraction": 0})
    assert books(backtest)[:2] == ["AB", "C"] and len(backtest.scores) == 6 * len(books(backtest))
