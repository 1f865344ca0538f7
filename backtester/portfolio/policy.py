"""A policy: the steps from a ranking to weights. Strategies, baselines, random books and real orders all use it."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import Selection
from backtester.portfolio.weighting import Weighting


@dataclass(frozen=True)
class Policy:
    selection: Selection
    weighting: Weighting

    def weights(self, ranking: Ranking, positions: np.ndarray) -> np.ndarray:
        """Signed shares of the account, the rest being cash, decided at the ranking's close.

        Like `positions`, of which only the signs count, they are portfolios x tickers.
        """
        return self.weighting(self.selection.choose(ranking, positions > 0), ranking)

    def with_slots(self, slots: int | None) -> "Policy":
        return replace(self, selection=replace(self.selection, slots=slots))

    def baseline(self) -> "Policy":
        """The policy that holds everything ranked, under the same weighting."""
        return replace(self, selection=Selection(top=sys.maxsize, exit_fraction=0))
