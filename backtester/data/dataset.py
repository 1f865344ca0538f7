"""The dataset: every table that a backtest reads, validated and in one canonical form."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.data.checks.faults import find_faults
from backtester.data.folders import existing_folder, find_tables, read_description
from backtester.data.french import with_rate_moved
from backtester.data.prices import read_prices
from backtester.data.records import read_records
from backtester.data.schema import FORMAT, NEWEST_FORMAT, OPTIONAL_TABLES, PRICES
from backtester.errors import InputError
from backtester.output import staged_folder
from backtester.tables.files import write_table
from backtester.tables.reader import Source, label_of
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
    sectors: pd.DataFrame | None = None  # ticker, date, sector: from that day on
    volume: pd.DataFrame | None = None  # the shape of `adj_close`: shares as traded
    volume_fault: str | None = None  # why the volume column of the prices was left out, if it was

    @classmethod
    def read(cls, folder: str | Path) -> "Dataset":
        """Read a folder of tables. A fault raises `InputError`, naming the file, the row and the remedy."""
        folder = existing_folder(folder)
        description = read_description(folder)
        return cls._faultless(find_tables(folder), **description)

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
        name: str = "dataset",
        simulated: bool = False,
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
        }
        return cls._faultless(sources, name=name, simulated=simulated)

    @classmethod
    def _faultless(cls, sources: Mapping[str, Source | None], **description: Any) -> "Dataset":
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
            (staging / "dataset.toml").write_text(tomli_w.dumps(description), encoding="utf-8")
        return folder

    @property
    def fingerprint(self) -> str:
        """A hash of the tables' content, whatever the row order or file form they came in.

        Volume has a part of its own, after a hyphen. It is worked out at each call, since a frame can be edited.
        """
        digest = hashlib.sha256()
        for name, matrix in self._closes().items():
            digest.update(repr((name, list(matrix.columns))).encode())
            digest.update(matrix.index.as_unit("ns").asi8.tobytes())
            _hash_values(digest, matrix, empty=0.0)
        for name, table in self._records().items():
            digest.update(repr((name, list(table.columns))).encode())
            table = table.reset_index(drop="ticker" in table)
            table = table.assign(**(table.select_dtypes(float).fillna(np.inf) + 0.0))  # one NaN, one zero
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        without_volume = digest.hexdigest()[:16]
        if self.volume is None:
            return without_volume
        _hash_values(digest, self.volume + 0.0, empty=-1.0)
        return f"{without_volume}-{digest.hexdigest()[:8]}"

    def holds(self, fingerprint: str) -> bool:
        """Whether these are the data that a run with that fingerprint read, which may have been without volume."""
        own = self.fingerprint
        return fingerprint in (own, own.partition("-")[0])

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
        is_newer = self.volume is not None or self.sectors is not None or (self.fundamentals["months"] == 6).any()
        return NEWEST_FORMAT if is_newer else FORMAT

    def _closes(self) -> dict[str, pd.DataFrame]:
        return {"adj_close": self.adj_close} | ({} if self.raw_close is None else {"raw_close": self.raw_close})

    def _records(self) -> dict[str, pd.DataFrame]:
        tables = {layout.name: getattr(self, layout.name) for layout in OPTIONAL_TABLES}
        return {name: table for name, table in tables.items() if table is not None}


def _hash_values(digest: "hashlib._Hash", matrix: pd.DataFrame, empty: float) -> None:
    """`empty`, which is below every value, stands for NaN, which has many bit patterns."""
    values = matrix.to_numpy(float)
    for start in range(0, len(values), 64):  # in pieces that stay in the processor's cache
        digest.update(np.fmax(values[start : start + 64], empty, order="C").data)


def read_tables(sources: Mapping[str, Source | None]) -> tuple[dict[str, Any], list[str]]:
    """A dataset's fields and its faults. A table that cannot be read is absent, so the rest is still seen."""
    tables: dict[str, Any] = {}
    labels, faults = {}, []
    try:
        tables |= read_prices(sources["prices"], sources.get("raw_close"), sources.get("volume"))._asdict()
    except InputError as error:
        faults.append(str(error))
    for layout in OPTIONAL_TABLES:
        if (source := sources.get(layout.name)) is not None:
            try:
                tables[layout.name] = read_records(layout, source)
                labels[layout.name] = label_of(source, layout)
                continue
            except InputError as error:
                faults.append(str(error))
        tables[layout.name] = None if layout.name == "membership" else read_records(layout, None)
    tables["market"], tables["factors"] = with_rate_moved(tables["market"], tables["factors"])
    if tables["sectors"].empty:
        tables["sectors"] = None
    return tables, [*faults, *find_faults(tables, labels)]
