import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import closes, frame, small_market, snapshot

import backtester
from backtester import Dataset
from backtester.auditing.altered_future import scrambled

QUARTERS = """
    ticker period_end filed      revenue net_income total_assets shares
    A      2018-12-31 2019-02-01 10      1          100          10
    A      2019-03-31 2019-05-01 15      1          110          10
    A      2019-06-30 2019-08-01 20      1          120          10
    A      2019-09-30 2019-11-01 25      2          130          10
    A      2019-12-31 2020-02-03 12      1          150          10
"""


def company(reports, **tables):
    prices = closes("2018-01-01", 1000, A=[100])
    return Dataset.from_frames(prices, raw_close=prices, fundamentals=frame(reports), **tables)


def revenue(dataset, date):
    return snapshot(dataset, date).fundamentals.loc["A", "revenue"]


def test_a_filing_is_known_from_the_next_trading_day():
    dataset = company(QUARTERS)
    assert [revenue(dataset, day) for day in ("2020-02-03", "2020-02-04")] == [70, 72]


def test_an_undated_filing_is_known_after_90_days():
    dataset = company(QUARTERS.replace("2020-02-03", "-"))
    assert [revenue(dataset, day) for day in ("2020-03-27", "2020-03-30")] == [70, 72]


def test_a_restatement_is_seen_after_its_own_filing_and_leaves_other_items():
    dataset = company(QUARTERS + "A 2019-09-30 2020-03-10 30 - - -")
    assert [revenue(dataset, day) for day in ("2020-03-10", "2020-03-11")] == [72, 77]
    assert snapshot(dataset, "2020-03-11").fundamentals.loc["A", ["net_income", "total_assets"]].tolist() == [5, 150]


def test_a_missing_quarter_leaves_the_trailing_year_unknown():
    lines = [line for line in QUARTERS.splitlines() if "2019-09-30" not in line]
    known = snapshot(company("\n".join(lines)), "2020-03-02").fundamentals.loc["A"]
    assert np.isnan(known["revenue"])
    assert known["total_assets"] == 150


def test_a_report_expires_270_days_after_its_period():
    dataset = company(QUARTERS)
    assert revenue(dataset, "2020-09-25") == 72
    assert snapshot(dataset, "2020-09-28").fundamentals.loc["A"].isna().all()


def test_an_annual_row_is_the_trailing_year_and_lasts_280_days_longer():
    dataset = company("""
        ticker period_end filed      months revenue
        A      2018-12-31 2019-02-01 12     80
        A      2019-12-31 2020-02-03 12     100""")
    assert revenue(dataset, "2021-07-02") == 100
    assert snapshot(dataset, "2021-07-02").ratios.loc["A", "revenue_growth"] == 0.25
    assert np.isnan(revenue(dataset, "2021-07-05"))


def test_ratios():
    ratios = snapshot(company(QUARTERS), "2020-03-02").ratios.loc["A"]
    expected = {"market_cap": 1000, "earnings_yield": 0.005, "net_margin": 5 / 72, "asset_growth": 0.5}
    assert ratios[list(expected)].to_dict() == pytest.approx(expected)
    assert np.isnan(ratios["revenue_growth"])


@pytest.mark.parametrize(
    ("filed", "split", "cap"),
    [
        ("2020-02-03", "2020-02-04", 2000),
        ("2020-02-03", "2020-02-03", 1000),
        ("2020-02-03", "2020-04-02", 1000),
        ("-", "2020-01-31", 2000),
        ("-", "2020-01-30", 1000),
    ],
)
def test_market_cap_counts_the_splits_since_the_filing(filed, split, cap):
    dataset = company(QUARTERS.replace("2020-02-03", filed), splits=frame(f"ticker date ratio\nA {split} 2"))
    assert snapshot(dataset, "2020-04-01").ratios.loc["A", "market_cap"] == cap


