"""How a side is shared among its chosen companies."""

from dataclasses import dataclass

import numpy as np

from backtester.data.cross_section import CrossSection
from backtester.portfolio.selection import Choice


@dataclass(frozen=True)
class Weighting:
    """In proportion to `sizes`. A holding in a gap has no rank or figure today, and keeps the share that it has."""

    words = "at equal weight"  # as in "all members ..."

    def figures(self, section: CrossSection) -> np.ndarray:
        """What each ticker weighs in the baseline. One with NaN is left out before ranking."""
        return np.ones(len(section.member))

    def sizes(self, choice: Choice, ranked: np.ndarray) -> np.ndarray:
        """Portfolios x candidates, in any unit, for those that are `ranked` and chosen."""
        return np.where(ranked, self.figures(choice.section)[choice.columns], 0)

    def weights(self, choice: Choice, budget: float) -> np.ndarray:
        """Portfolios x candidates, as shares of the account. A row sums to `budget`, or less if nothing is chosen."""
        has_rank = np.arange(choice.columns.shape[1])[::-1] >= choice.in_gap
        kept = choice.held * (choice.chosen & ~has_rank)
        kept *= budget / np.maximum(kept.sum(axis=1, keepdims=True), budget)
        sizes = self.sizes(choice, choice.chosen & has_rank)
        total = sizes.sum(axis=1, keepdims=True)
        return kept + sizes * ((budget - kept.sum(axis=1, keepdims=True)).clip(0) / np.where(total > 0, total, 1))

    def of_baseline(self) -> "Weighting":
        """How all members are weighted, where no score sets them apart."""
        return self

    def of_random_books(self) -> "Weighting":
        return self


class Equal(Weighting):
    def weights(self, choice: Choice, budget: float) -> np.ndarray:
        return choice.chosen * (budget / np.maximum(choice.chosen.sum(axis=1, keepdims=True), 1))


class ByMarketCap(Weighting):
    words = "by market cap"

    def figures(self, section: CrossSection) -> np.ndarray:
        return np.where(section.market_cap > 0, section.market_cap, np.nan)


class ByInverseVolatility(Weighting):
    words = "by inverse volatility"

    def figures(self, section: CrossSection) -> np.ndarray:
        return 1 / section.volatility


class ByRank(Weighting):
    """Of n chosen companies, the most wanted gets n parts and the last gets 1."""

    def sizes(self, choice: Choice, ranked: np.ndarray) -> np.ndarray:
        return ranked * ranked[:, ::-1].cumsum(axis=1)[:, ::-1]

    def of_baseline(self) -> Weighting:
        return Equal()


BY_NAME = {
    "equal": Equal(),
    "market_cap": ByMarketCap(),
    "inverse_volatility": ByInverseVolatility(),
    "score": ByRank(),
}
