"""Bootstrap intervals. Days are drawn in blocks, and the same days for every series."""

from typing import Annotated

import numpy as np
import pandas as pd

from backtester.data.spacing import year_length
from backtester.evaluation.performance import annualised, cagr, daily_returns
from backtester.record import OMITTED_IF_NONE, Figure, Record

SAMPLES = 1000
MEAN_BLOCK_DAYS = 21
LEVEL = 0.95


class Bounds(Record):
    """Low, then high."""

    sharpe: tuple[Figure, Figure]
    cagr: tuple[Figure, Figure]


class Intervals(Bounds):
    level: float
    lead_over_equal_weight: Bounds
    lead_over_baseline: Annotated[Bounds | None, OMITTED_IF_NONE] = None
    lead_over_benchmark: Annotated[Bounds | None, OMITTED_IF_NONE] = None
    lead_over_scored_names: Annotated[Bounds | None, OMITTED_IF_NONE] = None


def intervals(equity: pd.DataFrame, daily_rate: np.ndarray, seed: int) -> Intervals | None:
    """Percentile intervals for the strategy's Sharpe and CAGR, and for its lead in each over every baseline."""
    names = [name for name in ("strategy", "equal_weight", "baseline", "benchmark", "scored_names") if name in equity]
    returns = daily_returns(equity[names]).T
    if returns.shape[1] < 2 * MEAN_BLOCK_DAYS:
        return None
    excess, days = returns - daily_rate, len(daily_rate)
    centre = excess.mean(axis=1, keepdims=True)  # taken out, so that a variance is no difference of large numbers
    is_ruin = returns <= -1
    terms = np.vstack([excess - centre, (excess - centre) ** 2, np.log1p(returns * ~is_ruin), is_ruin])
    sums, squares, log_growth, ruins = np.split(resampled_sums(terms.T, seed), 4, axis=1)
    deviations = np.sqrt(np.maximum(squares - sums**2 / days, 0) / (days - 1))
    sharpes = annualised(centre.T + sums / days, deviations, year_length(equity.index))
    cagrs = cagr(np.exp(log_growth) * (ruins == 0), equity.index)

    def bounds(values: np.ndarray) -> tuple[float, float]:
        low, high = pd.Series(values).quantile([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return low, high

    leads = {  # cash has no variance, and a Sharpe ratio of 0
        f"lead_over_{name}": Bounds(
            sharpe=bounds(sharpes[:, 0] - np.nan_to_num(sharpes[:, n])), cagr=bounds(cagrs[:, 0] - cagrs[:, n])
        )
        for n, name in enumerate(names[1:], start=1)
    }
    return Intervals(level=LEVEL, sharpe=bounds(sharpes[:, 0]), cagr=bounds(cagrs[:, 0]), **leads)


def resampled_sums(values: np.ndarray, seed: int) -> np.ndarray:
    """Samples x columns: the sums of days x columns over each draw of Politis and Romano's stationary bootstrap.

    A block's sum is a difference of running totals, so a draw costs its blocks and not its days.
    """
    days, random = len(values), np.random.default_rng(seed)
    totals = np.vstack([np.zeros(values.shape[1]), values, values]).cumsum(axis=0)  # twice, as a block may wrap round
    sums = np.empty((SAMPLES, values.shape[1]))
    for sample in sums:
        firsts, begins_block = random.integers(days, size=days), random.random(days) <= 1 / MEAN_BLOCK_DAYS
        begins_block[0] = True
        places = np.flatnonzero(begins_block)
        sample[:] = (totals[firsts[places] + np.diff(places, append=days)] - totals[firsts[places]]).sum(axis=0)
    return sums
