"""When decisions fall."""

import pandas as pd

from backtester.data.history import History
from backtester.data.snapshot import Snapshot

_LOOKBACK_QUARTERS = 400


def decision_dates(calendar: pd.DatetimeIndex, lag_days: int) -> pd.DatetimeIndex:
    """The first trading day at least `lag_days` after each quarter end."""
    lag = pd.Timedelta(days=lag_days)
    # A lag that ends in the weekend or holiday just before the first price still has its decision.
    earliest = calendar[0] - pd.offsets.BDay() + pd.Timedelta(days=1)
    due = pd.date_range(earliest - lag, calendar[-1] - lag, freq="QE") + lag
    return calendar[calendar.searchsorted(due)].unique()


def snapshot_on(history: History, decisions: pd.DatetimeIndex, date: pd.Timestamp) -> Snapshot:
    """Off the schedule, `earlier(n)` steps back whole quarters, so that features keep their meaning."""
    if date in decisions:
        return Snapshot(history, date, decisions[decisions < date])
    quarters_ago = [date - pd.DateOffset(months=3 * n) for n in range(_LOOKBACK_QUARTERS, 0, -1)]
    days = history.calendar.searchsorted(quarters_ago, "right") - 1
    return Snapshot(history, date, history.calendar[days[days >= 0]])
