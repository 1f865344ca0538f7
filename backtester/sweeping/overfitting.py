"""The price of searching: the best of many trials looks good even when none is.

After Bailey and Lopez de Prado, "The Deflated Sharpe Ratio" (2014), and Bailey, Borwein, Lopez de Prado and
Zhu, "The Probability of Backtest Overfitting" (2017). Sharpe ratios here are per day, not annualised.
"""

import math
from itertools import combinations
from statistics import NormalDist

import numpy as np

from backtester.evaluation.performance import NO_VARIANCE, sharpe

BLOCKS = 16


def expected_best_sharpe(trials: int, variance: float) -> float:
    """The highest Sharpe to expect among `trials` worthless ones whose Sharpes have this variance."""
    if trials < 2:
        return 0.0
    gamma, quantile = np.euler_gamma, NormalDist().inv_cdf
    return np.sqrt(variance) * ((1 - gamma) * quantile(1 - 1 / trials) + gamma * quantile(1 - 1 / (trials * math.e)))


def probabilistic_sharpe(observed: float, hurdle: float, days: int, skew: float, kurtosis: float) -> float:
    """The confidence that the true Sharpe exceeds `hurdle`. A normal's `kurtosis` is 3."""
    error = np.sqrt((1 - skew * observed + (kurtosis - 1) / 4 * observed**2) / (days - 1))
    return NormalDist().cdf((observed - hurdle) / error)


def deflated_sharpe(returns: np.ndarray, best: int, trials: int) -> tuple[float, float]:
    """The deflated Sharpe ratio of column `best` of days x variants, and the hurdle that it faced."""
    sharpes = sharpe(returns, year=1)
    if np.isnan(sharpes[best]):
        return np.nan, np.nan
    defined = sharpes[~np.isnan(sharpes)]
    hurdle = expected_best_sharpe(trials, defined.var(ddof=1) if len(defined) > 1 else 0.0)
    own = (returns[:, best] - returns[:, best].mean()) / returns[:, best].std()
    confidence = probabilistic_sharpe(sharpes[best], hurdle, len(own), np.mean(own**3), np.mean(own**4))
    return confidence, hurdle


def overfitting_probability(excess: np.ndarray, blocks: int = BLOCKS) -> float:
    """How often the best variant on half of the blocks is below the median on the other half.

    `excess` is days x variants. Landing on the median counts a half, so that pure noise gives 0.5.
    """
    variants = excess.shape[1]
    if variants < 2 or len(excess) < 2 * blocks:
        return np.nan
    moments = np.array(
        [
            [np.full(variants, len(part)), part.sum(axis=0), (part**2).sum(axis=0)]
            for part in np.array_split(excess, blocks)
        ]
    )

    def sharpes(chosen: np.ndarray) -> np.ndarray:
        days, total, squares = np.einsum("sb,bmv->msv", chosen, moments, optimize=True)
        spread = np.sqrt(np.maximum(squares - total**2 / days, 0) / (days - 1))
        return np.divide(total / days, spread, out=np.full(spread.shape, -np.inf), where=spread > NO_VARIANCE).round(12)

    halves = np.array(list(combinations(range(blocks), blocks // 2)))
    splits = np.zeros((len(halves), blocks))
    np.put_along_axis(splits, halves, 1, axis=1)
    below = []
    for chosen in np.array_split(splits, math.ceil(len(splits) / 1000)):  # in pieces, to bound the memory
        inside, outside = sharpes(chosen), sharpes(1 - chosen)
        winner = np.take_along_axis(outside, inside.argmax(axis=1)[:, None], axis=1)
        below.append((1 + np.sign((outside > winner).sum(axis=1) - (outside < winner).sum(axis=1))) / 2)
    return float(np.concatenate(below).mean())
