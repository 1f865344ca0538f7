"""A user's own values by date and ticker, as they stood on a day."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from backtester.data.filings import day_number

KEYS = ["ticker", "date", "known"]


@dataclass(frozen=True, repr=False)
class Daily:
    """The table's rows in the order in which they became known. Days are positions in the calendar."""

    shown: np.ndarray  # the first day on which a row may be used
    day: np.ndarray  # the last trading day up to its date
    late: np.ndarray  # calendar days from that to its date
    column: np.ndarray
    values: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, table: pd.DataFrame, calendar: pd.DatetimeIndex, tickers: pd.Index) -> Self:
        """Rows of unknown tickers, or dated before the calendar, are left out."""
        trading, dates, known = (day_number(each) for each in (calendar, table["date"], table["known"]))
        column = tickers.get_indexer(table["ticker"].cat.categories)[table["ticker"].cat.codes]
        day = trading.searchsorted(dates, "right") - 1
        rows = np.flatnonzero((column >= 0) & (day >= 0))
        rows = rows[np.argsort(known[rows], kind="stable")]
        places = trading.searchsorted(known[rows], "right"), day[rows], dates[rows] - trading[day[rows]], column[rows]
        shown, days, late, columns = (each.astype(np.int32) for each in places)
        values = {name: table[name].to_numpy()[rows] for name in table.columns.drop(KEYS)}
        return cls(shown, days, late, columns, values)

    def until(self, days: int) -> Self:
        """What may be used on the last of the calendar's first `days` days."""
        known = slice(self._shown_before(days))
        values = {name: each[known] for name, each in self.values.items()}
        return replace(
            self,
            shown=self.shown[known],
            day=self.day[known],
            late=self.late[known],
            column=self.column[known],
            values=values,
        )

    def matrix(self, name: str, days: range, columns: np.ndarray) -> np.ndarray:
        """`days` x `columns`. Of several values for a cell, that of the latest date, as last restated."""
        recent = slice(self._shown_before(days.start), None)  # no row is shown before its day
        values, day, column = self.values[name][recent], self.day[recent], self.column[recent]
        place = np.full(max(column.max(initial=0), columns.max(initial=0)) + 1, -1)
        place[columns] = np.arange(len(columns))
        rows = np.flatnonzero((day >= days.start) & (place[column] >= 0) & ~np.isnan(values))
        cells = (day[rows].astype(np.int64) - days.start) * len(columns) + place[column[rows]]
        best = np.full(len(days) * len(columns), -1)
        np.maximum.at(best, cells, self.late[recent][rows].astype(np.int64) * len(values) + rows)
        matrix = np.full(len(best), np.nan)
        matrix[cells] = values[best[cells] % max(len(values), 1)]
        return matrix.reshape(len(days), len(columns))

    def _shown_before(self, day: int) -> int:
        return int(self.shown.searchsorted(np.int32(day)))  # with a wider number, numpy would copy the array
