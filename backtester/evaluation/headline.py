"""Which of the six verdicts a run's tests support."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from backtester.evaluation.inference import Estimate
from backtester.evaluation.luck import MAX_P_VALUE
from backtester.evaluation.performance import DAYS_IN_YEAR

FEWEST_DECISIONS = 12
FEWEST_YEARS = 3


class Headline(StrEnum):
    TOO_SHORT = "Too short to judge"
    SKILL = "Evidence of skill"
    RANKING_WORKS = "The ranking works, but this portfolio does not show it"
    TILT = "A tilt, not stock picking"
    INCONCLUSIVE = "Inconclusive"
    NO_EVIDENCE = "No evidence of skill"


@dataclass(frozen=True)
class Evidence:
    decisions: int  # that have enough scores to count
    years: float  # that those span
    ic: Estimate
    specific_ic: Estimate
    luck_p_value: float
    tilt: str | None

    @classmethod
    def of(
        cls, ics: pd.DataFrame, counted: np.ndarray, end: pd.Timestamp, p_value: float, tilt: str | None
    ) -> "Evidence":
        """`ics` and `counted` are by decision, and the run goes on to `end`."""
        days = (ics.index[1:].append(pd.DatetimeIndex([end])) - ics.index).days
        years = float(days[counted].to_numpy().sum()) / DAYS_IN_YEAR
        ic, specific_ic = Estimate.of(ics["rank_ic"]), Estimate.of(ics["specific_ic"])
        return cls(int(counted.sum()), years, ic, specific_ic, p_value, tilt)

    @property
    def beats_luck(self) -> bool:
        return self.luck_p_value < MAX_P_VALUE

    @property
    def headline(self) -> Headline:
        if self.decisions < FEWEST_DECISIONS or self.years < FEWEST_YEARS:
            return Headline.TOO_SHORT
        if self.ic.passes and self.specific_ic.passes:
            return Headline.SKILL if self.beats_luck else Headline.RANKING_WORKS
        if not (self.ic.passes or self.specific_ic.passes or self.beats_luck):
            return Headline.NO_EVIDENCE
        return Headline.TILT if self.tilt and not self.specific_ic.passes else Headline.INCONCLUSIVE
