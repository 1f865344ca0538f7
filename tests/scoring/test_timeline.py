import re

import pandas as pd
import pytest
from kit import Noise, closes, frame, timeline_of

import backtester
from backtester import Dataset, InputError
from backtester.scoring.schedule import Schedule


def test_a_lag_that_ends_on_good_friday_decides_on_the_monday():
    calendar = pd.bdate_range("2024-01-02", "2024-12-31").drop(pd.Timestamp("2024-03-29"))
    assert Schedule.of(calendar, "quarterly", 89).dates.strftime("%F").tolist() == [
        "2024-04-01",
        "2024-06-28",
        "2024-09-27",
        "2024-12-30",
    ]


def test_no_decision_is_made_up_before_the_data():
    assert Schedule.of(pd.bdate_range("2024-03-20", "2024-07-01"), "quarterly", 62).dates.tolist() == [
        pd.Timestamp("2024-06-03")
    ]


def test_a_period_runs_to_the_next_and_fills_a_day_later_if_there_is_one():
    first, last = Schedule.of(pd.bdate_range("2020-03-02", "2020-06-01"), "quarterly", 62).periods.values()
    assert (first.day, first.fill, first.next_day, first.next_fill) == (0, 1, 65, None)
    assert (last.day, last.fill, last.next_day) == (65, None, None)


@pytest.fixture
def patchy():
    """Half of the members lack a price on the second decision."""
    prices = closes(A=[1], B=[1], days=400)
    prices.loc["2020-05-25":"2020-06-05", "B"] = None
    return Dataset.from_frames(prices, membership=frame("ticker start end\nA 2010-01-01 -\nB 2010-01-01 -"))


def test_a_run_begins_where_coverage_stays_high(patchy):
    assert backtester.backtest(Noise(), patchy).equity["date"].iloc[0] == pd.Timestamp("2020-08-31")


def test_a_start_with_low_coverage_is_refused_with_the_dates_and_the_remedy(patchy):
    with pytest.raises(InputError, match=r"2020-06-01 \(50%\).*Set start = 2020-08-31"):
        backtester.backtest(Noise(), patchy, start="2020-01-01")


def test_a_run_waits_for_the_strategy_s_history(patchy):
    assert backtester.backtest("momentum", patchy).equity["date"].iloc[0] == pd.Timestamp("2021-03-03")
    with pytest.raises(InputError, match=r"Too little history.*start = 2021-03-03"):
        backtester.backtest("momentum", patchy, start="2020-08-01")
    with pytest.raises(InputError, match="Too little history"):
        backtester.backtest("momentum", patchy, end="2021-01-01")


@pytest.mark.parametrize(
    ("case", "message"), [("weekly", "about 7 days apart"), ("stray", "Only 1 of about 12.*2020-05-30")]
)
def test_dates_that_are_no_trading_calendar_are_refused(case, message, tmp_path):
    prices = closes(days=200, **{f"T{n}": [1] for n in range(12)})
    prices = (
        prices[::5] if case == "weekly" else pd.concat([prices, closes(T0=[1]).set_axis([pd.Timestamp("2020-05-30")])])
    )
    dataset = Dataset.from_frames(prices)
    with pytest.raises(InputError, match=message):
        backtester.backtest(Noise(), dataset)
    assert not backtester.check(dataset.save(tmp_path)).passed


def test_a_label_values_the_dead_as_the_ledger_would():
    prices = closes(DELISTED=[10, 8, None], VANISHED=[10, 5, *[None] * 40, 50], LIVING=[10, 12], days=70)
    timeline = timeline_of(prices, delistings=frame("ticker date return\nDELISTED 2020-03-10 -0.5"))
    returns = timeline.label_returns("quarterly")[pd.Timestamp("2020-03-02")]
    assert returns.to_dict() == pytest.approx({"DELISTED": -0.6, "VANISHED": -0.5, "LIVING": 0.2})


def test_a_label_does_not_know_of_a_later_delisting():
    prices = closes(A=[10, 5, *[None] * 40, 50], B=[1], days=200)
    later = timeline_of(prices, delistings=frame("ticker date return\nA 2020-11-02 -1"))
    assert later.label_returns("quarterly")[pd.Timestamp("2020-03-02")]["A"] == -0.5


def members(prices):
    return pd.DataFrame({"ticker": prices.columns, "start": "2010-01-01", "end": None})


def test_a_foreign_holiday_does_not_delay_the_start():
    prices = closes(days=1040, **{f"T{n}": [1] for n in range(32)})
    prices.loc["2023-08-31", "T0":"T4"] = None
    assert len(backtester.backtest(Noise(), Dataset.from_frames(prices, membership=members(prices))).walk.dates) == 16


def test_a_start_delayed_by_coverage_is_named_with_the_remedy(patchy):
    note = r"starts on 2020-08-31, not 2020-03-02.*50% of members on 2020-06-01.*lower min_coverage"
    assert re.search(note, " ".join(backtester.run(Noise(), patchy).metrics["notes"]))
    assert re.search(note, backtester.sweep(Noise(), {"portfolio.top": [1, 2]}, data=patchy).metrics["notes"][0])
    assert backtester.backtest(Noise(), patchy, start="2020-08-01").walk.notes == []
    assert backtester.backtest("momentum", patchy).walk.notes == []


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A 2020-12-01 30", "A on 2020-12-01.*30% is meant, write 0.3"),
        ("B 2020-04-01 -0.3", "B on 2020-04-01.*go on until"),
    ],
)
def test_an_impossible_delisting_stops_the_run_but_not_the_reading(row, message, tmp_path):
    prices = closes(A=[1] * 190 + [None], B=range(1, 301))
    dataset = Dataset.read(Dataset.from_frames(prices, delistings=frame(f"ticker date return\n{row}")).save(tmp_path))
    with pytest.raises(InputError, match=message):
        backtester.backtest(Noise(), dataset)
    assert re.search(message, backtester.check(tmp_path).faults[0])
