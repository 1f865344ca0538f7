import numpy as np
import pandas as pd
import pytest
from kit import Noise

import backtester
from backtester import Dataset, InputError
from backtester.data.spacing import why_not_daily, year_length

DAYS = pd.bdate_range("2020-03-02", periods=500, name="date")


def walk(days):
    return pd.Series(100 * np.cumprod(1 + np.random.default_rng(0).normal(0, 0.01, len(days))), days)


def run(levels, **tables):
    """Every stock is `levels`."""
    dataset = Dataset.from_frames(pd.DataFrame({"A": levels, "B": levels}), **tables)
    return backtester.run(Noise(), dataset, portfolio={"top": 1, "cost_bps": 0}, overlay={}).metrics


@pytest.mark.parametrize(
    "dates",
    [
        DAYS[::5],
        DAYS[::2],
        DAYS[:23:2].union(DAYS[23::21]),
        DAYS[:100:21].union(DAYS[100:]),
        DAYS.delete(range(50, 120)),
    ],
)
def test_dates_that_are_not_daily_throughout_are_refused(dates):
    with pytest.raises(InputError, match="days apart between"):
        run(walk(dates))
    with pytest.raises(InputError, match="days apart between"):
        backtester.regimes(walk(dates))


def test_weekly_closes_do_not_pass_for_daily_co_movement():
    with pytest.raises(InputError, match="7 days apart"):
        backtester.comovement(pd.DataFrame(dict.fromkeys("ABC", walk(DAYS[::5]))))


def test_holidays_are_not_gaps():
    christmas = pd.to_datetime(["2020-12-24", "2020-12-25", "2020-12-28", "2020-12-31", "2021-01-01", "2021-01-06"])
    assert why_not_daily(DAYS.drop(christmas).drop(pd.bdate_range("2021-02-11", "2021-02-17"))) is None


def test_a_weekly_benchmark_nasdaq_or_factor_is_left_out_with_the_cause():
    levels = walk(DAYS)
    weekly = levels[4::5]
    metrics = run(
        levels,
        market=pd.DataFrame({"benchmark": levels.iloc[:1].combine_first(weekly), "nasdaq": weekly}),
        factors=weekly.pct_change().to_frame("market"),
    )
    assert "benchmark" not in metrics and "overlay" not in metrics
    assert sum("not daily, but about 7 days apart" in note for note in metrics["notes"]) == 3
    assert list(metrics["attribution"]["loadings"]) == ["equal_weight"]


@pytest.mark.real_data
def test_the_form_of_a_benchmark_with_fridays_only(shared):
    folder = shared.parent / "forms/sparse-benchmark"
    metrics = backtester.run(Noise(), folder, portfolio={"top": 1, "cost_bps": 0}).metrics
    assert "benchmark" not in metrics and any("not daily" in note for note in metrics["notes"])


def test_a_benchmark_that_misses_some_days_keeps_its_beta():
    levels = walk(DAYS)
    levels.iloc[1] = levels.iloc[0]  # the book is cash until its first fill
    metrics = run(levels, market=levels.drop(DAYS[3::7]).to_frame("benchmark"))
    assert (metrics["attribution"]["beta"], metrics["attribution"]["alpha"]) == pytest.approx((1, 0), abs=1e-9)


@pytest.mark.parametrize(
    ("week", "year"), [("Mon Tue Wed Thu Fri", 252), ("Sun Mon Tue Wed Thu", 252), ("Mon Tue Wed Thu Fri Sat Sun", 365)]
)
def test_the_year_s_length_comes_from_the_calendar(week, year):
    days = pd.bdate_range("2020-03-02", periods=600, freq="C", weekmask=week, name="date")
    assert year_length(days) == year
    levels = walk(days)
    levels.iloc[1] = levels.iloc[0]
    metrics = run(levels, market=pd.DataFrame({"risk_free": 0.05}, days))
    excess = levels.pct_change().iloc[1:] - 0.05 / year
    excess.iloc[0] = 0
    assert metrics["strategy"]["sharpe"] == pytest.approx(excess.mean() / excess.std() * np.sqrt(year))
    assert metrics["luck"]["sharpe"]["median"] == pytest.approx(metrics["strategy"]["sharpe"])


def test_a_weekly_series_carried_forward_is_still_weekly():
    levels = walk(DAYS)
    filled = levels[::5].reindex(DAYS, method="ffill")
    assert any("benchmark is not daily" in note for note in run(levels, market=filled.to_frame("benchmark"))["notes"])
    with pytest.raises(InputError, match="7 days apart"):
        backtester.regimes(filled)


def test_a_calendar_that_gains_weekends_has_a_year_in_between():
    assert year_length(DAYS[:260].union(pd.date_range(DAYS[260], periods=364))) == pytest.approx(308, abs=1)


def test_members_priced_only_weekly_are_named():
    prices = pd.DataFrame({"A": walk(DAYS), "B": walk(DAYS)[DAYS.day_of_week == 4]})
    notes = backtester.run(Noise(), Dataset.from_frames(prices)).metrics["notes"]
    assert any("no price on the day of a decision (B most often)" in note for note in notes)
