"""What a series of figures, one a decision, says of their true mean."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backtester.evaluation.performance import NO_VARIANCE

LEVEL = 0.95
POWER = 0.8
MAX_T = 999  # a figure that never varies would have an infinite t
# No published signal keeps a yearly ratio of mean IC to its deviation near this, and chance never gives such a t.
STEADIEST_RATIO, STEADIEST_T = 2.5, 8.0


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float
    degrees: float  # of freedom, for Student's t

    @classmethod
    def of(cls, values: ArrayLike, overlap: int = 0) -> "Estimate":
        """Of the values that are not NaN, in order of time. Each shares returns with the `overlap` after it.

        The error is Newey and West's, with max(4 (n / 100)^(2/9), 2 x overlap) lags, or the plain one if that is
        larger: in a short series, autocorrelation below zero is more often chance than real.
        """
        known = np.asarray(values, dtype=float)
        known = known[~np.isnan(known)]
        if (count := len(known)) < 2:
            return cls(float(known[0]) if count else math.nan, math.nan, math.nan)
        lags = min(max(int(4 * (count / 100) ** (2 / 9)), 2 * overlap), count - 1)
        centred = known - known.mean()
        products = np.correlate(centred, centred, "full")[count - 1 : count + lags]
        lagged = 2 * (1 - np.arange(1, lags + 1) / (lags + 1)) @ products[1:]
        error = math.sqrt((products[0] + max(lagged, 0)) / (count * (count - 1)))
        return cls(float(known.mean()), error, max(count / (overlap + 1) - 1, 1))

    @property
    def t(self) -> float:
        return float(np.clip(self.mean / np.maximum(self.error, NO_VARIANCE), -MAX_T, MAX_T))

    @property
    def p_value(self) -> float:
        """Two-sided."""
        from scipy.special import stdtr

        return float(2 * stdtr(self.degrees, -abs(self.t)))

    @property
    def interval(self) -> tuple[float, float]:
        """95%."""
        margin = self._quantile((1 + LEVEL) / 2) * self.error
        return self.mean - margin, self.mean + margin

    @property
    def passes(self) -> bool:
        """Whether the whole interval is above zero."""
        return self.interval[0] > 0

    @property
    def detectable(self) -> float:
        """The true mean that would pass four times in five."""
        return (self._quantile((1 + LEVEL) / 2) + self._quantile(POWER)) * self.error

    def _quantile(self, share: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees, share))


def too_steady(ic: Estimate, years: float) -> bool:
    """Whether an IC over so many years has t above 8, and above 2.5 x the root of the years."""
    return abs(ic.t) > max(STEADIEST_T, STEADIEST_RATIO * math.sqrt(years))
