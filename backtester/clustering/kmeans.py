"""K-means over a range of k, and the two ways to choose among the fits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.runtime.cache import content_key
from backtester.runtime.context import Context


class Clusters(NamedTuple):
    k: int
    labels: np.ndarray
    centres: np.ndarray
    inertia: float
    silhouette: float  # NaN where it is undefined or was not asked for


@dataclass(frozen=True)
class Search:
    """A fit for each k, in rising order."""

    fits: list[Clusters]

    @property
    def trace(self) -> pd.DataFrame:
        rows = [(fit.k, fit.inertia, fit.silhouette) for fit in self.fits]
        return pd.DataFrame(rows, columns=["k", "inertia", "silhouette"])

    def at(self, k: int) -> Clusters:
        """The fit for `k`, or the nearest that the points allowed."""
        return min(self.fits, key=lambda fit: abs(fit.k - k))

    def best_silhouette(self) -> Clusters:
        return max(self.fits, key=lambda fit: np.nan_to_num(fit.silhouette, nan=-1))

    def elbow(self) -> Clusters:
        """The fit after which inertia stops falling fast; the first, if the curve has no bend."""
        from kneed import KneeLocator

        if len(self.fits) < 3:
            return self.fits[-1]
        trace = self.trace
        falling = trace["inertia"].cummin()  # an unlucky start must not pass for a bend
        bend = KneeLocator(trace["k"], falling, curve="convex", direction="decreasing")
        return self.at(trace["k"].iloc[int(np.argmax(bend.y_difference))])


def search(points: np.ndarray, ks: Iterable[int], context: Context, silhouette_sample: int = 2000) -> Search:
    """Fit `KMeans(n_init=10)` for each k, capped at the number of distinct points.

    The silhouette is taken on at most `silhouette_sample` points, as its cost is quadratic; 0 skips it.
    Each k is cached by itself, so a fixed k and a range share their work.
    """
    points = np.ascontiguousarray(points, dtype=float)
    ks = sorted(ks)
    distinct = len(np.unique(points[:, 0]))
    if distinct < ks[-1]:  # one column is quick to count, and nearly always enough
        distinct = len(np.unique(points, axis=0))
    key = content_key(_fit, points, context.seed, context.fast, silhouette_sample)
    fits = {k: context.cache.get(f"{key}-{k}") for k in (min(k, distinct) for k in ks)}
    if missing := [k for k, fit in fits.items() if fit is None]:
        for fit in _fit(points, missing, context, silhouette_sample):
            context.cache.put(f"{key}-{fit.k}", fit)
            fits[fit.k] = fit
    return Search(list(fits.values()))


def _fit(points: np.ndarray, ks: list[int], context: Context, silhouette_sample: int) -> Iterator[Clusters]:
    from scipy.spatial.distance import cdist
    from sklearn import config_context
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    sample = np.sort(np.random.default_rng(context.seed).permutation(len(points))[:silhouette_sample])
    distances = cdist(points[sample], points[sample])  # once, for every k
    for k in ks:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model = context.fit(KMeans(k, n_init=10), points)
            labels = model.labels_[sample]
            defined = 1 < len(np.unique(labels)) < len(sample)
            silhouette = silhouette_score(distances, labels, metric="precomputed") if defined else np.nan
        yield Clusters(k, model.labels_, model.cluster_centers_, float(model.inertia_), float(silhouette))
