"""The luck test: how often do random scores, traded under the same rules and costs, do as well?

The random scores keep the strategy's habits, and lose only its knowledge of which company is which.

- They rank the companies that it scored.
- Each company copies the standing, within its sector, of another drawn at random, for as long as that one is
  scored. Ranks so persist as the strategy's own do at every lag, and turnover and the size of the book match.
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

PORTFOLIOS = 1000
BATCH = 250  # each has its own random stream, so threads change nothing
MIN_SECTOR = 8  # a smaller one says too little about a preference to lend it to another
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

    def batch(first: int) -> tuple[np.ndarray, float, np.ndarray]:
        size = min(BATCH, count - first)
        ledger = Ledger(book.timeline.valuation, shapes[0].day, rule, size)
        random = np.random.default_rng([seed, first, 1])
        rankings = _rankings(shapes, random, size, len(sectors))
        held = [np.count_nonzero(weights) / size for weights in trade(ledger, rankings, rule)]
        return ledger.values, float(np.mean(held)), ledger.turnover

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        values, held, turnover = zip(*threads.map(batch, range(0, count, BATCH)), strict=True)
    dates = book.equity.index
    table = pd.DataFrame(np.hstack(values), dates, copy=False)
    return Luck(table, float(np.mean(held)), np.concatenate(turnover).mean() / 2 / years(dates))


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
        ranks[code] = np.interp(quantiles, [0, *quantiles[sector == code], 1], [own[0] - 0.5, *own, own[-1] + 0.5])
    return _Shape(day, columns, sector, quantiles, np.flatnonzero(sizes >= MIN_SECTOR), ranks)


def _rankings(
    shapes: list[_Shape], random: np.random.Generator, portfolios: int, tickers: int
) -> Iterator[tuple[int, np.ndarray]]:
    """For each decision, its day and every portfolio's columns, best first."""
    sector_count = len(shapes[0].ranks)
    deal = random.random((portfolios, sector_count))
    model = np.full((portfolios, tickers), tickers)  # whose standing each company copies; nobody's yet
    tie_break = 1e-3 * random.random((portfolios, tickers), dtype=np.float32)
    rows = np.arange(portfolios)[:, None]
    for shape in shapes:
        standing = np.full(tickers + 1, np.nan, dtype=np.float32)
        standing[shape.columns] = shape.quantiles
        copied = standing.take(model.take(shape.columns, axis=1))
        portfolio, place = np.divmod(np.flatnonzero(np.isnan(copied)), max(len(shape.columns), 1))
        model[portfolio, shape.columns[place]] = drawn = random.choice(shape.columns, len(place))
        copied[portfolio, place] = standing[drawn]
        copied += tie_break.take(shape.columns, axis=1) + 2 * shape.sectors.astype(np.float32)
        by_sector = np.argsort(copied, axis=1)

        lender = np.tile(np.arange(sector_count), (portfolios, 1))
        lender[:, shape.lenders] = shape.lenders[np.argsort(deal[:, shape.lenders], axis=1)]
        count = len(shape.columns)
        order = np.argsort(-shape.ranks.take(lender.take(shape.sectors, axis=1) * count + np.arange(count)), axis=1)
        yield shape.day, shape.columns.take(by_sector.take(order + rows * count))


def _band(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("low", "median", "high"), pd.Series(values).quantile(np.divide(BAND, 100)), strict=True))
