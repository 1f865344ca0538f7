"""Sums that several signals share. Arrays are periods (oldest first) x companies, and NaN where unknown."""

import numpy as np
import pandas as pd

from backtester import Snapshot

ENOUGH = 0.8  # the share of a window that must be known
ROUNDING = 1e-12  # a deviation under this is that of a series that never varied


def closes(past: Snapshot, days: int) -> np.ndarray:
    """The last `days` + 1 prices, carried across short gaps, and NaN before the data begin."""
    prices = past.recent_prices(days).to_numpy()
    absent = days + 1 - len(prices)
    return np.pad(prices, ((absent, 0), (0, 0)), constant_values=np.nan) if absent else prices


def returns(past: Snapshot, periods: int, length: int = 1) -> np.ndarray:
    """The returns of the last `periods` periods of `length` trading days, as fractions."""
    prices = closes(past, periods * length)[::length]
    return prices[1:] / prices[:-1] - 1


def gain(past: Snapshot, start: int, end: int = 0) -> np.ndarray:
    """The return from `start` trading days ago to `end` trading days ago."""
    prices = closes(past, start)
    return prices[-1 - end] / prices[0] - 1


def quarters(past: Snapshot, item: str, count: int) -> np.ndarray:
    return past.history(item, count).to_numpy()


def over(numerator: np.ndarray | pd.Series, denominator: np.ndarray | pd.Series) -> np.ndarray:
    """The ratio, NaN unless the denominator is positive."""
    return np.asarray(numerator) / np.where(denominator > 0, denominator, np.nan)


def mean(values: np.ndarray, share: float = ENOUGH) -> np.ndarray:
    """Each column's mean, NaN unless `share` of it is known."""
    known = ~np.isnan(values)
    count = known.sum(axis=0)
    return values.sum(axis=0, where=known) / np.where(count >= max(share * len(values), 1), count, np.nan)


def deviation(values: np.ndarray, share: float = ENOUGH) -> np.ndarray:
    """Each column's root mean square distance from its mean."""
    return np.sqrt(mean((values - mean(values, share)) ** 2, share))


def in_deviations(amount: np.ndarray, values: np.ndarray, share: float = ENOUGH) -> np.ndarray:
    """`amount` over the deviation of each column of `values`, NaN if that never varied."""
    spread = deviation(values, share)
    return amount / np.where(spread > ROUNDING, spread, np.nan)


def market(values: np.ndarray) -> np.ndarray:
    """Each period's mean over the companies, as one column."""
    return mean(values.T, share=0)[:, None]


def market_model(values: np.ndarray, share: float = ENOUGH) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Least squares of each company's returns on the market's: beta, residuals, and the market less its mean."""
    factor = np.where(np.isnan(values), np.nan, market(values))
    own, factor = values - mean(values, share), factor - mean(factor, share)
    beta = over(mean(own * factor, share), mean(factor**2, share))
    return beta, own - beta * factor, factor


def sector_mean(past: Snapshot, values: np.ndarray) -> np.ndarray:
    """The mean of each company's sector, NaN without a sector."""
    return pd.Series(values, past.universe).groupby(past.sectors).transform("mean").to_numpy()
