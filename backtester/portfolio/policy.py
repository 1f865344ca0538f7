"""A policy: the steps from a ranking to weights. Strategies, baselines, random books and real orders all use it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from backtester.portfolio.limits import capped, funded
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.sectors import Part, by_sector
from backtester.portfolio.selection import Selection, Share
from backtester.portfolio.weighting import Weighting


@dataclass(frozen=True)
class Policy:
    selection: Selection
    weighting: Weighting
    long: float = 1.0  # each side's size, as a multiple of the account
    short: float = 0.0
    max_weight: float = np.inf
    sector_neutral: bool = False

    @classmethod
    def of_everyone(cls, weighting: Weighting, exposure: float = 1.0) -> "Policy":
        """Hold all that is ranked, at a net `exposure` that may be negative."""
        selection = Selection(Share(1)) if exposure >= 0 else Selection(0, Share(1))
        return cls(selection, weighting, long=max(exposure, 0), short=max(-exposure, 0))

    def weights(self, ranking: Ranking, held: np.ndarray) -> np.ndarray:
        """Signed shares of the account, the rest being cash, decided at the ranking's close.

        They are portfolios x tickers, like `held`, which has the shares before trading.
        """
        weights, row_starts = np.zeros(held.shape), held.shape[1] * np.arange(len(held))[:, None]
        for part in self._parts(ranking):
            for sign, size in ((1, self.long), (-1, self.short)):
                if size:
                    choice = part.selection.choose(part.ranking, part.in_gap, held, sign)
                    side = capped(self.weighting.weights(choice, size * part.share), self.max_weight)
                    weights.put((choice.columns + row_starts)[choice.chosen], sign * side[choice.chosen])
        return funded(weights) if self.long > 1 else weights

    @property
    def is_fully_invested(self) -> bool:
        return (self.long, self.short, self.max_weight) == (1, 0, np.inf)

    def with_slots(self, slots: int | None) -> "Policy":
        return replace(self, selection=replace(self.selection, slots=slots))

    def _parts(self, ranking: Ranking) -> Iterable[Part]:
        figures = self.weighting.figures(ranking.section)
        ranking = ranking.among(~np.isnan(figures))
        if self.sector_neutral:
            return by_sector(ranking, self.selection, figures)
        return [Part(ranking, np.flatnonzero(ranking.section.in_gap), self.selection, 1.0)]
