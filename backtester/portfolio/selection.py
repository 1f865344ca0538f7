"""Which companies to hold, given a ranking and what is held already."""

import math
from dataclasses import dataclass

import numpy as np

from backtester.portfolio.ranking import Ranking


@dataclass(frozen=True)
class Selection:
    """Buy the `top` ranks, and keep a holding until it is among the lowest floor(ranked x `exit_fraction`).

    With `slots`, buy only while the book holds fewer than that.
    """

    top: int
    exit_fraction: float
    slots: int | None = None

    def choose(self, ranking: Ranking, held: np.ndarray) -> np.ndarray:
        """Whether to hold each company. Like `held`, it is portfolios x tickers."""
        wanted = held & ranking.section.in_gap  # a gap in prices is no reason to sell a member
        places = ranking.columns + held.shape[1] * np.arange(len(held))[:, None]
        chosen = held.take(places)
        chosen[:, len(ranking) - share_of(len(ranking), self.exit_fraction) :] = False
        new = ~chosen[:, : self.top]
        if self.slots is not None:
            vacant = self.slots - chosen.sum(axis=1) - wanted.sum(axis=1)
            new &= new.cumsum(axis=1) <= vacant[:, None]
        chosen[:, : self.top] |= new
        if ranking.eligible is not None:
            chosen[:, ranking.eligible :] = False
        wanted.put(places[chosen], True)
        return wanted


def share_of(count: int, fraction: float) -> int:
    """Rounded down."""
    return math.floor(count * fraction + 1e-9)  # 100 x 0.29 is a hair under 29
