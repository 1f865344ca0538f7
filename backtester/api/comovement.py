"""Groups of series that move together."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from backtester.api.closes import Closes, Day, Options, open_closes, require_daily, require_positive
from backtester.api.page import Reported
from backtester.clustering import comovement as spectral
from backtester.clustering.chance import beyond_chance, undivided
from backtester.data.dataset import Dataset
from backtester.data.folders import as_saved
from backtester.data.series import read_titles
from backtester.defaults import EPSILON, MAX_K, MIN_OVERLAP
from backtester.errors import InputError
from backtester.evaluation.comovement import ComovementMetrics, describe_groups
from backtester.report.comovement import comovement_report, comovement_summary
from backtester.runtime.context import Context

MAX_SERIES = 8_000
Kind = Literal["price", "probability"]


class _Options(Options):
    kind: Kind | None
    max_k: int = Field(ge=3, le=200)
    min_overlap: int = Field(ge=3)
    epsilon: float = Field(gt=0, lt=0.5)


@dataclass(frozen=True, repr=False, eq=False)
class Comovement(Reported):
    kind = "comovement"

    found: spectral.SeriesGroups
    titles: pd.Series
    lives: pd.DataFrame  # each series' `first` and `last` day with a close
    figures: ComovementMetrics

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

    @property
    def simulated(self) -> bool:
        return self.figures.simulated

    def __repr__(self) -> str:
        return comovement_summary(self.titles, self.figures)

    def report(self) -> str:
        return comovement_report(self.found, self.titles, self.lives, self.figures)

    def files(self) -> dict[str, Any]:
        return {"clusters.csv": self.clusters, "elbow.csv": self.elbow}


def comovement(
    closes: Closes,
    *,
    titles: str | Path | pd.DataFrame | None = None,
    kind: Kind | None = None,
    start: Day = None,
    end: Day = None,
    k: int | None = None,
    max_k: int = MAX_K,
    min_overlap: int = MIN_OVERLAP,
    epsilon: float = EPSILON,
    seed: int = 0,
) -> Comovement:
    """Group daily closes, wide or long, or a dataset's prices, by how their changes correlate.

    Values all within 0..1 count as probabilities unless `kind` says otherwise; they are kept `epsilon` from both ends.
    """
    given = {"start": start, "end": end, "k": k, "seed": seed, "kind": kind}
    options = _Options.checked(given | {"max_k": max_k, "min_overlap": min_overlap, "epsilon": epsilon})
    names = pd.Series(dtype="str") if titles is None else read_titles(as_saved(titles))
    source, table = open_closes(as_saved(closes))
    simulated = isinstance(table, Dataset) and table.simulated
    if isinstance(table, Dataset):
        names = table.companies.set_index("ticker")["name"].dropna() if titles is None else names
        table = table.adj_close
    table = _in_period(source, table, options)
    kind = kind or ("probability" if table.max().max() <= 1 else "price")
    changes = _changes(source, _odds(source, table, epsilon) if kind == "probability" else table)
    found = spectral.group_series(changes, Context(seed), options.k, max_k, min_overlap)
    _require_enough(source, found, changes, options)
    tried, found = found.k, beyond_chance(found if k else undivided(found), changes, min_overlap)
    figures = ComovementMetrics(
        source=source,
        simulated=simulated,
        kind=kind,
        start=table.index[0].date(),
        end=table.index[-1].date(),
        k=found.k,
        k_tried=tried,
        eigenvectors=found.embedding.shape[1],
        groups=describe_groups(found),
        unclustered=found.unclustered.to_dict(),
        seed=seed,
    )
    quoted = table.notna()
    lives = pd.DataFrame({"first": quoted.idxmax(), "last": quoted[::-1].idxmax()})
    return Comovement(found, names, lives, figures)


def _in_period(source: str, closes: pd.DataFrame, options: _Options) -> pd.DataFrame:
    closes = options.within(closes)
    if options.start or options.end:
        closes = closes.dropna(axis=1, how="all")
    if not 3 <= closes.shape[1] <= MAX_SERIES:
        raise InputError(
            f"comovement takes from 3 to {MAX_SERIES:,} series; {source} has {closes.shape[1]:,} in that period."
        )
    return closes


def _odds(source: str, probabilities: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    highest = probabilities.max()
    if highest.max() > 1:
        raise InputError(f"{source}: {highest.idxmax()} reaches {highest.max():g}, but a probability lies within 0..1.")
    kept = probabilities.clip(epsilon, 1 - epsilon)
    return kept / (1 - kept)


def _changes(source: str, levels: pd.DataFrame) -> pd.DataFrame:
    require_positive(source, levels)
    require_daily(source, levels.index, longest_gap=sys.maxsize)  # series may live at different times
    return np.log(levels).diff()


def _require_enough(source: str, found: spectral.SeriesGroups, changes: pd.DataFrame, options: _Options) -> None:
    comparable = len(found.clusters) + found.unclustered.str.startswith("unconnected").sum()
    if comparable < 3 or (changes.count(axis=1) > 1).sum() < options.min_overlap:
        raise InputError(
            f"{source}: too few series can be grouped ({found.unclustered.index[0]} is {found.unclustered.iloc[0]}). "
            "Give more days, or lower --min-overlap."
        )
    if options.k and options.k >= comparable:
        raise InputError(f"k should be under the {comparable} series that can be grouped; got {options.k}.")
