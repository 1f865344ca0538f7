"""When decisions fall, and when their orders fill."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import pandas as pd

from backtester.data.history import History
from backtester.data.snapshot import Snapshot

FILL_LAG = 1  # trading days from the close at which something is seen to the close at which it is traded
_LOOKBACK_QUARTERS = 400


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

    @classmethod
    def quarterly(cls, calendar: pd.DatetimeIndex, lag_days: int) -> "Schedule":
        """Decide on the first trading day at least `lag_days` after each quarter end."""
        lag = pd.Timedelta(days=lag_days)
        # A lag that ends in the weekend or holiday just before the first price still has its decision.
        earliest = calendar[0] - pd.offsets.BDay() + pd.Timedelta(days=1)
        due = pd.date_range(earliest - lag, calendar[-1] - lag, freq="QE") + lag
        return cls(calendar, calendar[calendar.searchsorted(due)].unique())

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

    def snapshot(self, history: History, date: pd.Timestamp) -> Snapshot:
        """Off the schedule, `earlier(n)` steps back whole quarters, so that features keep their meaning."""
        if date in self.dates:
            return Snapshot(history, date, self.dates[self.dates < date])
        quarters_ago = [date - pd.DateOffset(months=3 * n) for n in range(_LOOKBACK_QUARTERS, 0, -1)]
        days = self.calendar.searchsorted(quarters_ago, "right") - 1
        return Snapshot(history, date, self.calendar[days[days >= 0]])
