"""Why a company is bought, kept or sold."""

from enum import StrEnum

import numpy as np

from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import Selection


class Reason(StrEnum):
    """The values are the words that files and pages show."""

    TOP_SCORE = "top score"
    REBALANCE = "rebalance"
    # To keep
    ABOVE_EXIT = "above the exit line"
    PRICE_GAP = "gap in prices"
    # To sell
    LOW_SCORE = "low score"
    NO_SCORE = "no score"
    LEFT_UNIVERSE = "left the universe"
    DELISTED = "delisted"
    NO_PRICE = "no price"
    # For an order that cannot be filled
    UNFILLED = "no price on the next day"
    NO_PRICE_TODAY = "no price today"
    NO_LONGER_TRADES = "no longer trades"
    TOO_DEAR = "top score, but not enough cash for a share"
    # For orders that join a backtest
    IN_BOOK = "in the backtest's book"
    NOT_IN_BOOK = "not in the backtest's book"
    BOOK_TOO_DEAR = "in the backtest's book, but not enough cash for a share"


def reasons_to_keep(columns: np.ndarray, ranking: Ranking, selection: Selection) -> list[Reason]:
    return [
        Reason.PRICE_GAP if place < 0 else Reason.TOP_SCORE if place < selection.top else Reason.ABOVE_EXIT
        for place in ranking.places(columns)
    ]


def reasons_to_sell(columns: np.ndarray, ranking: Ranking) -> list[Reason]:
    return [
        Reason.LOW_SCORE if place >= 0 else Reason.NO_SCORE if member else Reason.LEFT_UNIVERSE
        for place, member in zip(ranking.places(columns), ranking.section.member[columns], strict=True)
    ]
