"""The dataset: every table that a backtest reads, validated and in one canonical form."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.data.folders import existing_folder, find_tables, read_description
from backtester.data.reading import read_tables
from backtester.data.schema import DAILY, FORMAT, NEWEST_FORMAT, OPTIONAL_TABLES, PRICES
from backtester.errors import InputError
from backtester.output import staged_folder
from backtester.tables.files import write_table
from backtester.tables.reader import Source
from backtester.tables.shapes import to_long


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Point-in-time market data. Build one with `read` or `from_frames`; docs/data.md has the format.

    Dates are naive midnights, numbers are float64, and every table is sorted.
    """

    adj_close: pd.DataFrame  # dates x tickers: total-return closes, NaN where unpriced
    raw_close: pd.DataFrame | None  # the same shape: closes as traded
    fundamentals: pd.DataFrame  # ticker, period_end, filed, months, every item, then any measures
    membership: pd.DataFrame | None  # ticker, start, end; None makes every priced ticker a member
    splits: pd.DataFrame  # ticker, date, ratio
    delistings: pd.DataFrame  # ticker, date, return
    companies: pd.DataFrame  # ticker, name, sector, cik
    market: pd.DataFrame  # by date: those of benchmark, nasdaq and risk_free that were given
    factors: pd.DataFrame  # by date: daily returns
    name: str = "dataset"
    simulated: bool = False
    split_adjusted: bool = False  # raw_close and shares are adjusted for later splits: only their product is real
    sectors: pd.DataFrame | None = None  # ticker, date, sector: from that day on
    volume: pd.DataFrame | None = None  # the shape of `adj_close`: shares as traded
    volume_fault: str | None = None  # why the volume column of the prices was left out, if it was
    daily: pd.DataFrame | None = None  # ticker (categorical), date, known, then the user's own columns
    daily_fault: str | None = None  # why a folder's daily file was left out, if it was
    benchmark_name: str | None = None  # for readers; the column is `benchmark` whatever this says
    unused: Mapping[str, list[str]] = field(default_factory=dict)  # by file: the columns that were passed over

    @classmethod
    def read(cls, folder: str | Path) -> "Dataset":
        """Read a folder of tables. A fault raises `InputError`, naming the file, the row and the remedy."""
        folder = existing_folder(folder)
        description = read_description(folder)
        return cls.from_sources(find_tables(folder), **description)

    @classmethod
    def from_frames(
        cls,
        prices: pd.DataFrame,
        *,
        raw_close: pd.DataFrame | None = None,
        volume: pd.DataFrame | None = None,
        fundamentals: pd.DataFrame | None = None,
        membership: pd.DataFrame | None = None,
        splits: pd.DataFrame | None = None,
        delistings: pd.DataFrame | None = None,
        companies: pd.DataFrame | None = None,
        sectors: pd.DataFrame | None = None,
        market: pd.DataFrame | None = None,
        factors: pd.DataFrame | None = None,
        daily: pd.DataFrame | None = None,
        name: str = "dataset",
        simulated: bool = False,
        benchmark_name: str | None = None,
    ) -> "Dataset":
        """Build a dataset from DataFrames, which are checked as files are and left unchanged.

        `prices` is long or wide, with dates in a column or the index. `raw_close` and `volume` are wide.
        """
        sources = {
            "prices": prices,
            "raw_close": raw_close,
            "volume": volume,
            "fundamentals": fundamentals,
            "membership": membership,
            "splits": splits,
            "delistings": delistings,
            "companies": companies,
            "sectors": sectors,
            "market": market,
            "factors": factors,
            "daily": daily,
        }
        return cls.from_sources(sources, name=name, simulated=simulated, benchmark_name=benchmark_name)

    @classmethod
    def from_sources(cls, sources: Mapping[str, Source | None], **description: Any) -> "Dataset":
        """Build a dataset from a file or a DataFrame for each table, by its name. The first fault is raised."""
        tables, faults = read_tables(sources)
        if faults:
            raise InputError(faults[0])
        return cls(**tables, **description)

    def save(self, folder: str | Path) -> Path:
        """Write the dataset as Parquet files, whole or not at all, for `read` to give back."""
        import tomli_w

        folder = Path(folder).expanduser()
        volume = {} if self.volume is None else {"volume": self.volume}
        with staged_folder(folder, "dataset") as staging:
            write_table(staging, PRICES.name, to_long(self._closes() | volume, PRICES))
            for name, table in self._records().items():
                if len(table):
                    table = table.rename_axis("date").reset_index() if "ticker" not in table else table
                    write_table(staging, name, table)
            description = {"format": self._format(), "name": self.name, "simulated": self.simulated}
            description |= {"split_adjusted": True} if self.split_adjusted else {}
            description |= {"benchmark": self.benchmark_name} if self.benchmark_name else {}
            (staging / "dataset.toml").write_text(tomli_w.dumps(description), encoding="utf-8")
        return folder

    @property
    def fingerprint(self) -> str:
        """A hash of the tables' content, whatever the row order or file form they came in.

        Volume and `daily` each add a part, after a hyphen. It is worked out at each call, since a frame can be edited.
        """
        digest = hashlib.sha256()
        for name, matrix in self._closes().items():
            digest.update(repr((name, list(matrix.columns))).encode())
            digest.update(matrix.index.as_unit("ns").asi8.tobytes())
            _hash_values(digest, matrix, empty=0.0)
        for name, table in self._records().items():
            if name != DAILY.name:
                _hash_records(digest, name, table)
        parts = [digest.hexdigest()[:16]]
        if self.volume is not None:
            _hash_values(digest, self.volume + 0.0, empty=-1.0)
            parts.append(digest.hexdigest()[:8])
        if self.daily is not None:
            _hash_records(digest, DAILY.name, self.daily)
            parts.append(digest.hexdigest()[:8])
        return "-".join(parts)

    def holds(self, fingerprint: str) -> bool:
        """Whether these are the data that a run with that fingerprint read, perhaps without volume or `daily`."""
        return f"{self.fingerprint}-".startswith(f"{fingerprint}-")

    @property
    def summary(self) -> str:
        days = self.adj_close.index
        span = f", {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}" if len(days) else ""
        return (
            f"{self.name}: {self.adj_close.shape[1]:,} tickers{span}, "
            f"{len(self.fundamentals):,} reports{', simulated' if self.simulated else ''}"
        )

    def __repr__(self) -> str:
        return f"Dataset({self.summary})"

    def _format(self) -> int:
        """The lowest that holds the dataset, so that earlier releases read all that they can."""
        is_newer = any(table is not None for table in (self.volume, self.sectors, self.daily))
        return NEWEST_FORMAT if is_newer or self.split_adjusted or (self.fundamentals["months"] == 6).any() else FORMAT

    def _closes(self) -> dict[str, pd.DataFrame]:
        return {"adj_close": self.adj_close} | ({} if self.raw_close is None else {"raw_close": self.raw_close})

    def _records(self) -> dict[str, pd.DataFrame]:
        tables = {layout.name: getattr(self, layout.name) for layout in OPTIONAL_TABLES}
        return {name: table for name, table in tables.items() if table is not None}


def _hash_records(digest: "hashlib._Hash", name: str, table: pd.DataFrame) -> None:
    digest.update(repr((name, list(table.columns))).encode())
    table = table.reset_index(drop="ticker" in table)
    numbers = table.select_dtypes(float).columns
    table[numbers] = table[numbers].fillna(np.inf) + 0.0  # one NaN, one zero
    digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())


def _hash_values(digest: "hashlib._Hash", matrix: pd.DataFrame, empty: float) -> None:
    """`empty`, which is below every value, stands for NaN, which has many bit patterns."""
    values = matrix.to_numpy(float)
    for start in range(0, len(values), 64):  # in pieces that stay in the processor's cache
        digest.update(np.fmax(values[start : start + 64], empty, order="C").data)
