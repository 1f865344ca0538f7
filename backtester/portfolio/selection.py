"""The portfolio rule: which companies to hold, given a ranking and what is held already."""

import math

import numpy as np
import pandas as pd

from backtester.config import Portfolio
from backtester.data.history import History

BOUGHT = "top score"


def choose(order: np.ndarray, held: np.ndarray, history: History, day: int, rule: Portfolio) -> np.ndarray:
    """The companies to hold, as portfolios x tickers like `held`.

    `order` is portfolios x scored companies: each row has their columns, best first.
    """
    # A gap in prices is no reason to sell a member.
    wanted = held & (history.members[day] & np.isnan(history.adj_close[day]))
    places = order + held.shape[1] * np.arange(len(held))[:, None]
    chosen = held.take(places)
    chosen[:, order.shape[1] - exit_count(order.shape[1], rule) :] = False
    new = ~chosen[:, : rule.top]
    if rule.max_positions is not None:
        vacant = rule.max_positions - chosen.sum(axis=1) - wanted.sum(axis=1)
        new &= new.cumsum(axis=1) <= vacant[:, None]
    chosen[:, : rule.top] |= new
    wanted.put(places[chosen], True)
    return wanted


def equal_weights(wanted: np.ndarray) -> np.ndarray:
    return wanted * (1 / np.maximum(wanted.sum(axis=1, keepdims=True), 1))


def exit_count(scored: int, rule: Portfolio) -> int:
    return math.floor(scored * rule.exit_fraction + 1e-9)  # 100 x 0.29 is a hair under 29


def reasons_to_keep(tickers: pd.Index, scores: pd.Series, rule: Portfolio) -> np.ndarray:
    """Why the rule keeps each of these holdings. `scores` are best first."""
    place = scores.index.get_indexer(tickers)
    return np.select([place < 0, place < rule.top], ["gap in prices", BOUGHT], "above the exit line")


def reasons_to_sell(columns: np.ndarray, scores: pd.Series, history: History, day: int) -> np.ndarray:
    """Why the rule drops each of these holdings."""
    scored = scores.index.get_indexer(history.tickers[columns]) >= 0
    return np.select([scored, history.members[day, columns]], ["low score", "no score"], "left the universe")
