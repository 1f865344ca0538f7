"""Market regimes: days grouped by their return and their recent volatility."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.clustering import kmeans
from backtester.runtime.context import Context

VOLATILITY_DAYS = 5
MIN_DAYS = 60
CHOPPY = 0.25  # a centre whose return is under this share of its volatility has no direction


def describe_days(closes: pd.Series) -> pd.DataFrame:
    """Each day's simple return, and the sample deviation of the last five."""
    returns = closes.dropna().pct_change()
    return pd.DataFrame({"return": returns, "volatility": returns.rolling(VOLATILITY_DAYS).std()}).dropna()


@dataclass(frozen=True)
class RegimeFits:
    """K-means fits on standardised days, which can then class any day."""

    mean: np.ndarray
    deviation: np.ndarray
    search: kmeans.Search

    @classmethod
    def on(cls, days: pd.DataFrame, ks: Iterable[int], context: Context, silhouette_sample: int = 0) -> "RegimeFits":
        values = days.to_numpy()
        mean, deviation = values.mean(axis=0), np.where(values.std(axis=0) > 1e-15, values.std(axis=0), 1)
        return cls(mean, deviation, kmeans.search((values - mean) / deviation, ks, context, silhouette_sample))

    def classify(self, days: pd.DataFrame, k: int) -> pd.Series:
        centres = self.search.at(k).centres
        points = (days.to_numpy() - self.mean) / self.deviation
        nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
        names = np.array(name_regimes(centres * self.deviation + self.mean))
        return pd.Series(names[nearest], days.index, name="regime")


def name_regimes(centres: np.ndarray) -> list[str]:
    """Names from the centres' (return, volatility), since cluster numbers are arbitrary."""
    returns, volatility = centres.T
    names = ["calm"] * len(centres)
    others = sorted(np.argsort(volatility)[1:], key=lambda centre: returns[centre])
    if len(others) <= 2:
        for centre, name in zip(others, ["selloff", "rally"] if len(others) == 2 else ["turbulent"], strict=False):
            names[centre] = name
        return names

    kinds: dict[str, list[int]] = {}
    for centre in others:
        directed = abs(returns[centre]) >= CHOPPY * volatility[centre]
        kind = ("rally" if returns[centre] > 0 else "selloff") if directed else "choppy"
        kinds.setdefault(kind, []).append(centre)
    for kind, members in kinds.items():
        grades = [["{}"], ["mild_{}", "{}"], ["mild_{}", "{}", "extreme_{}"]]
        patterns = grades[len(members) - 1] if len(members) <= 3 else [f"{{}}_{n + 1}" for n in range(len(members))]
        for centre, pattern in zip(sorted(members, key=lambda c: np.hypot(*centres[c])), patterns, strict=True):
            names[centre] = pattern.format(kind)
    return names
