"""All that a policy is told on one day."""

from dataclasses import dataclass

import numpy as np

from backtester.data.cross_section import CrossSection


@dataclass(frozen=True)
class Ranking:
    """`columns` is portfolios x ranked companies: each row has their places among the tickers, best first."""

    section: CrossSection
    columns: np.ndarray
    eligible: int | None = None  # only so many of the best may be held; None is all

    def __len__(self) -> int:
        return self.columns.shape[1]

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Where these companies stand in the first portfolio's ranking: 0 is the best, and -1 is unranked."""
        places = np.full(len(self.section.member), -1)
        places[self.columns[0]] = np.arange(len(self))
        return places[columns]
