"""Keeping share counts and prices in step: true splits, and counts that belong to the traded class."""

from fractions import Fraction
from math import isclose, log

import pandas as pd

COUNT_WINDOW = pd.Timedelta(days=200)
COVER_LAG = pd.Timedelta(days=20)  # a filing this soon after a split may still give the old count
LOWEST_PRICE_TO_BOOK = 0.01


def filed_counts(reports: pd.DataFrame) -> pd.Series:
    """The share counts by filing date."""
    return reports.dropna(subset="shares").set_index("filed")["shares"].sort_index()


def true_splits(quotes: pd.DataFrame, reports: pd.DataFrame) -> pd.Series:
    """The vendor's splits that changed the share count, by date. The others are spin-offs."""
    counts = filed_counts(reports)
    ratios = {}
    for day, ratio in quotes.loc[quotes["split"].gt(0) & quotes["split"].ne(1), "split"].items():
        before = counts.loc[day - COUNT_WINDOW : day - pd.Timedelta(days=1)]
        after = counts.loc[day + COVER_LAG : day + COUNT_WINDOW]
        change = after.iloc[0] / before.iloc[-1] if len(before) and len(after) else None
        ratios[day] = _share_ratio(ratio, change)
    splits = pd.Series(ratios, index=pd.DatetimeIndex(list(ratios), name="date"), dtype=float, name="ratio")
    return splits[splits != 1]


def _share_ratio(listed: float, change: float | None) -> float:
    """New shares per old, given the listed ratio and the change in the filed count across it."""
    if _is_round(listed):
        unmoved = change is not None and abs(log(change)) < abs(log(listed)) / 4
        return 1.0 if unmoved else listed
    if change is None:
        return 1.0
    if abs(log(change / listed)) < abs(log(listed)) / 4:  # a stock dividend, or a new class
        return listed
    if listed < 1 and change < 0.6:  # a spin-off and a reverse split, listed as one
        return 1 / round(1 / change)
    return 1.0


def _is_round(ratio: float) -> bool:
    """Boards declare 2 for 1, 5 for 4 or 1 for 15. A spin-off's ratio comes from prices: 1281 for 1000."""
    larger = max(ratio, 1 / ratio)
    return isclose(larger, Fraction(larger).limit_denominator(4), rel_tol=1e-4)


def without_other_class(reports: pd.DataFrame, quotes: pd.DataFrame) -> pd.DataFrame:
    """Blank counts that value the company at next to nothing: those are of another, dearer, class."""
    price = quotes["raw_close"].dropna().reindex(reports["filed"], method="ffill").to_numpy()
    too_few = reports["shares"] * price < LOWEST_PRICE_TO_BOOK * reports["equity"]
    return reports.assign(shares=reports["shares"].mask(too_few))
