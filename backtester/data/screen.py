"""The `universe` settings: filters on each day's members, by what was known that day."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from backtester.data.history import History
from backtester.data.size import market_caps, traded_prices


@dataclass(frozen=True)
class Screen:
    """Sectors and price filter first, then size. An unknown sector passes; an unknown price or size does not."""

    largest: int | None = None
    min_price: float = 0.0
    exclude_sectors: tuple[str, ...] = ()

    def __call__(self, history: History, day: int) -> np.ndarray:
        """Whether each ticker is a member that passes at that day's close. One in a gap goes by its last price."""
        passes = history.members[day].copy()
        if self.exclude_sectors:
            sectors = history.classification.until(history.calendar[day])
            unwanted = {*map(_plain, self.exclude_sectors)}
            passes &= np.array([*(_plain(name) not in unwanted for name in sectors.names), True])[sectors.codes()]
        if self.min_price:
            passes[passes] = traded_prices(history, day, np.flatnonzero(passes)) >= self.min_price
        if self.largest:
            columns = np.flatnonzero(passes)
            priced = ~np.isnan(history.adj_close[day, columns])
            passes[columns] = _among_largest(market_caps(history, day, columns), priced, self.largest)
        return passes

    def faults(self, history: History) -> Iterator[str]:
        """A message, with its remedy, for each filter that the data cannot support."""
        filings = history.filings
        if self.min_price and (history.raw_close is None or history.split_adjusted):
            yield (
                "universe.min_price needs closes as traded, since adjusted ones depend on later splits. "
                "Add a raw_close column to the prices, or remove the setting."
            )
        if self.largest:
            size = "market_cap" if "market_cap" in filings.names else "shares"
            remedy = "or give a market_cap column in the fundamentals, or remove the setting."
            if not (filings.values[:, filings.names.index(size)] > 0).any():
                yield f"universe.largest needs market caps, and no report has {size}. Add shares, {remedy}"
            elif size == "shares" and history.raw_close is None:
                yield f"universe.largest needs market caps, and the prices have no raw_close. Add it, {remedy}"
        known = {*map(_plain, history.sector_names)}
        if self.exclude_sectors and not known:
            yield (
                "universe.exclude_sectors needs sectors, and the dataset has none. "
                "Add a sector column to the companies table, or remove the setting."
            )
        elif unknown := [name for name in self.exclude_sectors if _plain(name) not in known]:
            yield (
                f"universe.exclude_sectors: the dataset has no sector {unknown[0]!r}. "
                f"Choose from: {', '.join(sorted(history.sector_names))}."
            )


def _plain(name: str) -> str:
    return name.strip().casefold()


def _among_largest(caps: np.ndarray, priced: np.ndarray, count: int) -> np.ndarray:
    """The `count` largest that have a price, and any as large in a gap. Ties go by ticker."""
    order = np.argsort(-caps, kind="stable")
    ahead = np.empty(len(caps), dtype=int)
    ahead[order] = np.cumsum(priced[order]) - priced[order]
    return (ahead < count) & (caps > 0)
