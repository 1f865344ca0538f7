"""Flows that pass for single quarters and are not: half-years, years, and sums for the year to date."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from backtester.data.filings import HALF_DAYS, QUARTER_DAYS, YEAR_DAYS, day_number
from backtester.data.schema import FLOWS
from backtester.wording import listed

YEAR_TO_DATE_STEPS = np.array([2, 3 / 2, 4 / 3])  # from each quarter's sum to the next
CLOSE = 0.08  # how near one year must come to a pattern; the median of many may be up to `LOOSE` away
LOOSE = 0.25
ENOUGH_YEARS = 3  # to judge one company apart from the rest

_SEASONAL = "If they really are single quarters, add a year's total as a row with months = 12."
_FAULTS = {
    "sparse": "given once or twice a year, yet read as single quarters. "
    "Set months to 12 or 6, in rows of their own if other items are quarterly.",
    "year to date": "summed for the year to date, it seems: rising as 1, 2, 3, 4 and starting again. "
    f"Subtract the quarter before. {_SEASONAL}",
    "whole year": "four times as large in every fourth quarter, which seems to hold the whole year. "
    f"Set months to 12 in those rows. {_SEASONAL}",
}


def flow_faults(reports: pd.DataFrame) -> Iterator[str]:
    """A message for each pattern that a flow shows across the dataset, or year after year in one company.

    `reports` are sorted by ticker, period and filing, as a dataset's are.
    """
    company, tickers = pd.factorize(reports["ticker"])
    end, months = day_number(reports["period_end"]), reports["months"].to_numpy()
    period = company * 1_000_000 + end
    with_flows = (months == 3) & reports[list(FLOWS)].notna().any(axis=1).to_numpy()
    periods = np.bincount(company[with_flows][~pd.Index(period[with_flows]).duplicated()], minlength=len(tickers))
    found: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for item in FLOWS:
        values = np.abs(reports[item].to_numpy()) if item == "capex" else reports[item].to_numpy()
        given = ~np.isnan(values)
        rows, longer = np.flatnonzero(given & (months == 3)), np.flatnonzero(given & (months > 3))
        if len(rows) < 2:
            continue
        rows = rows[np.append(True, np.diff(period[rows]) != 0)]  # as first filed
        quarters = _Quarters(company[rows], end[rows], values[rows], len(tickers))
        # A year's total well above the quarter that ends with it shows that the quarters are single.
        twin = rows[np.searchsorted(period[rows], period[longer]).clip(max=len(rows) - 1)]
        proven = company[longer][(period[twin] == period[longer]) & (values[longer] > 1.5 * values[twin])]
        for fault, suspects, cleared in (
            ("sparse", quarters.sparse(periods), company[longer]),
            ("year to date", quarters.year_to_date(), proven),
            ("whole year", quarters.whole_year(), proven),
        ):
            if len(suspects := np.setdiff1d(suspects, cleared)):
                found[fault][item] = suspects
    for fault, items in found.items():
        names = tickers[np.unique(np.concatenate(list(items.values())))]
        verb = "is" if len(items) == 1 else "are"
        yield f"{', '.join(items)} of {listed(list(names), 3)} {verb} {_FAULTS[fault]}"


class _Quarters:
    """One flow, by company and period. Each test gives the companies that fail it."""

    def __init__(self, company: np.ndarray, end: np.ndarray, values: np.ndarray, companies: int) -> None:
        self._company, self._companies = company, companies
        self._gap = np.append(np.where(np.diff(company) == 0, np.diff(end), np.nan), np.nan)  # days to the next row
        positive = np.where(values > 0, values, np.nan)
        growth = np.where(np.isnan(self._gap), np.nan, np.roll(positive, -1) / positive)
        self._into = np.roll(growth, 1)
        step = np.where(self._gap <= QUARTER_DAYS[1], growth, np.nan)
        self._steps = np.array([np.roll(step, -ahead) for ahead in range(3)])  # through the year that starts here

    def sparse(self, periods: np.ndarray) -> np.ndarray:
        """`periods` counts each company's with any flow: one company may well give one item only now and then."""
        long = self._count((HALF_DAYS[0] <= self._gap) & (self._gap <= YEAR_DAYS[1]))
        gaps = self._count(~np.isnan(self._gap))
        if long.sum() >= 0.8 * gaps.sum():
            return np.flatnonzero(long)
        return np.flatnonzero((long >= ENOUGH_YEARS) & (long == periods - 1))

    def year_to_date(self) -> np.ndarray:
        first, second, third = self._steps
        starts = (self._into < 0.5) & (first > 1) & (second > 1) & ~(third < 1)
        return self._following(YEAR_TO_DATE_STEPS, starts, ~np.isnan(self._into * first * second), LOOSE)

    def whole_year(self) -> np.ndarray:
        first, second, third = self._steps
        starts = (third > 3) & (first < 2) & (second < 2) & ~(self._into > 0.5)
        return self._following(np.array([1, 1, 4]), starts, ~np.isnan(first * second * third), CLOSE)

    def _following(self, pattern: np.ndarray, starts: np.ndarray, judged: np.ndarray, last: float) -> np.ndarray:
        """Companies whose years follow the steps of `pattern`. If all do, one in four `judged` rows starts one.

        `last` is how far the median of the step into the fourth quarter may miss.
        """
        misses = self._steps[:, starts] / pattern[:, None] - 1
        if starts.any() and 8 * starts.sum() >= judged.sum():
            typical = pd.DataFrame(misses.T).median().abs()
            if not (typical > np.minimum(CLOSE * np.sqrt(starts.sum()), [LOOSE, LOOSE, last])).any():
                return np.unique(self._company[starts])
        close = starts.copy()
        close[starts] = ~(np.abs(misses) > CLOSE).any(axis=0)
        years = self._count(close)
        return np.flatnonzero((years >= ENOUGH_YEARS) & (6 * years >= self._count(judged)))

    def _count(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self._company[rows], minlength=self._companies)
