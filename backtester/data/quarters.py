"""One item's past, quarter by quarter, counted back from each company's own latest report."""

import numpy as np
import pandas as pd

from backtester.data.filings import Filings, day_number
from backtester.data.schema import FLOWS, ITEMS

MAX_QUARTERS = 400
MEAN_QUARTER_DAYS = 365.25 / 4


def by_quarter(
    filings: Filings, name: str, quarters: int, date: pd.Timestamp, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Quarters (oldest first) x companies: the values of `name`, and the days on which reports counted shares.

    `filings` are cut off at `date`. A company whose reports have all expired has no values.
    """
    depth = quarters + 3  # the oldest quarter may have to be worked out from the year that it ends
    rows, values = filings.standing(date, columns, int(depth * MEAN_QUARTER_DAYS))
    company = np.searchsorted(columns, rows["column"])

    # All items count from one period, so that their rows match. Measures may have dates of their own.
    alike = values[:, : len(ITEMS)] if name in ITEMS else values[:, len(ITEMS) :]
    current = (day_number(date) <= rows["expires"]) & ~np.isnan(alike).all(axis=1)
    latest = np.full(len(columns), -np.inf)
    np.maximum.at(latest, company[current], rows["end"][current].astype(float))
    distance = (latest[company] - rows["end"]) / MEAN_QUARTER_DAYS
    back, item = np.rint(distance), values[:, filings.names.index(name)]
    usable = np.flatnonzero((back >= 0) & (back < depth) & ~np.isnan(item))
    usable = usable[np.argsort(np.abs(distance[usable] - back[usable]), kind="stable")]

    def lay_out(chosen: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Newest first. Of several periods that fall in one quarter, the nearest."""
        grid = np.full((depth, len(columns)), np.nan)
        cells, first = np.unique(back[chosen].astype(int) * len(columns) + company[chosen], return_index=True)
        grid.flat[cells] = numbers[chosen[first]]
        return grid

    if name in FLOWS:
        grid, halves, years = (lay_out(usable[rows["months"][usable] == months], item) for months in (3, 6, 12))
        reported = ~np.isnan(grid)
        _share_out(halves, 2, grid, reported)
        _share_out(years, 4, grid, reported)
    else:
        grid = lay_out(usable, item)
    return grid[:quarters][::-1], lay_out(usable, rows["shares_day"])[:quarters][::-1]


def _share_out(totals: np.ndarray, length: int, grid: np.ndarray, reported: np.ndarray) -> None:
    """Fill `grid` with what is left of each total over `length` quarters, in equal parts.

    Where some of those quarters were `reported` singly, only a lone gap is filled: more would be a guess.
    """
    for back in np.flatnonzero(~np.isnan(totals[: len(grid) - length + 1]).all(axis=1)):
        span = grid[back : back + length]
        missing = np.isnan(span)
        gaps = missing.sum(axis=0)
        parts = (totals[back] - np.nansum(span, axis=0)) / np.maximum(gaps, 1)
        np.copyto(span, parts, where=missing & ((gaps == 1) | ~reported[back : back + length].any(axis=0)))
