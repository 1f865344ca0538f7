"""What every published signal has: a source, and the data that it cannot do without."""

from typing import ClassVar

import numpy as np
import pandas as pd

from backtester import InputError, Snapshot, Strategy

MONTH, YEAR = 21, 252  # trading days

_REMEDIES = {
    "sectors": "sectors, in the companies or the sectors table",
    "volume": "volume, in the prices",
    "raw_close": "raw_close, the price as traded",
    "market_cap": "market_cap, from shares in the fundamentals and raw_close in the prices",
}


class Signal(Strategy):
    """A rule from a paper, signed so that higher is the side that the paper found to earn more."""

    source: ClassVar[str]
    year: ClassVar[int]
    needs: ClassVar[tuple[str, ...]] = ()  # of `Snapshot.provides`

    def measure(self, past: Snapshot) -> pd.Series | np.ndarray:
        """A number for each company of the universe, in its order."""
        raise NotImplementedError

    def lacks(self, past: Snapshot) -> list[str]:
        """Those of its needs that the dataset does not meet on any date."""
        return [need for need in self.needs if need not in past.provides]

    def score(self, past: Snapshot) -> pd.Series:
        if lacking := self.lacks(past):
            needs = "; ".join(_REMEDIES.get(need, f"{need}, in the fundamentals") for need in lacking)
            raise InputError(f"This signal needs {needs}. Add that to the dataset, or choose another signal.")
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.asarray(self.measure(past), dtype=float)
        return pd.Series(np.where(np.isfinite(values), values, np.nan), past.universe)


class Ratio(Signal):
    """A column of `Snapshot.ratios`, which the dataset may also give ready-made."""

    ratio: ClassVar[str]
    sign: ClassVar[int] = 1

    def lacks(self, past: Snapshot) -> list[str]:
        return [] if self.ratio in past.measures else super().lacks(past)

    def measure(self, past: Snapshot) -> pd.Series:
        return self.sign * past.ratios[self.ratio]
