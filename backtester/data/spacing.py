"""How a series' dates are spaced: whether they are daily, how many make a year, and which open a week or month."""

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


def first_of_months(calendar: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The first trading day of each month. Data that begin in mid-month lack that month's."""
    months = _with_days_before(calendar)[1:].astype("datetime64[M]")
    return calendar[months[1:] != months[:-1]]


def first_of_weeks(calendar: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The first trading day of each week, which starts on Monday, or on a Sunday that follows a closed Saturday."""
    days = _with_days_before(calendar).astype(int)
    since_a_monday = days[1:] + 3  # day 0 was a Thursday
    opening_sunday = (since_a_monday % 7 == 6) & (np.diff(days) > 1)
    return calendar[np.diff(since_a_monday // 7 + opening_sunday) > 0]


def months_before(calendar: pd.DatetimeIndex, date: pd.Timestamp, months: int) -> pd.Timestamp | None:
    """The last trading day up to `months` before `date`; from a month's first, that month's. None if too early."""
    if calendar.empty or months > 12 * (date.year - calendar[0].year + 1):
        return None
    then = date - pd.DateOffset(months=months)
    if calendar.searchsorted(date.replace(day=1)) == calendar.searchsorted(date) and months:
        day = calendar.searchsorted(then.replace(day=1))
        is_first = day > 0 or then.to_period("M") in first_of_months(calendar)[:1].to_period("M")
        return calendar[day] if is_first and day < len(calendar) else None
    day = calendar.searchsorted(then, "right") - 1
    return calendar[day] if day >= 0 else None


def _with_days_before(calendar: pd.DatetimeIndex) -> np.ndarray:
    """The calendar after the two trading days that presumably came before it, going by its first weeks.

    New Year's Day is the only holiday that can be presumed of any market that ever closes.
    """
    days, seen = calendar.to_numpy("datetime64[D]"), set(calendar[:15].day_of_week)
    weekdays = seen if seen - set(range(5)) and len(calendar) >= 7 else seen | set(range(5))
    new_year = pd.Timestamp(calendar[0].year, 1, 1)
    observed = new_year.replace(day=2) if new_year.day_of_week == 6 and 6 not in weekdays else new_year
    holidays = [] if len(weekdays) == 7 else [observed.date()]
    weekmask = [day in weekdays for day in range(7)]
    return np.concatenate([np.busday_offset(days[0], [-2, -1], "forward", weekmask, holidays), days])
