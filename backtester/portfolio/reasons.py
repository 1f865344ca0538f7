"""Why a company is bought, kept or sold."""

import math
from dataclasses import replace
from enum import StrEnum

import numpy as np

from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.weighting import Equal


class Reason(StrEnum):
    """The values are the words that files and pages show."""

    TOP_SCORE = "top score"
    BOTTOM_SCORE = "bottom score"
    REBALANCE = "rebalance"
    # To keep
    ABOVE_EXIT = "above the exit line"
    BELOW_EXIT = "below the exit line"
    PRICE_GAP = "gap in prices"
    # To close
    LOW_SCORE = "low score"
    HIGH_SCORE = "high score"
    NO_FIGURE = "no figure to weigh by"
    RUINED = "account closed"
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


def reason_to_open(amount: float) -> Reason:
    return Reason.TOP_SCORE if amount > 0 else Reason.BOTTOM_SCORE


def reasons_to_keep(columns: np.ndarray, positions: np.ndarray, ranking: Ranking, policy: Policy) -> list[Reason]:
    """Of `positions`, one for each of `columns`, only the signs count."""
    weighable = ranking.among(~np.isnan(policy.weighting.figures(ranking.section)))
    from_cash = replace(policy.with_slots(None), weighting=Equal())
    afresh = from_cash.weights(weighable, np.zeros((1, len(ranking.section.member))))[0, columns]

    def reason(place: int, position: float, weight_afresh: float) -> Reason:
        if place < 0:
            return Reason.PRICE_GAP
        if weight_afresh:
            return reason_to_open(position)
        return Reason.ABOVE_EXIT if position > 0 else Reason.BELOW_EXIT

    return list(map(reason, ranking.places(columns).tolist(), positions.tolist(), afresh.tolist()))


def reasons_to_close(columns: np.ndarray, positions: np.ndarray, ranking: Ranking, policy: Policy) -> list[Reason]:
    """Of `positions`, one for each of `columns`, only the signs count."""

    def reason(place: int, position: float, is_member: bool, figure: float) -> Reason:
        if place < 0:
            return Reason.NO_SCORE if is_member else Reason.LEFT_UNIVERSE
        if math.isnan(figure):
            return Reason.NO_FIGURE
        return Reason.LOW_SCORE if position > 0 else Reason.HIGH_SCORE

    section = ranking.section
    facts = ranking.places(columns), positions, section.member[columns], policy.weighting.figures(section)[columns]
    return list(map(reason, *(each.tolist() for each in facts)))
