import numpy as np
import pandas as pd
import pytest
from kit import closes, frame, small_market, snapshot

from backtester import Dataset
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import cut_off

REPORTS = """
    ticker period_end filed      months revenue shares moat
    A      2018-12-31 2019-02-01 3      10      10     1
    A      2019-03-31 2019-05-01 3      15      10     2
    A      2019-09-30 2019-11-01 3      25      70     4
    A      2019-12-31 2020-02-03 3      12      63     5
    A      2019-03-31 2020-03-10 3      16      -      -
    B      2018-10-31 2018-12-10 12     40      5      -
    B      2019-10-31 2019-12-10 12     80      6      -
"""


def market(reports=REPORTS, **tables):
    prices = closes("2018-01-01", 1000, A=[100], B=[100])
    return Dataset.from_frames(prices, fundamentals=frame(reports), **tables)


def past(dataset, name, date="2020-03-02", ticker="A", quarters=5):
    return snapshot(dataset, date).history(name, quarters)[ticker].fillna(-1).tolist()


def test_rows_count_back_from_each_latest_report_and_keep_gaps():
    assert past(market(), "revenue") == [10, 15, -1, 25, 12]
    assert past(market(), "moat") == [1, 2, -1, 4, 5]
    assert past(market(), "revenue", ticker="B") == [10, 20, 20, 20, 20]
    assert past(market(), "shares", ticker="B") == [5, -1, -1, -1, 6]
    assert snapshot(market(), "2020-03-02").history("cash").index.tolist() == list(range(-7, 1))


def test_filings_and_restatements_count_from_the_next_day_until_they_expire():
    assert past(market(), "revenue", "2020-02-03") == [-1, 10, 15, -1, 25]
    assert [past(market(), "revenue", day)[1] for day in ("2020-03-10", "2020-03-11")] == [15, 16]
    assert past(market(), "revenue", "2021-06-01") == [-1] * 5


def test_a_lone_missing_quarter_is_the_rest_of_its_year():
    assert past(market(REPORTS + "A 2019-12-31 2020-02-03 12 72 - -"), "revenue") == [10, 15, 20, 25, 12]


def test_shares_are_on_the_split_basis_of_the_day():
    splits = frame("ticker date ratio\nA 2019-06-10 7\nA 2020-02-20 2\nA 2020-06-01 5")
    assert past(market(splits=splits), "shares") == [140, 140, -1, 140, 126]


def test_a_new_member_brings_its_past():
    members = frame("ticker start end\nA 2020-03-02 -\nB 2018-01-01 -")
    assert past(market(membership=members), "revenue")[0] == 10


@pytest.mark.parametrize("second_half", ["6 60", "12 100"])
def test_half_years(second_half):
    dataset = market(f"""
        ticker period_end filed      months revenue
        A      2018-06-30 2018-08-15 6      40
        A      2018-12-31 2019-02-15 {second_half}
        A      2019-06-30 2019-08-15 6      50
    """)
    assert past(dataset, "revenue", "2020-02-14") == [20, 30, 30, 25, 25]
    assert snapshot(dataset, "2020-02-14").fundamentals.loc["A", "revenue"] == 110


def test_yearly_ratios_last_a_year_without_months():
    dataset = market("ticker period_end roe\nA 2017-12-31 0.1\nA 2018-12-31 0.2")
    assert snapshot(dataset, "2020-03-02").ratios.loc["A", "roe"] == 0.2


def test_a_wrong_name_or_length_is_refused():
    with pytest.raises(ValueError, match=r"'sales'.*revenue.*moat"):
        past(market(), "sales")
    with pytest.raises(ValueError, match="from 1 to"):
        past(market(), "revenue", quarters=0)


def test_the_future_changes_nothing_and_four_quarters_make_the_year():
    dataset = small_market()
    date = dataset.adj_close.index[-300]
    now = snapshot(dataset, date)
    for altered in (cut_off(dataset, date), scrambled(dataset, date, 0)):
        for name in ("revenue", "shares"):
            pd.testing.assert_frame_equal(snapshot(altered, date).history(name), now.history(name))
    np.testing.assert_allclose(now.history("revenue", 4).sum(skipna=False), now.fundamentals["revenue"])
    assert now.earlier(1000).history("shares").shape == (8, 0)
