"""The regime overlay's rule: how much of the book to hold in each state of the Nasdaq."""

from collections.abc import Mapping

import pandas as pd


def exposures(regimes: pd.Series, by_regime: Mapping[str, float], hold_days: int) -> pd.Series:
    """The share of the book wanted at each day's close: the lowest of the last `hold_days` days' regimes.

    A day without a regime keeps the last, at first 1.
    """
    return regimes.ffill().map(by_regime).astype(float).fillna(1.0).rolling(hold_days, min_periods=1).min()
