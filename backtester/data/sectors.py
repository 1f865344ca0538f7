"""Each ticker's sector as it stood on a day."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from backtester.data.dataset import Dataset
from backtester.data.filings import day_number


@dataclass(frozen=True, repr=False)
class Sectors:
    """A sector's code is its place in `names`, or -1 if unknown. Later sectors get later codes, so cuts keep them."""

    names: pd.Index
    undated: np.ndarray  # a code for each ticker
    changes: np.ndarray  # rows of day number, column, code; by day

    @classmethod
    def of(cls, dataset: Dataset, tickers: pd.Index) -> Self:
        """A ticker in the `sectors` table takes nothing from `companies`, whose sector may be a later one."""
        undated = undated_sectors(dataset).set_axis(dataset.companies["ticker"]).reindex(tickers)
        names, changes = pd.Index(undated.dropna().unique(), dtype="str").sort_values(), np.empty((0, 3), dtype=int)
        if dataset.sectors is not None:
            dated = dataset.sectors[dataset.sectors["ticker"].isin(tickers)].sort_values(["date", "sector"])
            names = names.append(pd.Index(dated["sector"].dropna())).unique()
            changes = np.column_stack(
                [day_number(dated["date"]), tickers.get_indexer(dated["ticker"]), names.get_indexer(dated["sector"])]
            )
        return cls(names, names.get_indexer(undated), changes)

    def until(self, date: pd.Timestamp) -> Self:
        """Without the changes after `date`, or the names that they bring."""
        changes = self.changes[: np.searchsorted(self.changes[:, 0], day_number(date), "right")]
        if len(changes) == len(self.changes):
            return self
        last_code = max(self.undated.max(initial=-1), changes[:, 2].max(initial=-1))
        return replace(self, names=self.names[: last_code + 1], changes=changes)

    def codes(self) -> np.ndarray:
        """Each ticker's code after the last change."""
        codes, newest_first = self.undated.copy(), self.changes[::-1]
        columns, newest = np.unique(newest_first[:, 1], return_index=True)
        codes[columns] = newest_first[newest, 2]
        return codes


def undated_sectors(dataset: Dataset) -> pd.Series:
    """The `sector` column of `companies`, emptied for the tickers that have dated rows."""
    companies = dataset.companies
    if dataset.sectors is None:
        return companies["sector"]
    return companies["sector"].mask(companies["ticker"].isin(dataset.sectors["ticker"]))
