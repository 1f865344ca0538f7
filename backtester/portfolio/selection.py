"""Which companies to hold on each side, given a ranking and what is held already."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backtester.data.cross_section import CrossSection
from backtester.portfolio.ranking import Ranking


class Share(NamedTuple):
    """A number of companies, as a share of those ranked."""

    fraction: float


@dataclass(frozen=True)
class Choice:
    """One side's candidates, the most wanted first, as portfolios x candidates. The last `in_gap` have no rank."""

    section: CrossSection
    columns: np.ndarray
    chosen: np.ndarray
    held: np.ndarray  # as shares of the account; 0 for what is held on the other side
    in_gap: int


@dataclass(frozen=True)
class Selection:
    """Buy the `top` ranks, and keep a holding until it is among the lowest floor(ranked x `exit_fraction`).

    Short sales mirror that from the `bottom`. With `slots`, a side holds at most so many.
    """

    top: int | Share
    bottom: int | Share = 0
    exit_fraction: float = 1
    slots: int | None = None

    def choose(self, ranking: Ranking, in_gap: np.ndarray, held: np.ndarray, sign: int) -> Choice:
        """The long side if `sign` is 1, and the short if it is -1. `held` is portfolios x tickers, and signed.

        `in_gap` has the columns of members without a price: that is no reason to close a position.
        """
        ranked = len(ranking)
        count, opposite = self._counts(ranked)[::sign]
        limit = ranked - opposite
        if ranking.eligible is not None:
            limit = min(limit, ranking.eligible if sign > 0 else ranked - ranking.eligible)
        count, staying = min(count, limit), min(ranked - share_of(ranked, self.exit_fraction), limit)
        reach = max(count, staying)

        columns = np.hstack([ranking.columns[:, ::sign][:, :reach], np.tile(in_gap, (len(held), 1))])
        own = np.maximum(sign * held.take(columns + held.shape[1] * np.arange(len(held))[:, None]), 0)
        chosen = own > 0
        chosen[:, staying:reach] = False
        new = ~chosen[:, :count]
        if self.slots is not None:
            chosen &= chosen.cumsum(axis=1) <= self.slots
            new &= new.cumsum(axis=1) <= self.slots - chosen.sum(axis=1, keepdims=True)
        chosen[:, :count] |= new
        return Choice(ranking.section, columns, chosen, own, len(in_gap))

    def _counts(self, ranked: int) -> tuple[int, int]:
        """Where there are too few companies for both sides, each gives way in proportion."""
        top, bottom = (
            max(share_of(ranked, count.fraction), 1) if isinstance(count, Share) else count
            for count in (self.top, self.bottom)
        )
        if top + bottom <= ranked:
            return top, bottom
        fewer = ranked * bottom // (top + bottom)
        fewer = max(fewer, 1) if bottom and ranked > 1 else fewer
        return ranked - fewer, fewer


def share_of(count: int, fraction: float) -> int:
    """Rounded down."""
    return math.floor(count * fraction + 1e-9)  # 100 x 0.29 is a hair under 29
