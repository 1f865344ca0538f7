import numpy as np
import pandas as pd
import pytest
from kit import Noise, closes, frame, play, small_market

import backtester
from backtester.evaluation.contributors import contributors


def assert_adds_up(backtest):
    """Companies and interest make the change in value: in each period, in each year, and in all."""
    profit, table = contributors(backtest)
    values, dates = backtest.book.equity, backtest.walk.dates
    close = {"rel": 1e-9, "abs": 1e-11 * values.iloc[0]}
    by_period = table.groupby("date")["profit"].sum().reindex(dates, fill_value=0)
    changes = np.diff([*values[dates], values.iloc[-1]])
    assert (by_period + list(profit.interest_by_period.values())).tolist() == pytest.approx(changes, **close)
    changes = np.diff([values.iloc[0], *values[1:].groupby(values.index.year[1:]).last()])
    assert [year.profit + year.interest for year in profit.by_year] == pytest.approx(changes, **close)
    assert profit.total + profit.interest == pytest.approx(values.iloc[-1] - values.iloc[0], **close)
    assert sum(sector.profit for sector in profit.by_sector) == pytest.approx(profit.total, **close)
    assert profit.gains + profit.losses == pytest.approx(profit.total, **close)
    assert not table.duplicated(["date", "ticker"]).any()
    return profit, table


def rate(prices, yearly):
    return pd.DataFrame({"date": prices.index, "risk_free": yearly})


@pytest.mark.parametrize(
    ("portfolio", "rebalance"),
    [
        ({"top": 25}, "quarterly"),
        ({"top": 25, "impact": 1.0, "capital": 1e8}, "monthly"),
        ({"top": 5, "max_weight": 0.1}, "yearly"),
        ({"top": 20, "bottom": 20, "borrow_bps": 300}, "monthly"),  # twice the account at work
        ({"top": 0, "bottom": 25, "weights": "market_cap"}, "weekly"),
    ],
)
def test_profits_and_interest_make_the_change_in_value(portfolio, rebalance):
    backtest = backtester.backtest(Noise(), small_market(), portfolio=portfolio, rebalance=rebalance, jobs=1)
    profit, _ = assert_adds_up(backtest)
    assert profit.interest > 0
    assert portfolio["top"] == 5 or "delisted" in set(backtest.trades["reason"])


def test_one_case_by_hand():
    """Long A and short B, each as large as the account; a night's interest is 0.05%, and its borrow fee 0.1%."""
    prices = closes(A=[10, 10, 11, 12], B=[20, 20, 22, 18])
    tables = {"market": rate(prices, 0.126), "companies": frame("ticker name sector\nA Alpha Oil\nB Beta -")}
    profit, table = assert_adds_up(play(["A B"], prices, tables, top=1, bottom=1, cost_bps=100, borrow_bps=2_520))
    size = 100.05 / 1.02  # after a night's interest, and 1% of each side
    assert table["profit"].tolist() == pytest.approx([size * (0.2 - 0.01), size * (0.1 - 0.01 - 0.001 - 0.0011)])
    assert profit.interest == pytest.approx(0.05 + 0.0005 * size + 0.0005 * size * (1.0005 - 0.001))
    assert table["ticker"].tolist() == ["A", "B"] and table["sector"].fillna("").tolist() == ["Oil", ""]
    assert (profit.best[0].ticker, profit.best[0].added_return) == ("A", pytest.approx(size * 0.0019))
    assert [(each.sector, each.weight) for each in profit.by_sector] == [("Oil", 1), (None, -1)]
    assert (profit.winners, profit.half_of_gains, profit.worst) == (2, 1, [])


def test_a_company_sold_at_the_fill_has_its_last_night_and_cost_in_the_new_period():
    prices = closes(days=70, A=[10] * 66 + [15], B=[10])
    _, table = assert_adds_up(play(["A B", "B A"], prices, top=1))
    assert table.astype({"date": str}).drop(columns="sector").to_numpy().tolist() == [
        ["2020-03-02", "A", 0],
        ["2020-06-01", "A", 50],
        ["2020-06-01", "B", 0],
    ]


@pytest.mark.parametrize("side", [{"top": 3}, {"top": 0, "bottom": 3}])
def test_sales_between_decisions(side):
    """A is a total loss, B is taken over, and C's prices just end."""
    prices = closes(days=140, A=[10, 10, 9, None], B=[10, 10, 12, None], C=[10, 10, 13, None], D=[5, 5, 6])
    tables = {
        "market": rate(prices, 0.05),
        "delistings": frame("ticker date return\nA 2020-03-05 -1\nB 2020-03-05 0.25"),
    }
    backtest = play(["A B C", "D"], prices, tables, cost_bps=10, borrow_bps=200, **side)
    _, table = assert_adds_up(backtest)
    assert {"delisted", "no price"} <= set(backtest.trades["reason"])
    assert table["ticker"].tolist()[:3] == ["A", "B", "C"] and set(table["ticker"][3:]) == {"D"}


def test_a_ruined_account_loses_only_what_it_had():
    prices = closes(days=140, A=[10, 10, 11], B=[10, 10, 40], C=[10, 10, 20])
    backtest = play(["A B C"], prices, top=1, bottom=2)
    _, table = assert_adds_up(backtest)
    assert table["profit"].tolist() == pytest.approx([10, -110 * 3 / 4, -110 / 4])  # of losses of 150 and 50
    costly = play(["A B C"], prices, {"market": rate(prices, 0.05)}, top=1, bottom=2, cost_bps=50, borrow_bps=500)
    assert costly.book.ruined_on and len(assert_adds_up(costly)[1]) == 3


def test_sectors_are_those_known_at_each_decision():
    sectors = frame("ticker date sector\nA 2020-01-01 Oil\nA 2020-03-03 Solar\nA 2020-06-02 Wind")
    _, table = assert_adds_up(play(["A"], closes(days=70, A=[1, 2, 3]), {"sectors": sectors}, top=1))
    assert table["sector"].tolist() == ["Oil", "Solar"]
