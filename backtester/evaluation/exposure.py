"""How much of the account a book had at work, and what each of its sides earned."""

import numpy as np

from backtester.accounting.book import Book
from backtester.accounting.positions import Positions
from backtester.evaluation.performance import cagr
from backtester.record import UNKNOWN, Figure, Record


class Exposure(Record):
    # Means over the closes from the first fill on, as multiples of the account:
    gross_exposure: Figure = UNKNOWN  # long plus short
    net_exposure: Figure = UNKNOWN  # long less short
    # A year, on the side's own value and before costs. The short side gains when its companies fall.
    long_return: Figure = UNKNOWN
    short_return: Figure = UNKNOWN


def exposure(book: Book, positions: Positions) -> Exposure:
    equity = book.equity.to_numpy()
    counted = (equity > 0) & (np.arange(len(equity)) > 0)
    sizes, returns = [], []
    for sign in (1, -1):
        on_side = sign * positions.values > 0
        size = sign * positions.values.sum(axis=1, where=on_side)
        gains, at_work = positions.gains[1:].sum(axis=1, where=on_side[:-1]), size[:-1] > 0
        growth = np.prod(np.maximum(1 + gains[at_work] / size[:-1][at_work], 0))
        sizes.append((size[counted] / equity[counted]).mean() if counted.any() else np.nan)
        returns.append(cagr(growth, book.equity.index) if at_work.any() else np.nan)
    return Exposure(
        gross_exposure=sizes[0] + sizes[1],
        net_exposure=sizes[0] - sizes[1],
        long_return=returns[0],
        short_return=returns[1],
    )
