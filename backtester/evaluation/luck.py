"""The luck test: how often do random scores, traded under the same rules and costs, do as well?

The random scores keep the strategy's habits, and lose only its knowledge of which company is which.

- They rank the companies that it scored.
- They persist as its own do, so that turnover and the size of the book match.
- Each random portfolio deals the strategy's sector preferences out to other sectors, once for the whole
  run. A book that sits in one sector is so compared with books that each sit in one, which vary far more
  than books spread over all.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from backtester.config import Portfolio
from backtester.engine.ledger import Ledger
from backtester.engine.trading import Book, trade
from backtester.evaluation.metrics import cagr, daily_returns, sharpe, years
from backtester.evaluation.signal import correlation

PORTFOLIOS = 1000
BATCH = 250  # each has its own random stream, so threads change nothing
MIN_SECTOR = 8  # a smaller one says too little about a preference to lend it to another
FAR_LAG = 4
BAND = (5, 50, 95)


class _Shape(NamedTuple):
    """One decision's ranking, with the companies sorted by sector and, within it, worst first."""

    day: int
    columns: np.ndarray
    sectors: np.ndarray
    quantiles: np.ndarray  # of each place within its sector
    lenders: np.ndarray  # the sectors large enough to swap preferences
    ranks: np.ndarray  # sectors x places: the overall rank that each sector has at that place's quantile


@dataclass(frozen=True)
class Luck:
    values: pd.DataFrame  # days x random portfolios
    persistence: float
    average_positions: float
    turnover: float

    def summary(self, equity: pd.Series, daily_rate: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        """The test's figures over the days of `equity`, and each random portfolio's Sharpe."""
        values = self.values.loc[equity.index].to_numpy()
        sharpes, own = (
            sharpe(daily_returns(values) - daily_rate[:, None]),
            sharpe(daily_returns(equity) - daily_rate),
        )
        figures = {
            "p_value": np.nan if np.isnan(own) else (1 + np.sum(sharpes >= own - 1e-9)) / (1 + len(sharpes)),
            "portfolios": len(sharpes),
            "sharpe": _band(sharpes),
            "cagr": _band(cagr(values[-1] / values[0], equity.index)),
            "rank_persistence": self.persistence,
            "average_positions": self.average_positions,
            "turnover": self.turnover,
        }
        return figures, sharpes


def random_portfolios(book: Book, rule: Portfolio, seed: int, count: int = PORTFOLIOS) -> Luck:
    history = book.timeline.history
    sectors, names = pd.factorize(history.sectors, use_na_sentinel=False, sort=True)
    shapes = [
        _shape(
            history.calendar.get_loc(each.date),
            history.tickers.get_indexer(each.scores.index),
            sectors,
            len(names),
        )
        for each in book.decisions
    ]
    near, far = (_persistence(shapes, lag, len(sectors)) for lag in (1, FAR_LAG))

    def batch(first: int) -> tuple[np.ndarray, float, np.ndarray]:
        size = min(BATCH, count - first)
        ledger = Ledger(book.timeline.valuation, shapes[0].day, rule, size)
        random = np.random.default_rng([seed, first, 1])
        rankings = _rankings(shapes, near, far, random, (size, len(sectors)))
        held = [np.count_nonzero(weights) / size for weights in trade(ledger, rankings, rule)]
        return ledger.values, float(np.mean(held)), ledger.turnover

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        values, held, turnover = zip(*threads.map(batch, range(0, count, BATCH)), strict=True)
    dates = book.equity.index
    table = pd.DataFrame(np.hstack(values), dates, copy=False)
    return Luck(table, near, float(np.mean(held)), np.concatenate(turnover).mean() / 2 / years(dates))


def _shape(day: int, best_first: np.ndarray, sectors: np.ndarray, sector_count: int) -> _Shape:
    worst_first = best_first[::-1]
    rank = np.argsort(sectors[worst_first], kind="stable")
    columns = worst_first[rank]
    sector = sectors[columns]
    sizes = np.bincount(sector, minlength=sector_count)
    quantiles = (np.arange(len(columns)) - (sizes.cumsum() - sizes)[sector] + 0.5) / sizes[sector]
    ranks = np.zeros((sector_count, len(columns)), dtype=np.float32)
    for code in np.flatnonzero(sizes):
        own = rank[sector == code]
        ranks[code] = np.interp(
            quantiles, [0, *quantiles[sector == code], 1], [own[0] - 0.5, *own, own[-1] + 0.5]
        )
    return _Shape(day, columns, sector, quantiles, np.flatnonzero(sizes >= MIN_SECTOR), ranks)


def _persistence(shapes: list[_Shape], lag: int, tickers: int) -> float:
    """The mean correlation of within-sector normal scores with their own, `lag` decisions before."""
    from scipy.special import ndtri

    scores = np.full((len(shapes), tickers), np.nan)
    for row, shape in zip(scores, shapes, strict=True):
        row[shape.columns] = ndtri(shape.quantiles)
    found = pd.Series(
        [correlation(*pair, ranked=False) for pair in zip(scores, scores[lag:], strict=False)], dtype=float
    )
    return float(np.nan_to_num(found.mean()).clip(-1, 1))


def _rankings(
    shapes: list[_Shape], near: float, far: float, random: np.random.Generator, size: tuple[int, int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Random orders whose correlation over n decisions is `lasting * decay**n`, fitted at two lags."""
    decay = min(max(near, (max(far, 0) / near) ** (1 / (FAR_LAG - 1))), 1) if near > 0 else near
    lasting = near / decay if decay else 1.0
    portfolios, tickers = size
    state = random.standard_normal((tickers, portfolios), dtype=np.float32)
    sector_count = len(shapes[0].ranks)
    deal = random.random((portfolios, sector_count))
    for shape in shapes:
        shocks = random.standard_normal((len(shape.columns), portfolios), dtype=np.float32)
        state[shape.columns] = slow = decay * state[shape.columns] + (1 - decay**2) ** 0.5 * shocks
        # A neighbour's shocks are independent of a portfolio's own, and cost no second draw.
        latent = lasting**0.5 * slow + (1 - lasting) ** 0.5 * np.roll(shocks, 1, axis=1)
        by_sector = np.argsort(np.ascontiguousarray(latent.T) + 16 * shape.sectors.astype(np.float32), axis=1)

        lender = np.tile(np.arange(sector_count), (portfolios, 1))
        lender[:, shape.lenders] = shape.lenders[np.argsort(deal[:, shape.lenders], axis=1)]
        places = np.arange(len(shape.columns))
        order = np.argsort(-shape.ranks.take(lender[:, shape.sectors] * len(places) + places), axis=1)
        yield shape.day, shape.columns[np.take_along_axis(by_sector, order, axis=1)]


def _band(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("low", "median", "high"), pd.Series(values).quantile(np.divide(BAND, 100)), strict=True))
