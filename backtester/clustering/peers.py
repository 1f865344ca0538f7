"""Peer groups: who is compared with whom on one day."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeVar, get_args

import numpy as np
import pandas as pd

from backtester.clustering import kmeans
from backtester.clustering.comovement import group_series
from backtester.clustering.scaling import scale
from backtester.data.snapshot import Snapshot
from backtester.diagnostics import GROUP, Exhibit
from backtester.errors import InputError, suggestion
from backtester.runtime.context import Context

PeerMethod = Literal["kmeans", "sector", "none", "shuffled", "comovement"]
Table = TypeVar("Table", pd.Series, pd.DataFrame)

MIN_GROUP = 5
COMOVEMENT_WINDOW = pd.DateOffset(years=1)


@dataclass(frozen=True)
class PeerGroups(Exhibit):
    """All indexed by ticker. Group numbers mean nothing from one date to the next."""

    groups: pd.Series
    ratios: pd.DataFrame  # in real units
    scaled: pd.DataFrame
    k: int | None = None  # before small groups were merged
    trace: pd.DataFrame | None = None  # k, inertia, silhouette

    def summary(self) -> dict[str, float | pd.Series]:
        if self.trace is None:
            return {GROUP: self.groups}
        silhouette = self.trace.set_index("k")["silhouette"].get(self.k, np.nan)
        return {GROUP: self.groups, "k": self.k, "silhouette": silhouette}

    def offsets(self, values: Table) -> Table:
        """`values` less their mean over each company's peers; NaN where a company has none."""
        return relative_to_peers(values.reindex(self.groups.index), self.groups)


def relative_to_peers(values: Table, groups: pd.Series) -> Table:
    return values - values.groupby(groups.reindex(values.index).to_numpy()).transform("mean").to_numpy()


def find_peers(
    past: Snapshot,
    ratios: list[str],
    context: Context,
    method: PeerMethod = "kmeans",
    k: int | Literal["silhouette"] = "silhouette",
    k_range: tuple[int, int] = (5, 15),
) -> PeerGroups:
    """Group the companies that have enough of the named ratios. Pass a strategy's `self.context`."""
    _check_choices(method, k, k_range)
    for name in ratios:
        if name not in past.ratios:
            raise InputError(f"There is no ratio '{name}'. {suggestion(name, past.ratios.columns)}")
    scaled = scale(past.ratios[ratios])
    points = scaled.to_numpy()
    labels, chosen, trace = np.zeros(len(scaled), dtype=int), None, None
    if scaled.empty or method == "none":
        pass
    elif method == "sector":
        if past.sectors.isna().all():
            raise InputError("peers = \"sector\" needs a companies table with a 'sector' column.")
        labels, _ = pd.factorize(past.sectors[scaled.index], sort=True, use_na_sentinel=False)
    elif method == "comovement":
        changes = np.log(past.prices_since(past.date - COMOVEMENT_WINDOW)[scaled.index]).diff()
        found = group_series(changes, context, k=None if k == "silhouette" else k, max_k=2 * k_range[1])
        labels, chosen, trace = (
            found.clusters.reindex(scaled.index, fill_value=-1).to_numpy(),
            found.k,
            found.trace,
        )
    else:
        fits = kmeans.search(points, range(k_range[0], k_range[1] + 1) if k == "silhouette" else [k], context)
        best = fits.best_silhouette()
        labels, chosen, trace = best.labels, best.k, fits.trace
        if method == "shuffled":  # a control: groups of the same sizes that mean nothing
            labels = np.random.default_rng([context.seed, past.date.toordinal()]).permutation(labels)
            trace = trace.assign(silhouette=np.nan)  # it measured the groups before the shuffle
    groups = pd.Series(_merge_small_groups(labels, points), scaled.index, name=GROUP)
    return PeerGroups(groups, past.ratios.loc[scaled.index, scaled.columns], scaled, chosen, trace)


def _check_choices(method: str, k: int | str, k_range: tuple[int, int]) -> None:
    def is_count(value: object) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1

    if method not in get_args(PeerMethod):
        raise InputError(f"find_peers has no method {method!r}. {suggestion(str(method), get_args(PeerMethod))}")
    if not (is_count(k) or k == "silhouette"):
        raise InputError(f'find_peers: k should be a whole number of groups, or "silhouette"; got {k!r}.')
    if not (np.shape(k_range) == (2,) and all(map(is_count, k_range)) and k_range[0] <= k_range[1]):
        raise InputError(f"find_peers: k_range should be the least and the greatest k, as in (5, 15); got {k_range!r}.")


def _merge_small_groups(labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Join each group that is too small to compare within to the one with the nearest centre."""
    while True:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(sizes) < 2 or sizes.min() >= MIN_GROUP:
            return labels
        centres = np.array([points[labels == group].mean(axis=0) for group in range(len(sizes))])
        smallest = sizes.argmin()
        distances = np.linalg.norm(centres - centres[smallest], axis=1)
        distances[smallest] = np.inf
        labels[labels == smallest] = distances.argmin()
