"""The regime overlay's rule: how much of the book to hold in each state of the Nasdaq."""

from collections.abc import Mapping

import pandas as pd


def exposures(regimes: pd.Series, by_regime: Mapping[str, float]) -> pd.Series:
    """The share of the book wanted at each day's close. A day without a regime keeps the last, at first 1."""
    return regimes.ffill().map(by_regime).astype(float).fillna(1.0)
