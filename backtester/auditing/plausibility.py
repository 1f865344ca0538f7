"""Scores and inputs that foretell returns beyond anything plausible.

This is the only net for a leak that goes around the snapshot, as when a strategy opens the price file.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.data.snapshot import Snapshot
from backtester.evaluation.inference import Estimate, too_steady
from backtester.evaluation.panel import Panel, rank_correlations

MAX_MEAN_IC = 0.3  # real signals average under 0.1
MAX_SINGLE_IC = 0.85  # volatility reaches about 0.7 in a crash
MAX_TOP_PERCENTILE = 0.8  # a rank IC of 0.2 puts the ten best scores near 0.65
DAILY_DAYS = 63  # how far back the latest value of a sparse daily column is sought
MIN_STEADY_DECISIONS = 12  # with fewer, chance alone can give a large t
MIN_Z = 5.0  # standard errors, so that a small universe cannot get there by chance


def too_good_to_be_true(backtest: Backtest) -> Iterator[str]:
    timeline = backtest.timeline
    records: dict[str, list[tuple[pd.Timestamp, float, int]]] = defaultdict(list)
    top_places = []
    for decision, following in zip(backtest.walk.decisions, Panel(timeline, backtest.walk.dates).returns, strict=True):
        returns = pd.Series(following, timeline.history.tickers)
        past = timeline.schedule.snapshot(timeline.history, decision.date)
        inputs = {
            "The score": decision.scores.to_frame(),
            "The dataset's column '{}'": past.ratios,
            "The daily column '{}'": _latest_daily(past),
            "The feature '{}'": decision.features,
        }
        for title, table in inputs.items():
            if table is not None and len(table):
                for name, ic, count in _rank_ics(table, returns):
                    records[title.format(name)].append((decision.date, ic, count))
        places = returns[decision.scores.index].dropna().rank()
        top_places += list((places.iloc[: min(10, len(places) // 4)] - 0.5) / max(len(places), 1))

    ics = {title: pd.DataFrame(rows, columns=["date", "ic", "count"]) for title, rows in records.items()}
    # A simulated market's planted signal may be as steady as its maker likes.
    real = not timeline.dataset.simulated
    found = {title: _implausible(each) or (_too_steady(each) if real else None) for title, each in ics.items()}
    if not found.get("The score") and top_places:
        mean = np.mean(top_places)
        if mean > MAX_TOP_PERCENTILE and (mean - 0.5) * np.sqrt(12 * len(top_places)) > MIN_Z:
            found["The score"] = f"its best companies go on to beat {mean:.0%} of the rest on average"
    for title, evidence in found.items():
        if evidence:
            yield f"{title} foretells the next period's returns: {evidence}."


def _latest_daily(past: Snapshot) -> pd.DataFrame:
    return pd.DataFrame({name: past.daily(name, DAILY_DAYS).ffill().iloc[-1] for name in past.daily_names})


def _rank_ics(table: pd.DataFrame, returns: pd.Series) -> Iterator[tuple[str, float, int]]:
    values = table.to_numpy(dtype=float, na_value=np.nan).T.clip(max=np.finfo(float).max)  # infinity has a rank too
    ics = rank_correlations(values, returns.reindex(table.index).to_numpy()[None])
    counts = (~np.isnan(values)).sum(axis=1).tolist()
    return (row for row in zip(table.columns, ics.tolist(), counts, strict=True) if not np.isnan(row[1]))


def _too_steady(ics: pd.DataFrame) -> str | None:
    if len(ics) < MIN_STEADY_DECISIONS:
        return None
    years = len(ics) * ics["date"].diff().median() / pd.Timedelta(days=365.25)
    if too_steady(ic := Estimate.of(ics["ic"]), years):
        return f"its rank IC of {ic.mean:.2f} is too steady to be true, at t = {ic.t:.1f} over {years:.1f} years"
    return None


def _implausible(ics: pd.DataFrame) -> str | None:
    mean = np.average(ics["ic"], weights=ics["count"] - 1)
    if abs(mean) > MAX_MEAN_IC and abs(mean) * np.sqrt((ics["count"] - 1).sum()) > MIN_Z and len(ics) >= 4:
        return f"its rank IC averages {mean:.2f} over {len(ics)} decisions, where real signals stay under 0.1"
    strength = ics["ic"].abs()
    extreme = ics[(strength > MAX_SINGLE_IC) & (strength * np.sqrt(ics["count"] - 1) > MIN_Z)]
    if len(extreme):
        return f"its rank IC is {extreme['ic'].iloc[0]:.2f} on {extreme['date'].iloc[0]:%Y-%m-%d}"
    return None
