"""The luck test: how often do random rankings, traded under the same policy and costs, do as well?"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import pandas as pd

from backtester.accounting.book import Book, trade
from backtester.accounting.ledger import Ledger
from backtester.data.spacing import year_length
from backtester.evaluation.performance import cagr, daily_returns, sharpe
from backtester.evaluation.random_ranks import imitate
from backtester.evaluation.trading import yearly_turnover
from backtester.record import UNKNOWN, Figure, Record

PORTFOLIOS = 1000
BATCH = 250  # each has its own random stream, so threads change nothing
BAND = (5, 50, 95)
MAX_P_VALUE = 0.05
MOST_PORTFOLIOS = 8000


class Band(Record):
    """The 5th, 50th and 95th percentiles."""

    low: Figure
    median: Figure
    high: Figure


class Luck(Record):
    p_value: Figure
    tested_sharpe: Figure = UNKNOWN  # the strategy's, or with an optimiser that of its selection at equal weights
    portfolios: int
    sharpe: Band
    cagr: Band
    average_positions: Figure
    turnover: Figure


@dataclass(frozen=True)
class RandomBooks:
    values: pd.DataFrame  # days x random portfolios
    average_positions: float
    turnover: float

    def test(self, equity: pd.Series, daily_rate: np.ndarray) -> tuple[Luck, np.ndarray]:
        """The test over the days of `equity`, and each random portfolio's Sharpe.

        p = (1 + random portfolios with a Sharpe as high as that of `equity`) / (1 + random portfolios).
        """
        values, year = self.values.loc[equity.index].to_numpy(), year_length(equity.index)
        parts = np.array_split(values, -(-values.shape[1] // 25), axis=1)  # that stay in the processor's cache
        sharpes = np.concatenate([sharpe(daily_returns(part) - daily_rate[:, None], year) for part in parts])
        own = sharpe(daily_returns(equity) - daily_rate, year)
        luck = Luck(
            p_value=_p_value(own, sharpes),
            tested_sharpe=own,
            portfolios=len(sharpes),
            sharpe=_band(sharpes),
            cagr=_band(cagr(values[-1] / values[0], equity.index)),
            average_positions=self.average_positions,
            turnover=self.turnover,
        )
        return luck, sharpes


def luck_test(book: Book, seed: int) -> tuple[Luck, np.ndarray, RandomBooks]:
    """The test, every random portfolio's Sharpe, and the first 1,000 of them.

    While p is within 2.5 standard errors of 0.05, more are drawn, up to 8,000, so that the seed rarely decides.
    """
    tested = tested_book(book)
    rate = book.account.valuation.daily_rate[book.periods[0].day + 1 :]
    first = random_books(tested, seed)
    luck, sharpes = first.test(tested.equity, rate)
    while len(sharpes) < MOST_PORTFOLIOS and _is_near_the_line(luck.p_value, len(sharpes)):
        sharpes = np.append(sharpes, random_books(tested, seed, after=len(sharpes)).test(tested.equity, rate)[1])
        luck = luck.model_copy(update={"p_value": _p_value(luck.tested_sharpe, sharpes), "portfolios": len(sharpes)})
    return luck, sharpes, first


def _is_near_the_line(p_value: float, portfolios: int) -> bool:
    return abs(p_value - MAX_P_VALUE) < 2.5 * np.sqrt(MAX_P_VALUE * (1 - MAX_P_VALUE) / portfolios)


def _p_value(own: float, sharpes: np.ndarray) -> float:
    return np.nan if np.isnan(own) else float((1 + np.sum(sharpes >= own - 1e-9)) / (1 + len(sharpes)))


def tested_book(book: Book) -> Book:
    """The book itself, unless random ones cannot be weighted as it is."""
    return book.under(replace(book.policy, weighting=book.policy.weighting.of_random_books()))


def random_books(book: Book, seed: int, count: int = PORTFOLIOS, after: int = 0) -> RandomBooks:
    """Trade `count` imitations of the book's rankings over its periods, under its policy and costs.

    `after` is how many of the seed's were drawn before.
    """
    from threadpoolctl import threadpool_limits

    def batch(first: int) -> tuple[np.ndarray, float, np.ndarray]:
        size = min(BATCH, after + count - first)
        ledger = Ledger(book.account, book.periods[0].day, size)
        rankings = imitate(book.rankings, size, np.random.default_rng([seed, first, 1]))
        held = [
            np.count_nonzero(weights) / size for weights in trade(ledger, book.periods, rankings, repeat(book.policy))
        ]
        return ledger.values, float(np.mean(held)), ledger.turnover

    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        values, held, traded = zip(*threads.map(batch, range(after, after + count, BATCH)), strict=True)
    dates = book.equity.index
    table = pd.DataFrame(np.hstack(values), dates, copy=False)
    return RandomBooks(table, float(np.mean(held)), yearly_turnover(np.concatenate(traded).mean(), dates))


def _band(values: np.ndarray) -> Band:
    low, median, high = pd.Series(values).quantile(np.divide(BAND, 100))
    return Band(low=low, median=median, high=high)
