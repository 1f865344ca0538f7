"""Studies of series by themselves: regimes, and groups that move together."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from backtester.api.page import Reported, simulated_notice
from backtester.clustering import comovement as spectral
from backtester.clustering.regimes import MIN_DAYS, RegimeFits, describe_days
from backtester.config import Section
from backtester.context import Context
from backtester.data.dataset import Dataset
from backtester.data.series import read_closes, read_titles
from backtester.data.simulated import simulate_market
from backtester.errors import InputError, suggestion
from backtester.evaluation.structure import describe_groups, describe_regimes
from backtester.output import plain
from backtester.report import markets as reports

MAX_DAYS = 100_000
MAX_SERIES = 8_000
SILHOUETTE_DAYS = 3_000

Closes: TypeAlias = str | Path | pd.DataFrame | pd.Series | Dataset
Day = str | datetime.date | None


class _Options(Section):
    start: datetime.date | None
    end: datetime.date | None
    k: Annotated[int, Field(ge=2, le=200)] | None
    seed: int = Field(ge=0, lt=2**32)
    kind: Literal["price", "probability"] | None = None
    max_k: int = Field(spectral.MAX_K, ge=3, le=200)
    min_overlap: int = Field(spectral.MIN_OVERLAP, ge=3)
    epsilon: float = Field(0.01, gt=0, lt=0.5)

    def within(self, table: Any) -> Any:
        return table[slice(*(day and pd.Timestamp(day) for day in (self.start, self.end)))]


@dataclass(frozen=True, repr=False, eq=False)
class Regimes(Reported):
    kind = "regimes"

    days: pd.DataFrame  # by date: close, return, volatility, regime
    metrics: dict[str, Any]

    @property
    def regimes(self) -> pd.DataFrame:
        return self.days["regime"].reset_index()

    def __repr__(self) -> str:
        return reports.regimes_summary(self.metrics)

    def report(self) -> str:
        return reports.regimes_report(self.days, self.metrics)

    def files(self) -> dict[str, Any]:
        return {
            "regimes.csv": self.regimes,
            "metrics.json": self.metrics,
            **simulated_notice(self.metrics["simulated"]),
        }


def regimes(
    closes: Closes | None = None,
    *,
    start: Day = None,
    end: Day = None,
    k: int | None = None,
    column: str | None = None,
    seed: int = 0,
) -> Regimes:
    """Regimes of one series: a table of dates and closes, a dataset's `nasdaq`, or else the one that arch ships.

    This is fitted on the whole period, so it describes the past. A backtest's overlay refits as it goes.
    """
    options = _Options.checked({"start": start, "end": end, "k": k, "seed": seed})
    source, series, simulated = _one_series(closes, column)
    series = options.within(series.dropna()).rename_axis("date")
    _require_positive(source, series.to_frame())
    days = describe_days(series)
    if not (least := max(MIN_DAYS, k or 0)) <= len(days) <= MAX_DAYS:
        raise InputError(f"Regimes need from {least} to {MAX_DAYS:,} days; {source} has {len(days):,} in that period.")
    if days["return"].std() < 1e-10:
        raise InputError(f"{source} never varies, so it has no regimes.")
    fits = RegimeFits.on(days, {*range(2, 7), options.k or 2}, Context(seed), SILHOUETTE_DAYS)
    chosen = fits.search.at(options.k) if options.k else fits.search.best_silhouette()
    days = days.assign(close=series, regime=fits.classify(days, chosen.k))
    metrics = {
        "source": source,
        "simulated": simulated,
        "start": days.index[0],
        "end": days.index[-1],
        "k": chosen.k,
        "chosen_by": "you" if k else "silhouette",
        "elbow_k": fits.search.elbow().k,
        "silhouette": chosen.silhouette,
        **describe_regimes(days),
        "trace": fits.search.trace.to_dict("list"),
        "seed": seed,
    }
    return Regimes(days, plain(metrics))


@dataclass(frozen=True, repr=False, eq=False)
class Comovement(Reported):
    kind = "comovement"

    found: spectral.SeriesGroups
    titles: pd.Series
    metrics: dict[str, Any]

    @property
    def clusters(self) -> pd.DataFrame:
        """`name, cluster`, and the reason where a series has none."""
        table = pd.DataFrame({"cluster": self.found.clusters.astype("Int64"), "reason": self.found.unclustered})
        if len(self.titles):
            table["title"] = self.titles
        return table.sort_index().sort_values("cluster", kind="stable").reset_index(names="name")

    @property
    def elbow(self) -> pd.DataFrame:
        return self.found.trace[["k", "inertia"]].reset_index(drop=True)

    def __repr__(self) -> str:
        return reports.comovement_summary(self.titles, self.metrics)

    def report(self) -> str:
        return reports.comovement_report(self.found, self.titles, self.metrics)

    def files(self) -> dict[str, Any]:
        files = {"clusters.csv": self.clusters, "elbow.csv": self.elbow, "metrics.json": self.metrics}
        return files | simulated_notice(self.metrics["simulated"])


def comovement(
    closes: Closes,
    *,
    titles: str | Path | pd.DataFrame | None = None,
    kind: Literal["price", "probability"] | None = None,
    start: Day = None,
    end: Day = None,
    k: int | None = None,
    max_k: int = spectral.MAX_K,
    min_overlap: int = spectral.MIN_OVERLAP,
    epsilon: float = 0.01,
    seed: int = 0,
) -> Comovement:
    """Group daily closes, wide or long, or a dataset's prices, by how their changes correlate.

    Values all within 0..1 count as probabilities unless `kind` says otherwise; they are kept `epsilon` from both ends.
    """
    given = {"start": start, "end": end, "k": k, "seed": seed, "kind": kind}
    options = _Options.checked(given | {"max_k": max_k, "min_overlap": min_overlap, "epsilon": epsilon})
    names = pd.Series(dtype="str") if titles is None else read_titles(titles)
    if dataset := _as_dataset(closes):
        source, table = dataset.name, dataset.adj_close
        names = names if titles is not None else dataset.companies.set_index("ticker")["name"].dropna()
    else:
        source, table = _label(closes), read_closes(closes)
    table = options.within(table)
    if start or end:
        table = table.dropna(axis=1, how="all")
    if not 3 <= table.shape[1] <= MAX_SERIES:
        raise InputError(
            f"comovement takes from 3 to {MAX_SERIES:,} series; {source} has {table.shape[1]:,} in that period."
        )

    highest = table.max()
    kind = kind or ("probability" if highest.max() <= 1 else "price")
    if kind == "probability":
        if highest.max() > 1:
            raise InputError(
                f"{source}: {highest.idxmax()} reaches {highest.max():g}, but a probability lies within 0..1."
            )
        table = table.clip(epsilon, 1 - epsilon)
        table = table / (1 - table)
    _require_positive(source, table)
    found = spectral.group_series(np.log(table).diff(), Context(seed), options.k, max_k, min_overlap)
    if len(found.clusters) < 3:
        raise InputError(
            f"{source}: too few series can be grouped ({found.unclustered.index[0]} is {found.unclustered.iloc[0]}). "
            "Give more days, or lower --min-overlap."
        )
    metrics = {
        "source": source,
        "simulated": bool(dataset and dataset.simulated),
        "kind": kind,
        "start": table.index[0],
        "end": table.index[-1],
        "k": found.k,
        "eigenvectors": found.embedding.shape[1],
        "groups": describe_groups(found),
        "unclustered": found.unclustered.to_dict(),
        "seed": seed,
    }
    return Comovement(found, names, plain(metrics))


def _as_dataset(closes: Closes | None) -> Dataset | None:
    if isinstance(closes, str | Path):
        return simulate_market() if str(closes) == "demo" else Dataset.read(closes) if Path(closes).is_dir() else None
    return closes if isinstance(closes, Dataset) else None


def _label(closes: Closes) -> str:
    return Path(closes).name if isinstance(closes, str | Path) else "the given table"


def _one_series(closes: Closes | None, column: str | None) -> tuple[str, pd.Series, bool]:
    if closes is None:
        from arch.data import nasdaq

        return (
            "the Nasdaq Composite series that ships with arch (no file was given)",
            nasdaq.load()["Adj Close"],
            False,
        )
    if dataset := _as_dataset(closes):
        source, table, column = dataset.name, dataset.market, column or "nasdaq"
    else:
        source, table = _label(closes), read_closes(closes)
    if column is None and table.shape[1] > 1:
        raise InputError(
            f"{source} holds {table.shape[1]} series ({', '.join(table.columns[:5])}). Name one with --column."
        )
    if column is not None and column not in table:
        raise InputError(f"{source} has no series '{column}'. {suggestion(column, table.columns[:50])}")
    return (
        f"{source}, {column}" if column else source,
        table[column or table.columns[0]],
        bool(dataset and dataset.simulated),
    )


def _require_positive(source: str, table: pd.DataFrame) -> None:
    for row, column in np.argwhere(table.to_numpy() <= 0)[:1]:
        raise InputError(
            f"{source}: {table.columns[column]} is {table.iat[row, column]:g} on {table.index[row]:%Y-%m-%d}, "
            "but a price must be above zero. Mend it or leave it empty."
        )
