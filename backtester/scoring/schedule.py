"""When decisions fall, and when their orders fill."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import pandas as pd

from backtester.config import Rebalance
from backtester.data.history import History
from backtester.data.snapshot import Snapshot
from backtester.data.spacing import first_of_months, first_of_weeks

FILL_LAG = 1  # trading days from the close at which something is seen to the close at which it is traded


@dataclass(frozen=True)
class Period:
    """From one decision to the next. Days are positions in the calendar, and None if it ends before them."""

    date: pd.Timestamp  # of the decision
    day: int
    fill: int | None
    next_day: int | None
    next_fill: int | None


@dataclass(frozen=True)
class Schedule:
    calendar: pd.DatetimeIndex
    dates: pd.DatetimeIndex  # of the decisions
    quarter_days: pd.DatetimeIndex  # the quarterly decisions: on any schedule, models are refitted on these
    rebalance: Rebalance

    @classmethod
    def of(cls, calendar: pd.DatetimeIndex, rebalance: Rebalance, lag_days: int) -> "Schedule":
        """Weekly and monthly decisions fall on the period's first trading day.

        Quarterly ones fall on the first at least `lag_days` after each quarter's end, and yearly ones after March's.
        """
        quarter_days = _after_each("QE", calendar, lag_days)
        dates = {
            "weekly": lambda: first_of_weeks(calendar),
            "monthly": lambda: first_of_months(calendar),
            "quarterly": lambda: quarter_days,
            "yearly": lambda: _after_each("YE-MAR", calendar, lag_days),
        }
        return cls(calendar, dates[rebalance](), quarter_days, rebalance)

    @property
    def how_often(self) -> str:
        return f"once a {self.rebalance.removesuffix('ly')}"

    @cached_property
    def periods(self) -> dict[pd.Timestamp, Period]:
        """By the date of their decision."""
        days = self.calendar.get_indexer(self.dates).tolist()
        fills = [self.fill_day(day) for day in days]
        return {row[0]: Period(*row) for row in zip_longest(self.dates, days, fills, days[1:], fills[1:])}

    def fill_day(self, day: int) -> int | None:
        """When an order made at the close of `day` fills."""
        return day + FILL_LAG if day + FILL_LAG < len(self.calendar) else None

    def can_fill(self, date: pd.Timestamp) -> bool:
        return self.periods[date].fill is not None

    def last_refit(self, date: pd.Timestamp) -> pd.Timestamp | None:
        """The latest of `quarter_days` up to `date`."""
        passed = self.quarter_days.searchsorted(date, "right")
        return self.quarter_days[passed - 1] if passed else None

    def snapshot(self, history: History, date: pd.Timestamp) -> Snapshot:
        """The same for a date whatever the schedule, so that features keep their meaning."""
        return Snapshot(history, date, self.quarter_days)


def _after_each(period_end: str, calendar: pd.DatetimeIndex, lag_days: int) -> pd.DatetimeIndex:
    lag = pd.Timedelta(days=lag_days)
    # A lag that ends in the weekend or holiday just before the first price still has its decision.
    earliest = calendar[0] - pd.offsets.BDay() + pd.Timedelta(days=1)
    due = pd.date_range(earliest - lag, calendar[-1] - lag, freq=period_end) + lag
    return calendar[calendar.searchsorted(due)].unique()
