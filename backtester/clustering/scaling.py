"""Putting ratios of very different sizes and tails on one footing."""

import numpy as np
import pandas as pd

CLIP = 3.0


def scale(ratios: pd.DataFrame) -> pd.DataFrame:
    """Signed log, robust scaling, missing to the median, clipped to +-3.

    Leaves out ratios that no company has, then companies that lack over half of the rest. Unclipped,
    silhouette would reward a cluster of two outliers. What was missing is not flagged: that leaks survival.
    """
    from sklearn.preprocessing import RobustScaler

    values = ratios.to_numpy(dtype=float)
    known = np.isfinite(values)
    rows = known.any(axis=1) & (2 * known.sum(axis=1) >= known.any(axis=0).sum())
    columns = known[rows].any(axis=0)
    values = np.where(known, values, np.nan)[rows][:, columns]
    if values.size:
        values = RobustScaler().fit_transform(np.sign(values) * np.log1p(np.abs(values)))
    return pd.DataFrame(np.nan_to_num(values).clip(-CLIP, CLIP), ratios.index[rows], ratios.columns[columns])


def deciles(features: pd.DataFrame) -> pd.DataFrame:
    """Each column as its decile on this date, 0 to 9. Ties share one, and NaN stays NaN."""
    ranks = features.rank().to_numpy()
    counts = np.maximum((~np.isnan(ranks)).sum(axis=0), 1)
    return pd.DataFrame(np.floor(10 * (ranks - 0.5) / counts), features.index, features.columns, dtype="float32")


def mean_rank(parts: pd.DataFrame) -> pd.Series:
    """Each company's mean percentile over the columns, 0 to 1. A missing part counts as 0.5; with none, it is NaN.

    A mean of only the parts that a company has would put incomplete companies at both extremes.
    """
    ranks = parts.rank(pct=True).to_numpy()
    known = ~np.isnan(ranks)
    return pd.Series(np.where(known.any(axis=1), np.where(known, ranks, 0.5).mean(axis=1), np.nan), parts.index)
