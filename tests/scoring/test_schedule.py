import pandas as pd
import pytest

from backtester.scoring.schedule import Schedule

SUNDAY_TO_THURSDAY = "Sun Mon Tue Wed Thu"
EVERY_DAY = "Mon Tue Wed Thu Fri Sat Sun"


def trading_days(start, end, weekmask="Mon Tue Wed Thu Fri"):
    holidays = [] if weekmask == EVERY_DAY else ["2017-01-02", "2018-12-25", "2019-01-01"]
    return pd.bdate_range(start, end, freq="C", weekmask=weekmask, holidays=holidays)


def decisions(calendar, rebalance):
    return Schedule.of(calendar, rebalance, 62).dates.strftime("%F").tolist()


@pytest.mark.parametrize(
    ("weekmask", "expected"),
    [
        ("Mon Tue Wed Thu Fri", ["2018-12-24", "2018-12-31", "2019-01-07"]),
        (SUNDAY_TO_THURSDAY, ["2018-12-30", "2019-01-06"]),
        (EVERY_DAY, ["2018-12-24", "2018-12-31", "2019-01-07"]),
    ],
)
def test_a_week_is_decided_on_its_first_trading_day(weekmask, expected):
    assert decisions(trading_days("2018-12-24", "2019-01-11", weekmask), "weekly") == expected


@pytest.mark.parametrize(
    ("rebalance", "weekmask"),
    [(rebalance, "Mon Tue Wed Thu Fri") for rebalance in ("weekly", "monthly", "quarterly", "yearly")]
    + [(rebalance, weekmask) for rebalance in ("weekly", "monthly") for weekmask in (SUNDAY_TO_THURSDAY, EVERY_DAY)],
)
def test_no_decision_is_made_up_by_where_the_data_begin_or_end(rebalance, weekmask):
    calendar = trading_days("2018-11-20", "2019-06-20", weekmask)
    whole = decisions(calendar, rebalance)
    for part in [calendar[cut:] for cut in range(len(calendar) - 10)] + [calendar[: -cut - 1] for cut in range(40)]:
        assert decisions(part, rebalance) == [day for day in whole if day in part]


@pytest.mark.parametrize(("first", "decided"), [("2019-01-02", True), ("2017-01-03", True), ("2019-01-03", False)])
def test_data_that_begin_just_after_new_year_have_january_s_decision(first, decided):
    assert (first in decisions(trading_days(first, "2019-03-01"), "monthly")) == decided


def test_a_year_is_decided_after_its_march_quarter():
    assert decisions(trading_days("2019-01-02", "2021-05-28"), "yearly") == ["2019-06-03", "2020-06-01"]
