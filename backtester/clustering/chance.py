"""Telling groups that move together from those that K-means would cut out of noise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups, pairwise_correlation

# K-means does not find the tightest of all possible groups: on noise it gets about half of the way there.
SEARCH_REACH = 0.65
MARGIN = 5.0  # in natural logs: odds of 150 to 1
SAME_FACTOR = 0.95
USUAL_MOVE = 0.8  # the mean size of a standard normal draw
LOOSE = "chance: its group is no tighter than noise would give"


def beyond_chance(found: SeriesGroups, changes: pd.DataFrame, min_overlap: int) -> SeriesGroups:
    """Keep the groups whose tightness chance cannot explain; the members of the others become unclustered.

    A group of m out of n series stays if its `_surprise` exceeds SEARCH_REACH x log(n choose m) + MARGIN.
    """
    from scipy.special import gammaln

    labels, series = found.clusters.to_numpy(), len(found.clusters)
    levelled = _levelled(changes[found.clusters.index])
    kept = np.zeros(series, dtype=bool)
    for group in np.unique(labels):
        members = labels == group
        size = members.sum()
        choices = gammaln(series + 1) - gammaln(size + 1) - gammaln(series - size + 1)
        kept[members] = _surprise(levelled[:, members], min_overlap) > SEARCH_REACH * choices + MARGIN
    groups, renumbered = np.unique(labels[kept], return_inverse=True)
    return replace(
        found,
        clusters=pd.Series(renumbered, found.clusters.index[kept], name="cluster"),
        unclustered=pd.concat([found.unclustered, pd.Series(LOOSE, found.clusters.index[~kept], dtype="str")]),
        k=len(groups),
        embedding=found.embedding[kept],
        correlation=found.correlation[np.ix_(kept, kept)],
    )


def undivided(found: SeriesGroups) -> SeriesGroups:
    """Make one group of them all if they share one factor and nothing else, as any cut is then chance's.

    That is so if every two groups correlate at SAME_FACTOR x the geometric mean of their inner correlations, or more.
    """
    member = pd.get_dummies(found.clusters).to_numpy(np.float32)
    pairs = member.T @ ~np.isnan(found.correlation) @ member
    between = member.T @ np.nan_to_num(found.correlation) @ member / pairs.clip(min=1)
    inner = np.sqrt(between.diagonal().clip(min=0))
    is_one = (between >= SAME_FACTOR * np.outer(inner, inner)).all() and inner.all()
    return replace(found, clusters=found.clusters * 0, k=1) if is_one else found


def _surprise(changes: np.ndarray, min_overlap: int) -> float:
    """Minus the log of the chance that unrelated series, picked blindly, are this tight (Chernoff's bound).

    The variance of their standardised sum, over its expected value, is chi-squared over its degrees of freedom.
    """
    correlation, _ = pairwise_correlation(changes, min_overlap)
    known, size = ~np.isnan(correlation), len(correlation)
    ratio = 1 + correlation[known].sum(dtype=float) / size
    if ratio <= 1:
        return 0.0
    present = (~np.isnan(changes)).astype(np.float32)
    freedom = size**2 / (1 / (present.T @ present)[known]).sum(dtype=float)
    return freedom / 2 * (ratio - 1 - np.log(ratio))


def _levelled(changes: pd.DataFrame) -> np.ndarray:
    """Standardised changes, with the wild days that all series share scaled down: those inflate chance correlations."""
    standard = (changes - changes.mean()) / changes.std()
    return standard.div(standard.abs().mean(axis=1).clip(lower=USUAL_MOVE), axis=0).to_numpy()
