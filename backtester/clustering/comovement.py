"""Groups of series that move together, by spectral clustering of their correlations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.clustering import kmeans
from backtester.defaults import MAX_K, MIN_OVERLAP
from backtester.runtime.cache import content_key
from backtester.runtime.context import Context

MAX_DIMENSIONS = 60


@dataclass(frozen=True)
class SeriesGroups:
    clusters: pd.Series  # by name; 0 is the largest group
    unclustered: pd.Series  # by name: the reason
    k: int
    trace: pd.DataFrame
    embedding: np.ndarray  # clustered series x eigenvectors
    correlation: np.ndarray  # between clustered series; NaN where two share too few days


def group_series(
    changes: pd.DataFrame,
    context: Context,
    k: int | None = None,
    max_k: int = MAX_K,
    min_overlap: int = MIN_OVERLAP,
) -> SeriesGroups:
    """`changes` is days x series. The elbow of inertia chooses the number of groups unless `k` is given."""
    reasons = pd.Series(None, changes.columns, dtype="str")
    reasons[~(changes.std() > 1e-10)] = "flat: it never moves"
    reasons[changes.count() < min_overlap] = f"short: under {min_overlap} daily changes"
    usable = reasons.index[reasons.isna()]
    correlation, noise = pairwise_correlation(changes[usable].to_numpy(), min_overlap)
    connected = (correlation > 0).any(axis=1)
    reasons[usable[~connected]] = f"unconnected: no positive correlation with any series over {min_overlap} shared days"
    names, correlation = usable[connected], correlation[np.ix_(connected, connected)]
    if names.empty:
        nothing = pd.Series(index=names, dtype=int)
        return SeriesGroups(nothing, reasons, 0, kmeans.Search([]).trace, np.empty((0, 2)), correlation)

    # Rounding first makes the key, and the groups, deaf to the last bits of a matrix product.
    key = content_key(_embed, correlation.round(5, out=correlation), round(noise, 5), k)
    if (embedding := context.cache.get(key)) is None:
        embedding = _embed(correlation, noise, least=k or 2)
        context.cache.put(key, embedding)
    # k = 1 anchors the curve: without it, a bend at 2 could not be seen.
    fits = kmeans.search(embedding, {*range(1, max_k + 1), k or 1}, context, silhouette_sample=0)
    chosen = fits.at(k or max(2, fits.elbow().k))
    by_size = np.argsort(np.argsort(-np.bincount(chosen.labels), kind="stable"))
    clusters = pd.Series(by_size[chosen.labels], names, name="cluster")
    return SeriesGroups(clusters, reasons.dropna(), chosen.k, fits.trace.query("k > 1"), embedding, correlation)


def pairwise_correlation(changes: np.ndarray, min_overlap: int, block: int = 500) -> tuple[np.ndarray, float]:
    """Pearson correlations over the days that each pair shares, NaN on the diagonal.

    Also the noise ratio: series over days if all overlap in full, and its like where they do not.
    """
    present = (~np.isnan(changes)).astype(float)
    values = np.nan_to_num((changes - np.nanmean(changes, axis=0)) / np.nanstd(changes, axis=0))
    squares, series = values**2, changes.shape[1]
    correlation, noise = np.empty((series, series), dtype=np.float32), 0.0
    for first in range(0, series, block):  # matrix products; pandas would loop over the pairs
        rows = np.s_[:, first : first + block]
        days = np.maximum(present[rows].T @ present, 1)
        mean, other_mean = values[rows].T @ present / days, present[rows].T @ values / days
        variance = squares[rows].T @ present / days - mean**2
        other_variance = present[rows].T @ squares / days - other_mean**2
        valid = (days >= min_overlap) & (variance > 1e-12) & (other_variance > 1e-12)
        covariance = values[rows].T @ values / days - mean * other_mean
        correlation[first : first + block] = covariance / np.sqrt(np.where(valid, variance * other_variance, np.nan))
        noise += (valid / days).sum() / series
    np.fill_diagonal(correlation, np.nan)
    return correlation, noise


def _embed(correlation: np.ndarray, noise: float, least: int) -> np.ndarray:
    """The normalised graph Laplacian's first non-trivial eigenvectors, each series scaled to unit length.

    With the trivial one, they number as many as the correlation eigenvalues above the Marchenko-Pastur edge, the
    largest that noise would give. More would split true groups; the eigengap keeps too few for stocks.
    """
    from scipy.linalg import eigh

    series = len(correlation)
    matrix = np.nan_to_num(correlation)
    strongest = 1 + eigh(matrix, eigvals_only=True, subset_by_index=[max(0, series - MAX_DIMENSIONS), series - 1])
    dimensions = min(max(least, int((strongest > (1 + np.sqrt(noise)) ** 2).sum())), series) - 1

    similarity = matrix.clip(min=0, out=matrix)
    weight = 1 / np.sqrt(similarity.sum(axis=1).clip(min=1e-9))
    similarity *= weight[:, None]
    similarity *= weight  # the identity less the Laplacian: its largest eigenvalues are the ones wanted
    trivial = 1 / weight / np.linalg.norm(1 / weight)  # it only says how connected each series is
    similarity -= np.outer(trivial, 2 * trivial)
    _, vectors = eigh(similarity, subset_by_index=[series - dimensions, series - 1], overwrite_a=True)
    return vectors[:, ::-1] / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
