"""The luck test: how often do random scores, traded under the same rules and costs, do as well?

The random scores keep the strategy's habits, and lose only its knowledge of which company is which.

- They rank the companies that it scored.
- In each random portfolio, every company copies the rank of another, its model, for as long as that one is
  scored. Ranks so persist as the strategy's own do, and turnover and the size of the book match.
- A sector's companies draw their models from one other sector, dealt once for the whole run. A book that
  sits in one sector is so compared with books that each sit in one, which vary far more than spread ones.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.book import Book, trade
from backtester.accounting.ledger import Ledger
from backtester.config import Portfolio
from backtester.evaluation.metrics import cagr, daily_returns, sharpe, years

PORTFOLIOS = 1000
BATCH = 250  # each has its own random stream, so threads change nothing
MIN_SECTOR = 8  # a smaller one says too little about a preference to lend it to another
BAND = (5, 50, 95)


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
    from threadpoolctl import threadpool_limits

    history = book.timeline.history
    sectors, _ = pd.factorize(history.sectors, use_na_sentinel=False, sort=True)
    days = history.calendar.get_indexer([decision.date for decision in book.decisions])
    orders = [history.tickers.get_indexer(decision.scores.index) for decision in book.decisions]

    def batch(first: int) -> tuple[np.ndarray, float, np.ndarray]:
        size = min(BATCH, count - first)
        ledger = Ledger(book.timeline.valuation, days[0], rule, size)
        imitations = _imitate(orders, sectors, size, np.random.default_rng([seed, first, 1]))
        rankings = zip(days, imitations, strict=True)
        held = [np.count_nonzero(weights) / size for weights in trade(ledger, rankings, rule)]
        return ledger.values, float(np.mean(held)), ledger.turnover

    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        values, held, turnover = zip(*threads.map(batch, range(0, count, BATCH)), strict=True)
    dates = book.equity.index
    table = pd.DataFrame(np.hstack(values), dates, copy=False)
    return Luck(table, float(np.mean(held)), np.concatenate(turnover).mean() / 2 / years(dates))


def _imitate(
    orders: list[np.ndarray], sectors: np.ndarray, portfolios: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """For each of the strategy's orders (columns, best first), one for every random portfolio."""
    tickers, sector_count = len(sectors), sectors.max() + 1
    deal = random.random((portfolios, sector_count))
    models = np.full((portfolios, tickers), tickers)  # nobody, so far
    # Companies with one model tie, and are told apart by a lasting random order. A rank's low digits hold
    # that, so a plain sort of integers does the work of a far slower argsort.
    bits = tickers.bit_length()
    key_type: Any = np.int32 if 2 * bits < 32 else np.int64
    by_priority = random.permuted(np.tile(np.arange(tickers), (portfolios, 1)), axis=1)
    priority = by_priority.argsort(axis=1).astype(key_type)
    rows = tickers * np.arange(portfolios)[:, None]
    for order in orders:
        ranks = np.full(tickers + 1, -1, dtype=key_type)
        ranks[order] = np.arange(len(order))
        scored = np.flatnonzero(ranks >= 0)
        copied = ranks.take(models.take(scored, axis=1))

        sizes = np.bincount(sectors[scored], minlength=sector_count)
        large = np.flatnonzero(sizes >= MIN_SECTOR)
        lenders = np.tile(np.arange(sector_count), (portfolios, 1))
        lenders[:, large] = large[np.argsort(deal[:, large], axis=1)]
        portfolio, place = np.divmod(np.flatnonzero(copied < 0), max(len(scored), 1))
        lender = lenders[portfolio, sectors[scored[place]]]
        by_sector = scored[np.argsort(sectors[scored], kind="stable")]
        drawn = by_sector[(sizes.cumsum() - sizes)[lender] + random.integers(sizes[lender])]
        models[portfolio, scored[place]], copied[portfolio, place] = drawn, ranks[drawn]

        keys = np.sort(copied << bits | priority.take(scored, axis=1), axis=1)
        yield by_priority.take(rows + (keys & (2**bits - 1)))


def _band(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("low", "median", "high"), pd.Series(values).quantile(np.divide(BAND, 100)), strict=True))
