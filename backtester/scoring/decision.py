"""What the walk forward gives: a decision for each date."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from backtester.diagnostics import Diagnostics

_NO_SCORES = pd.Series(index=pd.Index([], dtype=object), dtype=float)


@dataclass(frozen=True)
class Decision:
    date: pd.Timestamp
    scores: pd.Series = field(default_factory=lambda: _NO_SCORES)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    features: pd.DataFrame | None = None  # a model's inputs,
    importance: dict[str, float] = field(default_factory=dict)  # and the weight that it gave to each,
    coefficients: dict[str, float] = field(default_factory=dict)  # or, if it is linear, the signed one
    eligible: int | None = None  # if the scores were True and False: how many were True

    def scored(self, scores: pd.Series, seed: int) -> "Decision":
        """With these scores, as numbers and best first."""
        eligible = int(scores.sum()) if scores.dtype == bool else None
        return replace(self, scores=_best_first(scores, self.date, seed), eligible=eligible)


@dataclass(frozen=True)
class Walk:
    decisions: list[Decision]  # their scores are sorted, best first
    training_only: list[Decision] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the reader, such as why it began late

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex([decision.date for decision in self.decisions])


def _best_first(scores: pd.Series, date: pd.Timestamp, seed: int) -> pd.Series:
    """Ties break by a seeded hash of date and ticker, since the alphabet would favour the same names."""
    values = scores.to_numpy(dtype=float)
    order = np.argsort(-values)
    if not np.diff(values[order]).all():
        salted = f"{seed} {date:%Y-%m-%d} " + scores.index.to_numpy(dtype=object)
        order = np.lexsort([pd.util.hash_array(salted, categorize=False), -values])
    return pd.Series(values[order], scores.index[order], name=scores.name, copy=False)
