"""One company's prices from several sources, on one adjustment basis."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from backtester.sources.prices.quotes import DAYS_COMPARED, SAME_PRICE

SHORT_HOLE = pd.Timedelta(days=7)  # left open: a lesser source may lack a dividend that falls in it
LARGEST_SEAM = 1.4  # a larger factor between two sources that share no day is an unknown split, or another company


def priced(quotes: pd.DataFrame) -> pd.DataFrame:
    """The days with a usable adjusted close. A split on any other day moves to the next of them."""
    closes = quotes[["adj_close", "raw_close"]]
    closes = closes.where((closes > 0) & np.isfinite(closes)).dropna(subset="adj_close")
    splits = quotes["split"][quotes["split"].gt(0) & quotes["split"].ne(1)]
    ratios = np.ones(len(closes) + 1)
    np.multiply.at(ratios, closes.index.searchsorted(splits.index), splits.to_numpy())
    return quotes.loc[closes.index].assign(**closes, split=ratios[:-1])


def spliced(histories: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One quotes table, with each day's `source`, from `priced` histories by source, the best first.

    A lesser source gives only days before, after or in a long hole of the better ones, and only if it is the same
    company. No day is invented. Each return is one source's own or, where none has both days, that of the traded
    closes. The best source's latest adjusted close sets the level.
    """
    first, *others = (quotes.assign(source=name) for name, quotes in histories.items())
    for other in others:
        first = _joined(first, other)
    return first


def source_spans(prices: pd.DataFrame) -> pd.DataFrame:
    """`ticker, source, first, last, days` for each run of rows that one source gave to a long table of prices."""
    origin = prices[["ticker", "source"]]
    runs = prices.groupby([origin.ne(origin.shift()).any(axis=1).cumsum(), "ticker", "source"])
    return runs["date"].agg(first="min", last="max", days="size").reset_index(["ticker", "source"])


def _joined(better: pd.DataFrame, lesser: pd.DataFrame) -> pd.DataFrame:
    added = lesser[_lacking(better.index, lesser.index)]
    if added.empty or _trade_apart(better, lesser, added.index):
        return better
    both = pd.concat([better, added]).sort_index()
    is_added = both.index.isin(added.index)
    scale = np.ones(len(both))
    for row in np.flatnonzero(is_added[1:] != is_added[:-1]) + 1:
        before, day = both.index[[row - 1, row]]
        if (seam := _own_step(better, lesser, before, day) or _traded_step(both, before, day)) is None:
            return better
        move, both.loc[day, "split"] = seam
        scale[:row] *= both["adj_close"].iloc[row] / both["adj_close"].iloc[row - 1] / move
    return both.assign(adj_close=both["adj_close"] * scale / scale[~is_added][-1]).rename_axis("date")


def _lacking(known: pd.DatetimeIndex, days: pd.DatetimeIndex) -> np.ndarray:
    previous, following = (known.to_series().reindex(days, method=way) for way in ("ffill", "bfill"))
    return ~(following - previous <= SHORT_HOLE).to_numpy()


def _trade_apart(better: pd.DataFrame, lesser: pd.DataFrame, added: pd.DatetimeIndex) -> bool:
    """Whether the traded closes differ on the shared days nearest to those added."""
    ratios = (better["raw_close"] / lesser["raw_close"]).dropna()
    distance = abs(ratios.index - added[added.get_indexer(ratios.index, method="nearest")])
    return bool((ratios.iloc[distance.argsort()[:DAYS_COMPARED]] - 1).abs().median() > SAME_PRICE)


def _own_step(
    better: pd.DataFrame, lesser: pd.DataFrame, before: pd.Timestamp, day: pd.Timestamp
) -> tuple[float, float] | None:
    """The growth and the split from one day to the other, by a source that has both."""
    for quotes in (better, lesser):
        if before in quotes.index and day in quotes.index:
            span = quotes.loc[before:day]
            return span["adj_close"].iloc[-1] / span["adj_close"].iloc[0], span["split"].iloc[1:].prod()
    return None


def _traded_step(both: pd.DataFrame, before: pd.Timestamp, day: pd.Timestamp) -> tuple[float, float] | None:
    """The same by traded closes. The later source's split may be one that the earlier has already made."""
    move = both["raw_close"][day] / both["raw_close"][before]
    split = min(1.0, both["split"][day], key=lambda ratio: abs(np.log(move * ratio)))
    return (move * split, split) if 1 / LARGEST_SEAM < move * split < LARGEST_SEAM else None
