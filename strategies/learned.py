"""Let a model weigh the published signals, after Gu, Kelly and Xiu, "Empirical Asset Pricing via Machine Learning"."""

from typing import Any

import pandas as pd

from backtester import LearningStrategy, Snapshot, classifier

from .library.table import Names, days_needed, signal_table


class Learned(LearningStrategy):
    signals: Names | None = None  # None: all that the data support
    model: Any = "Ridge"
    model_settings: dict[str, Any] | None = None

    @property
    def history_days(self) -> int:
        return days_needed(self.signals)

    def features(self, past: Snapshot) -> pd.DataFrame:
        """Each signal's rank on this date, from -1 to 1 in steps of 0.2, and 0 if it is missing.

        The steps put the missing among real middling companies. On a value of their own, a tree would pick them out.
        """
        return ((5 * _centred(signal_table(past, self.signals))).round() / 5).fillna(0.0)

    def labels(self, features: pd.DataFrame, returns: pd.Series) -> pd.Series:
        """For a regressor the return's rank, from -1 to 1. For a classifier, whether it is above the median."""
        from sklearn.base import is_classifier

        if is_classifier(self.estimator()):
            return super().labels(features, returns.dropna())
        return _centred(returns.to_frame()).iloc[:, 0]

    def estimator(self) -> Any:
        return classifier(self.model, self.model_settings, or_regressor=True)


def _centred(table: pd.DataFrame) -> pd.DataFrame:
    return (2 * table.rank() - 1) / table.count() - 1
