"""How a series' dates are spaced: whether they are daily, and how many of them make a year."""

import numpy as np
import pandas as pd

LONGEST_CLOSURE = 45  # calendar days; Athens was shut for five weeks in 2015
LONGEST_HOLIDAY = 14
_MOVES_THAT_TELL = 10


def year_length(dates: pd.DatetimeIndex) -> int:
    """Trading days in a year: 252 for five-day weeks, wherever the weekend falls, 365 for seven, and so in between."""
    by_weekday = np.sort(np.bincount(dates.day_of_week, minlength=7))
    weekends_open = round(float(by_weekday[:2].mean() / max(by_weekday[-1], 1)), 1)
    return round(252 + (365 - 252) * weekends_open)


def quoted_dates(levels: pd.Series) -> pd.DatetimeIndex:
    """The dates that have a value. Where most only repeat the one before, it was carried forward, and they lack it."""
    levels = levels.dropna()
    moved = levels.diff().ne(0)
    return levels.index[moved] if _MOVES_THAT_TELL <= moved.sum() < 0.6 * len(levels) else levels.index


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
