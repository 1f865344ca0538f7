"""What else a score is a bet on."""

import numpy as np

from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel, centred_ranks, rank_correlations

MUCH = 0.15  # of the variance of a score's ranks
_WORDS = {  # for a negative correlation, then a positive one
    "beta": ("low beta", "high beta"),
    "volatility": ("low volatility", "high volatility"),
    "size": ("small companies", "large companies"),
}


def trait_correlations(panel: Panel, scores: np.ndarray) -> dict[str, float]:
    """The score's mean rank correlation with each trait."""
    return {name: Estimate.of(rank_correlations(scores, trait)).mean for name, trait in panel.traits.items()}


def main_tilt(panel: Panel, scores: np.ndarray, correlations: dict[str, float]) -> str | None:
    """The trait, or the sectors, that explain most of the score, if that is over 15% of its variance."""
    shares = {_WORDS[name][value > 0]: value**2 for name, value in correlations.items() if not np.isnan(value)}
    shares |= _sector_share(panel, scores)
    words = max(shares, key=shares.__getitem__, default=None)
    return words if words and shares[words] > MUCH else None


def _sector_share(panel: Panel, scores: np.ndarray) -> dict[str, float]:
    """The variance between sectors on the same day, beyond what chance would give, under the favourite's name."""
    ranks, names = centred_ranks(scores), panel.timeline.history.sector_names
    rows, columns = np.nonzero(~np.isnan(ranks) & (panel.sectors >= 0))
    values, sectors = ranks[rows, columns], panel.sectors[rows, columns]
    cells = rows * len(names) + sectors
    counts, total = np.bincount(cells), values @ values
    if not total or len(values) <= (filled := np.count_nonzero(counts)):
        return {}
    within = 1 - (np.bincount(cells, values) ** 2 / np.maximum(counts, 1)).sum() / total
    favourite = np.argmax(np.bincount(sectors, values) / np.maximum(np.bincount(sectors), 1))
    return {f"sectors, {names[favourite]} above all": 1 - within * len(values) / (len(values) - filled)}
