"""The factors that returns can be set against."""

import pandas as pd

from backtester.data.dataset import Dataset
from backtester.data.spacing import why_not_daily


def daily_factors(dataset: Dataset, first: pd.Timestamp, last: pd.Timestamp) -> tuple[pd.DataFrame, dict[str, str]]:
    """Days x the factors that are daily from `first` to `last`, and by name what is wrong with each of the others."""
    table = dataset.factors.drop(columns=["rf", "risk_free"], errors="ignore")[first:last]
    sparse = {name: cause for name in table if (cause := why_not_daily(table[name].dropna().index))}
    return table.drop(columns=list(sparse)), sparse
