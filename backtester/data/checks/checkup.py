"""A dataset's health: its faults, its blemishes, and how much of the index it covers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from backtester.data.checks.blemishes import blemishes
from backtester.data.checks.faults import TICKER_TABLES
from backtester.data.checks.run_faults import run_faults
from backtester.data.checks.vendor_files import import_advice
from backtester.data.coverage import coverage_by_year, first_covered_day
from backtester.data.dataset import Dataset
from backtester.data.folders import existing_folder, find_tables, read_description, unused_files
from backtester.data.history import History
from backtester.data.reading import read_tables
from backtester.defaults import MIN_COVERAGE
from backtester.errors import InputError


@dataclass(frozen=True, repr=False)
class Checkup:
    """What `check` found. Without readable prices there is no `dataset`, and only the faults are filled."""

    faults: list[str]  # each of them stops a backtest
    dataset: Dataset | None = None  # less any table that could not be read
    coverage: pd.DataFrame = field(default_factory=pd.DataFrame)  # by year: members, priced, coverage
    covered_from: pd.Timestamp | None = None  # the day from which coverage stays at the minimum or above
    without_prices: list[str] = field(default_factory=list)  # members with no price while they were one
    without_reports: list[str] = field(default_factory=list)
    unmatched: dict[str, list[str]] = field(default_factory=dict)  # by table: neither priced nor members
    blemishes: pd.DataFrame = field(default_factory=pd.DataFrame)  # ticker, date, kind, detail
    unused: list[str] = field(default_factory=list)  # a line for each file, or file's columns, that no run reads

    @property
    def passed(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        return f"Checkup({len(self.faults)} faults, {len(self.blemishes)} blemishes)"


def check(folder: str | Path, min_coverage: float = MIN_COVERAGE) -> Checkup:
    """Examine a dataset's folder. Faults are listed, not raised, unless the folder is not there."""
    folder = existing_folder(folder)
    try:
        description = read_description(folder)
        tables, faults = read_tables(files := find_tables(folder))
    except InputError as error:
        return Checkup([f"{error}{import_advice(folder)}"])
    if "adj_close" not in tables:
        return Checkup([faults[0] + import_advice(folder), *faults[1:]])

    dataset = Dataset(**tables, **description)
    history = History.of(dataset)
    members = history.tickers[history.members.any(axis=0)]
    priced = history.tickers[(history.members & ~np.isnan(history.adj_close)).any(axis=0)]
    strangers = {
        name: sorted(set(tables[name]["ticker"].unique()).difference(history.tickers))
        for name in TICKER_TABLES
        if tables[name] is not None
    }
    return Checkup(
        faults=[*faults, *run_faults(dataset)],
        dataset=dataset,
        coverage=coverage_by_year(history),
        covered_from=first_covered_day(history, min_coverage),
        without_prices=list(members.difference(priced)),
        without_reports=list(members.difference(dataset.fundamentals["ticker"].unique())),
        unmatched={name: tickers for name, tickers in strangers.items() if tickers},
        blemishes=blemishes(dataset),
        unused=[*unused_files(folder, files.values()), *_left_out(dataset)],
    )


def _left_out(dataset: Dataset) -> Iterator[str]:
    for file, columns in dataset.unused.items():
        yield f"{Path(file).name}: {', '.join(columns)}"
    for what, fault in (("The volume column", dataset.volume_fault), ("The daily table", dataset.daily_fault)):
        if fault:
            yield f"{what}: {fault}"
