"""Describing regimes once they are found."""

import datetime
from typing import Literal

import numpy as np
import pandas as pd

from backtester.clustering.kmeans import Search
from backtester.record import Figure, Record


class Regime(Record):
    days: int
    mean_return: Figure  # a day
    volatility: Figure  # the mean of its days'
    spells: int  # unbroken runs of days
    mean_spell: Figure  # in trading days
    longest_spell: int


class Today(Record):
    date: datetime.date
    regime: str
    days: int  # of its spell so far


class Trace(Record):
    """An entry for each k that was tried."""

    k: list[int]
    inertia: list[Figure]
    silhouette: list[Figure]


class RegimeMetrics(Record):
    source: str
    simulated: bool
    start: datetime.date
    end: datetime.date
    k: int
    chosen_by: Literal["you", "silhouette"]
    elbow_k: int
    silhouette: Figure
    regimes: dict[str, Regime]  # the commonest first
    transitions: dict[str, dict[str, Figure]]  # from, to: the share of days that the next one follows so
    next_move_after_calm: Figure  # the mean absolute return of the next day
    next_move_after_turbulent: Figure
    persistence_ratio: Figure  # turbulent over calm
    today: Today
    trace: Trace
    seed: int


def describe_regimes(
    days: pd.DataFrame, search: Search, k: int, *, k_given: bool, source: str, simulated: bool, seed: int
) -> RegimeMetrics:
    """Describe the fit at `k`, over the whole period. `days` has each day's `return`, `volatility` and `regime`.

    Returns and volatilities are daily fractions. Every regime but `calm` counts as turbulent.
    """
    regime = days["regime"]
    spells = regime.groupby((regime != regime.shift()).cumsum().to_numpy()).agg(["first", "size"])
    lengths = spells.groupby("first")["size"]
    table = days.groupby("regime").agg(
        days=("return", "size"), mean_return=("return", "mean"), volatility=("volatility", "mean")
    )
    table = table.assign(spells=lengths.size(), mean_spell=lengths.mean(), longest_spell=lengths.max())
    table = table.sort_values("days", ascending=False, kind="stable")
    next_move = days["return"].abs().shift(-1)
    after_calm, after_turbulent = next_move[regime == "calm"].mean(), next_move[regime != "calm"].mean()
    transitions = pd.crosstab(regime, regime.shift(-1), normalize="index")
    return RegimeMetrics(
        source=source,
        simulated=simulated,
        start=days.index[0].date(),
        end=days.index[-1].date(),
        k=k,
        chosen_by="you" if k_given else "silhouette",
        elbow_k=search.elbow().k,
        silhouette=search.at(k).silhouette,
        regimes={name: Regime(**row) for name, row in table.to_dict("index").items()},
        transitions=transitions.reindex(index=table.index, columns=table.index, fill_value=0.0).to_dict("index"),
        next_move_after_calm=after_calm,
        next_move_after_turbulent=after_turbulent,
        persistence_ratio=after_turbulent / after_calm if after_calm > 0 else np.nan,
        today=Today(date=days.index[-1].date(), regime=regime.iloc[-1], days=spells["size"].iloc[-1]),
        trace=Trace(**search.trace.to_dict("list")),
        seed=seed,
    )
