"""The dataset: every table that a backtest reads, validated and in one canonical form."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.data.schema import ITEMS
from backtester.errors import InputError

_COLUMNS = {
    "fundamentals": ["ticker", "period_end", "filed", "months", *ITEMS],
    "membership": ["ticker", "start", "end"],
    "splits": ["ticker", "date", "ratio"],
    "delistings": ["ticker", "date", "return"],
    "companies": ["ticker", "name", "sector", "cik"],
    "market": ["date"],
    "factors": ["date"],
}


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    adj_close: pd.DataFrame
    raw_close: pd.DataFrame | None
    fundamentals: pd.DataFrame
    membership: pd.DataFrame | None
    splits: pd.DataFrame
    delistings: pd.DataFrame
    companies: pd.DataFrame
    market: pd.DataFrame
    factors: pd.DataFrame
    name: str = "dataset"
    simulated: bool = False

    @classmethod
    def read(cls, folder: str | Path) -> "Dataset":
        folder = Path(folder)
        tables: dict[str, Any] = {}
        for name in ("prices", *_COLUMNS):
            if (path := folder / f"{name}.parquet").exists():
                tables[name] = pd.read_parquet(path, to_pandas_kwargs={"date_as_object": False})
            elif (path := folder / f"{name}.csv").exists():
                tables[name] = pd.read_csv(path, keep_default_na=False, na_values=[""])
        if "prices" not in tables:
            raise InputError(f"{folder} has no prices.csv or prices.parquet.")
        path = folder / "dataset.toml"
        about = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        return cls.from_frames(**tables, name=about.get("name", folder.name))

    @classmethod
    def from_frames(
        cls,
        prices: pd.DataFrame,
        *,
        raw_close: pd.DataFrame | None = None,
        name: str = "dataset",
        simulated: bool = False,
        **given: pd.DataFrame | None,
    ) -> "Dataset":
        tables: dict[str, Any] = {table: _tidy(table, given.get(table)) for table in _COLUMNS}
        if given.get("membership") is None:
            tables["membership"] = None
        if "ticker" in prices:
            wide = prices.pivot(index="date", columns="ticker")
            prices, raw_close = wide["adj_close"], wide.get("raw_close")
        return cls(
            _wide(prices),
            None if raw_close is None else _wide(raw_close),
            name=name,
            simulated=simulated,
            **tables,
        )

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.adj_close.to_numpy()).data).hexdigest()[:16]


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_index("date") if "date" in table else table
    table = table.set_axis(pd.to_datetime(table.index).as_unit("ns").rename("date"))
    return table.astype(float).sort_index().sort_index(axis=1)


def _tidy(name: str, table: pd.DataFrame | None) -> pd.DataFrame:
    table = pd.DataFrame() if table is None else table
    if isinstance(table.index, pd.DatetimeIndex):
        table = table.rename_axis("date").reset_index()
    table = table.reindex(columns=list(dict.fromkeys([*_COLUMNS[name], *table.columns])))
    for column in table:
        if column in ("date", "period_end", "filed", "start", "end"):
            table[column] = pd.to_datetime(table[column]).astype("datetime64[ns]")
        elif column == "months":
            table[column] = table[column].fillna(3).astype(int)
        else:
            table[column] = table[column].astype("str" if column in _COLUMNS["companies"] else float)
    table = table.sort_values(_COLUMNS[name][:3], ignore_index=True)
    return table.set_index("date") if name in ("market", "factors") else table
