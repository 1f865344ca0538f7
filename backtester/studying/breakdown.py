"""A signal's ICs: by decision, and by horizon, sector, size, year and regime."""

import math

import numpy as np
import pandas as pd

from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel, centred_ranks, rank_correlations
from backtester.studying.figures import ICs

HORIZONS = (1, 5, 21, 63, 126, 252)
SIZES = ("small", "middle", "large")


def ics_of(panel: Panel, scores: np.ndarray, returns: np.ndarray) -> pd.DataFrame:
    """`rank_ic` and `specific_ic`, by decision."""
    ics = {"rank_ic": rank_correlations(scores, returns), "specific_ic": panel.specific_ics(scores, returns)}
    return pd.DataFrame(ics, panel.dates.rename("date"))


def summary(ics: pd.DataFrame, overlap: int = 0) -> ICs:
    rank, specific = Estimate.of(ics["rank_ic"], overlap), Estimate.of(ics["specific_ic"], overlap)
    return ICs(
        decisions=ics["rank_ic"].count(),
        rank_ic=rank.mean,
        rank_ic_t=rank.t,
        specific_ic=specific.mean,
        specific_ic_t=specific.t,
    )


def by_horizon(panel: Panel, scores: np.ndarray) -> dict[int, ICs]:
    """A horizon longer than the time between decisions overlaps the next ones, and its error allows for that."""
    days = panel.timeline.calendar.get_indexer(panel.dates)
    spacing = np.diff(days).mean() if len(days) > 1 else math.inf
    return {
        horizon: summary(ics_of(panel, scores, panel.returns_over(horizon)), max(round(horizon / spacing) - 1, 0))
        for horizon in HORIZONS
    }


def by_sector(panel: Panel, scores: np.ndarray) -> dict[str, ICs]:
    names = panel.timeline.history.sector_names
    return _among(panel, scores, {str(name): panel.sectors == code for code, name in enumerate(names)})


def by_size(panel: Panel, scores: np.ndarray) -> dict[str, ICs]:
    """Within each third of the day's universe by market cap."""
    third = np.floor((centred_ranks(panel.traits["size"]) + 0.5) * len(SIZES))
    return _among(panel, scores, {name: third == number for number, name in enumerate(SIZES)})


def by_year(ics: pd.DataFrame) -> dict[int, ICs]:
    return {year: summary(part) for year, part in ics.groupby(ics.index.year) if part["rank_ic"].count()}


def by_regime(ics: pd.DataFrame, regimes: pd.Series | None) -> dict[str, ICs]:
    """By the regime of the decision's own day, which was known at its close."""
    if regimes is None:
        return {}
    return {name: summary(part) for name, part in ics.groupby(regimes.reindex(ics.index)) if part["rank_ic"].count()}


def _among(panel: Panel, scores: np.ndarray, groups: dict[str, np.ndarray]) -> dict[str, ICs]:
    parts = {name: np.where(members, scores, np.nan) for name, members in groups.items()}
    found = {name: summary(ics_of(panel, part, panel.returns)) for name, part in parts.items()}
    return {name: ics for name, ics in found.items() if ics.decisions}
