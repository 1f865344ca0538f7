"""Faults that stop a run, though the dataset opens: it can then still be looked at, mended and saved."""

from collections.abc import Iterator

import pandas as pd

from backtester.data.checks.calendar import calendar_faults
from backtester.data.checks.delistings import delisting_faults
from backtester.data.checks.fundamentals import fundamentals_faults
from backtester.data.checks.rates import rate_faults
from backtester.data.dataset import Dataset


def run_faults(dataset: Dataset, until: pd.Timestamp | None = None) -> Iterator[str]:
    """A message for each fault, with its remedy. Prices after `until` are not looked at."""
    closes = dataset.adj_close[:until]
    yield from calendar_faults(closes)
    yield from delisting_faults(dataset.delistings[dataset.delistings["date"] <= closes.index[-1]], closes)
    yield from fundamentals_faults(dataset)
    yield from rate_faults(dataset)
