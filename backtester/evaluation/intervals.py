"""Bootstrap intervals. Days are drawn in blocks, and the same days for every series."""

from typing import Annotated

import numpy as np
import pandas as pd

from backtester.data.spacing import year_length
from backtester.evaluation.performance import cagr, daily_returns, sharpe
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
    from arch.bootstrap import StationaryBootstrap

    names = [name for name in ("strategy", "equal_weight", "baseline", "benchmark", "scored_names") if name in equity]
    returns = daily_returns(equity[names]).T
    if returns.shape[1] < 2 * MEAN_BLOCK_DAYS:
        return None
    excess, year = returns - daily_rate, year_length(equity.index)

    def figures(days: np.ndarray) -> np.ndarray:
        growth = (1 + returns.take(days, axis=1)).prod(axis=1)
        return np.concatenate([sharpe(excess.take(days, axis=1).T, year), growth])

    draws = StationaryBootstrap(MEAN_BLOCK_DAYS, np.arange(len(daily_rate)), seed=seed).apply(figures, SAMPLES)
    sharpes, cagrs = draws[:, : len(names)], cagr(draws[:, len(names) :], equity.index)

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
