"""Random rankings that keep a strategy's habits, and lose only its knowledge of which company is which.

- They rank the companies that it ranked.
- In each random portfolio, every company copies the rank of another, its model, for as long as that one is
  ranked. Ranks so persist as the strategy's own do, and turnover and the size of the book match.
- A sector's companies draw their models from one other sector, dealt once for the whole run. A book that
  sits in one sector is so compared with books that each sit in one, which vary far more than spread ones.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from backtester.portfolio.ranking import Ranking

MIN_SECTOR = 8  # a smaller one says too little about a preference to lend it to another


def imitate(rankings: list[Ranking], portfolios: int, random: np.random.Generator) -> Iterator[Ranking]:
    """For each of the strategy's rankings, one with a row for every random portfolio."""
    by_date = np.array([ranking.section.sector for ranking in rankings])
    by_date[by_date < 0] = by_date.max() + 1  # the unknown make one more sector
    tickers, sector_count = by_date.shape[1], by_date.max() + 1
    deal = random.random((portfolios, sector_count))
    models = np.full((portfolios, tickers), tickers)  # nobody, so far
    sorter = _TieBreakingSorter(portfolios, tickers, random)  # companies with one model tie
    for ranking, sectors in zip(rankings, by_date, strict=True):
        ranks = np.full(tickers + 1, -1, dtype=sorter.rank_type)
        ranks[ranking.columns[0]] = np.arange(len(ranking))
        ranked = np.flatnonzero(ranks >= 0)
        copied = ranks.take(models.take(ranked, axis=1))

        sizes = np.bincount(sectors[ranked], minlength=sector_count)
        large = np.flatnonzero(sizes >= MIN_SECTOR)
        lenders = np.tile(np.arange(sector_count), (portfolios, 1))
        lenders[:, large] = large[np.argsort(deal[:, large], axis=1)]
        portfolio, place = np.divmod(np.flatnonzero(copied < 0), max(len(ranked), 1))
        lender = lenders[portfolio, sectors[ranked[place]]]
        by_sector = ranked[np.argsort(sectors[ranked], kind="stable")]
        drawn = by_sector[(sizes.cumsum() - sizes)[lender] + random.integers(sizes[lender])]
        models[portfolio, ranked[place]], copied[portfolio, place] = drawn, ranks[drawn]

        yield replace(ranking, columns=sorter.best_first(ranked, copied))


class _TieBreakingSorter:
    """Sorts companies by rank, and those of one rank by a random priority that each portfolio keeps for good.

    A rank and a priority are packed into one integer, the priority in the low bits, where it also says which company
    this is. A plain sort of integers so does the work of a far slower argsort.
    """

    def __init__(self, portfolios: int, tickers: int, random: np.random.Generator) -> None:
        self._bits = tickers.bit_length()
        self.rank_type = np.dtype(np.int32 if 2 * self._bits < 32 else np.int64)
        self._by_priority = random.permuted(np.tile(np.arange(tickers), (portfolios, 1)), axis=1)
        self._priority = self._by_priority.argsort(axis=1).astype(self.rank_type)
        self._row_starts = tickers * np.arange(portfolios)[:, None]

    def best_first(self, columns: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """`columns` in the order of each row of `ranks`."""
        packed = np.sort(ranks << self._bits | self._priority.take(columns, axis=1), axis=1)
        return self._by_priority.take(self._row_starts + (packed & (2**self._bits - 1)))
