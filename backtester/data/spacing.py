"""How a series' dates are spaced: whether they are daily, and how many of them make a year."""

import numpy as np
import pandas as pd

LONGEST_CLOSURE = 45  # calendar days; Athens was shut for five weeks in 2015
LONGEST_HOLIDAY = 14
_YEAR_BY_WEEK = {6: 302, 7: 365}
_FIVE_DAY_YEAR = 252


def year_length(dates: pd.DatetimeIndex) -> int:
    """Trading days in a year: 252 for five-day weeks, wherever the weekend falls; 302 for six, and 365 for seven."""
    by_weekday = np.bincount(dates.day_of_week, minlength=7)
    return _YEAR_BY_WEEK.get(int((2 * by_weekday > by_weekday.max()).sum()), _FIVE_DAY_YEAR)


def why_not_daily(dates: pd.DatetimeIndex, longest_gap: int = LONGEST_CLOSURE) -> str | None:
    """A phrase on where `dates` are further apart than weekends and holidays explain, or None if they never are."""
    gaps = pd.Series(np.diff(dates) / np.timedelta64(1, "D"))
    # Steps in a row, the least that they would span each, and how many of them must do so.
    for steps, days, needed in ((20, 2, 13), (3, 5, 3), (1, longest_gap + 1, 1)):
        if len(ends := np.flatnonzero((gaps >= days).rolling(steps).sum() >= needed)):
            stretch = gaps.iloc[ends[0] + 1 - steps : ends[-1] + 1]
            stretch = stretch[stretch >= days]
            first, last = dates[stretch.index[0]], dates[stretch.index[-1] + 1]
            return f"about {stretch.median():.0f} days apart between {first:%Y-%m-%d} and {last:%Y-%m-%d}"
    return None
