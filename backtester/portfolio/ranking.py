"""All that a policy is told on one day."""

from dataclasses import dataclass

import numpy as np

from backtester.data.cross_section import CrossSection


@dataclass(frozen=True)
class Ranking:
    """`columns` is portfolios x ranked companies: each row has their places among the tickers, best first."""

    section: CrossSection
    columns: np.ndarray
    eligible: int | None = None  # if given, only so many of the best may be bought, and only the rest sold short

    def __len__(self) -> int:
        return self.columns.shape[1]

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Where these companies stand in the first portfolio's ranking: 0 is the best, and -1 is unranked."""
        places = np.full(len(self.section.member), -1)
        places[self.columns[0]] = np.arange(len(self))
        return places[columns]

    def among(self, wanted: np.ndarray) -> "Ranking":
        """With only the tickers for which `wanted` is true. Every row ranks the same companies, so all stay as long."""
        if (first := wanted[self.columns[0]]).all():
            return self
        columns = self.columns[wanted[self.columns]].reshape(len(self.columns), -1)
        return Ranking(self.section, columns, None if self.eligible is None else int(first[: self.eligible].sum()))
