"""Company filings as they stood on a day: filing delays, restatements, expiry and trailing years."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from backtester.data.schema import FLOWS, ITEMS

UNDATED_DELAY = pd.Timedelta(days=90)
UNDATED_SHARES_DELAY = pd.Timedelta(days=30)  # when the count on a report's cover is usually taken
ANNUAL_EXTRA_DAYS = 280
HALF_EXTRA_DAYS = 95
QUARTER_DAYS = (70, 125)  # fiscal quarters run from 12 to 17 weeks
HALF_DAYS = (160, 205)
YEAR_DAYS = (345, 385)
LOOKBACK_DAYS = 2 * 385  # from a report back to the first period that the year before it needs


class Figures(NamedTuple):
    """Companies x `Filings.names`, and the day on which each share count was taken."""

    latest: np.ndarray
    year_before: np.ndarray
    shares_day: np.ndarray


@dataclass(frozen=True, repr=False)
class Filings:
    """One row for each filing of a period, in the order in which they became known."""

    names: tuple[str, ...]  # the flows, the other items, then the ready-made measures
    rows: np.ndarray  # records: column, end, months, known, expires, shares_day, order (by company and period)
    values: np.ndarray
    max_age_days: int

    @classmethod
    def of(cls, fundamentals: pd.DataFrame, tickers: pd.Index, max_age_days: int) -> Self:
        """A quarter's filing expires `max_age_days` days after its end; see `_extra_days` for others."""
        keys = ["ticker", "period_end", "filed", "months"]
        names = list(dict.fromkeys([*FLOWS, *ITEMS, *fundamentals.columns.drop(keys)]))
        filed, end = fundamentals["filed"], fundamentals["period_end"]
        table = pd.DataFrame(
            {
                "column": tickers.get_indexer(fundamentals["ticker"]),
                "end": day_number(end),
                "months": fundamentals["months"].to_numpy(),
                "known": day_number(known_from(fundamentals)),
                "shares_day": np.where(
                    fundamentals["shares"].isna(),
                    np.nan,
                    day_number(filed.fillna(end + UNDATED_SHARES_DELAY)),
                ),
            }
        ).sort_values(["column", "end", "months", "known"], kind="stable")
        table["order"] = np.arange(len(table))

        # A restatement that leaves an item empty leaves it as it was.
        period = [table[key].to_numpy() for key in ("column", "end", "months")]
        values = fundamentals[names].iloc[table.index].groupby(period).ffill().to_numpy(dtype=float)
        table["shares_day"] = table["shares_day"].groupby(period).ffill()
        table["expires"] = table["end"] + max_age_days + _extra_days(table, values)

        by_known = np.argsort(table["known"].to_numpy(), kind="stable")
        rows, values = np.asarray(table.to_records(index=False))[by_known], np.ascontiguousarray(values[by_known])
        rows.flags.writeable = values.flags.writeable = False
        return cls(tuple(names), rows, values, max_age_days)

    def until(self, date: pd.Timestamp) -> Self:
        """The filings that may be used on `date`; see `known_from`."""
        count = np.searchsorted(self.rows["known"], day_number(date), "right")
        return replace(self, rows=self.rows[:count], values=self.values[:count])

    def figures(self, date: pd.Timestamp, columns: np.ndarray) -> Figures:
        """Each company's unexpired figures on `date`, the day at which these filings were cut off."""
        rows, values = self.standing(date, columns, LOOKBACK_DAYS)
        current = np.tile((day_number(date) <= rows["expires"])[:, None], len(self.names))
        values[:, : len(FLOWS)], is_last = _trailing_years(rows, values[:, : len(FLOWS)])
        current[:, : len(FLOWS)] &= is_last[:, None]

        company = np.searchsorted(columns, rows["column"])
        reporting, first_rows = np.unique(company, return_index=True)
        numbered = ~np.isnan(values) * np.arange(1, len(rows) + 1, dtype=np.int32)[:, None]

        def last_row(wanted: np.ndarray) -> np.ndarray:
            """Companies x names: the last wanted row that has a value, or -1."""
            found = np.full((len(columns), len(self.names)), -1)
            found[reporting] = np.maximum.reduceat(wanted * numbered, first_rows) - 1
            return found

        latest = last_row(current)
        ends = np.append(rows["end"], 0).astype(np.int32)
        distance = ends[latest].take(company, axis=0) - ends[:-1, None]
        year_before = last_row(_within(distance, YEAR_DAYS))
        padded = np.vstack([values, np.full(len(self.names), np.nan)])  # row -1 means unknown
        return Figures(
            np.take_along_axis(padded, latest, axis=0),
            np.take_along_axis(padded, year_before, axis=0),
            np.append(rows["shares_day"], np.nan)[latest[:, self.names.index("shares")]],
        )

    def latest(self, name: str, date: pd.Timestamp, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One balance or measure of `figures`, for a fraction of the work, and its filing's `shares_day`."""
        rows, values = self.standing(date, columns, 0)
        values = values[:, self.names.index(name)]
        usable = np.flatnonzero((day_number(date) <= rows["expires"]) & ~np.isnan(values))
        usable = usable[_is_last(rows["column"][usable])]
        found = np.full((2, len(columns)), np.nan)
        found[:, np.searchsorted(columns, rows["column"][usable])] = values[usable], rows["shares_day"][usable]
        return found[0], found[1]

    def standing(self, date: pd.Timestamp, columns: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
        """The last filing of each period, by company and period, back to `days` before the oldest unexpired one."""
        oldest = day_number(date) - self.max_age_days - ANNUAL_EXTRA_DAYS - days
        first = np.searchsorted(self.rows["known"], oldest)
        recent = self.rows[first:]
        chosen = first + np.flatnonzero((recent["end"] >= oldest) & np.isin(recent["column"], columns))
        chosen = chosen[np.argsort(self.rows["order"][chosen])]
        last = _is_last(*(self.rows[key][chosen] for key in ("column", "end", "months")))
        return self.rows.take(chosen[last]), self.values.take(chosen[last], axis=0)


def known_from(fundamentals: pd.DataFrame) -> pd.Series:
    """The first day on which each filing may be used: one made after the close still bears that day's date."""
    return (fundamentals["filed"] + pd.Timedelta(days=1)).fillna(fundamentals["period_end"] + UNDATED_DELAY)


def day_number(dates: pd.Series | pd.Index | pd.Timestamp) -> np.ndarray:
    """Calendar days since 1970-01-01."""
    return np.asarray(dates.to_numpy()).astype("datetime64[D]").astype(np.int64)


def _is_last(*keys: np.ndarray) -> np.ndarray:
    """Whether each row ends a run of equal keys."""
    last = np.ones(len(keys[0]), dtype=bool)
    last[:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return last


def _within(days: np.ndarray, bounds: tuple[int, int]) -> np.ndarray:
    return (bounds[0] <= days) & (days <= bounds[1])


def _extra_days(table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """How much longer than a quarter's each filing lasts. `table` is by company and period.

    Ready-made measures without flows need no `months`: their length is the time since the period before.
    """
    column, end, months, known = (table[key].to_numpy() for key in ("column", "end", "months", "known"))
    starts = np.roll(_is_last(column, end), 1)
    before = np.flatnonzero(starts)[np.cumsum(starts) - 2] if starts.sum() > 1 else np.arange(len(end))
    given = ~np.isnan(values)
    measures_only = given[:, len(ITEMS) :].any(axis=1) & ~given[:, : len(FLOWS)].any(axis=1)
    gap = (end - end[before]) * (measures_only & (column[before] == column) & (known[before] <= known))
    yearly, half_yearly = (months == 12) | _within(gap, YEAR_DAYS), (months == 6) | _within(gap, HALF_DAYS)
    return np.select([yearly, half_yearly], [ANNUAL_EXTRA_DAYS, HALF_EXTRA_DAYS])


def _trailing_years(rows: np.ndarray, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's flows over the year to its end, and whether it is its company's latest of its length."""
    has_flows = ~np.isnan(flows).all(axis=1)
    quarters, halves, annuals = (np.flatnonzero(has_flows & (rows["months"] == months)) for months in (3, 6, 12))
    follows = (np.diff(rows["column"][quarters]) == 0) & _within(np.diff(rows["end"][quarters]), QUARTER_DAYS)
    unbroken = follows[:-2] & follows[1:-1] & follows[2:]
    single = flows[quarters]

    years = np.full_like(flows, np.nan)
    years[annuals] = flows[annuals]
    years[quarters[3:][unbroken]] = (single[:-3] + single[1:-2] + single[2:-1] + single[3:])[unbroken]
    if len(halves):
        period = rows["column"] * 1_000_000 + rows["end"]

        def earlier(group: np.ndarray, days: tuple[int, int]) -> np.ndarray:
            """For each half, the flows of the row in `group` that ended so many days before it, or NaN."""
            found = np.append(group, -1)[np.searchsorted(period[group], period[halves] - days[1])]
            is_it = (found >= 0) & _within(period[halves] - period[found], days)
            return np.where(is_it[:, None], flows[found], np.nan)

        stated, implied = earlier(halves, HALF_DAYS), earlier(annuals, HALF_DAYS) - earlier(halves, YEAR_DAYS)
        years[halves] = flows[halves] + np.where(np.isnan(stated), implied, stated)
    is_last = np.zeros(len(rows), dtype=bool)
    for group in (quarters, halves, annuals):
        is_last[group] = _is_last(rows["column"][group])
    return years, is_last