def test_valuation_uses_the_traded_price_and_returns_the_adjusted_one():
    dataset = Dataset.from_frames(
        closes(A=[98, 98]),
        raw_close=closes(A=[100, 98]),
        fundamentals=frame("ticker period_end filed months net_income shares\nA 2019-12-31 2020-02-03 12 5 1"),
    )
    first, second = snapshot(dataset, "2020-03-02"), snapshot(dataset, "2020-03-03")
    assert 1 / first.ratios.loc["A", "earnings_yield"] == pytest.approx(20)
    assert first.prices["A"].tolist() == [100]
    assert second.prices["A"].tolist() == [98, 98]


def test_without_traded_prices_the_last_row_is_one():
    assert snapshot(Dataset.from_frames(closes(A=[20, 40, 80])), "2020-03-03").prices["A"].tolist() == [0.5, 1]


def test_ready_made_measures_reach_ratios_as_they_are():
    past = snapshot(company("ticker period_end filed moat earnings_yield\nA 2019-12-31 2020-02-03 7 0.3"), "2020-03-02")
    assert past.ratios.loc["A", ["moat", "earnings_yield"]].tolist() == [7, 0.3]
    assert set(past.measures) == {"moat", "earnings_yield"}


def test_the_universe_is_priced_members_one_for_each_company():
    dataset = Dataset.from_frames(
        closes(A=[1], B=[1], C=[1], D=[1, None], E=[1], F=[1], days=3),
        membership=frame("""
            ticker start      end
            A      2015-01-01 -
            B      2010-01-01 2020-03-04
            C      2010-01-01 2020-03-03
            D      2010-01-01 -
            E      2020-03-04 -
            GONE   2010-01-01 -"""),
        companies=frame("ticker cik\nA 1\nB 1"),
    )
    universes = [" ".join(snapshot(dataset, day).universe) for day in dataset.adj_close.index]
    assert universes == ["B C D", "B", "A E"]


def test_earlier_steps_back_by_decisions_and_ends_in_an_empty_universe():
    past = snapshot(small_market(), "2022-03-03")
    assert past.earlier(1).date == pd.Timestamp("2021-12-01")
    assert past.earlier(1).earlier(1).date == past.earlier(2).date == pd.Timestamp("2021-08-31")
    before_data = past.earlier(30)
    assert before_data.universe.empty and before_data.ratios.empty and before_data.prices.empty
    with pytest.raises(ValueError, match="looks back"):
        past.earlier(-1)


def test_changing_a_snapshot_harms_no_other():
    past = snapshot(small_market(), "2022-03-03")
    names = ("prices", "ratios", "fundamentals", "market", "sectors")
    expected = {name: getattr(past.earlier(0), name).copy() for name in names}
    for name in names:
        getattr(past, name).iloc[:] = np.nan
    for name in names:
        assert getattr(past.earlier(0), name).equals(expected[name])


def test_a_snapshot_carries_no_later_value_even_in_its_private_parts():
    date = pd.Timestamp("2022-03-03")
    first, second = (snapshot(scrambled(small_market(), date, seed), date) for seed in (1, 2))
    for name, part in vars(first._past).items():
        other = getattr(second._past, name)
        assert part.equals(other) if hasattr(part, "equals") else pickle.dumps(part) == pickle.dumps(other), name


def test_a_level_that_is_adjusted_for_later_splits_is_hidden(tmp_path):
    market = backtester.simulate_market(companies=20, years=2)
    adjusted = Dataset.read(replace(market, split_adjusted=True).save(tmp_path))
    past = backtester.snapshot(adjusted, "2024-06-03")
    assert past.prices.iloc[-1].eq(1).all()
    assert past.ratios["market_cap"].equals(backtester.snapshot(market, "2024-06-03").ratios["market_cap"])
    with pytest.raises(backtester.InputError, match="later splits"):
        backtester.backtest("value", adjusted, universe={"min_price": 5})
