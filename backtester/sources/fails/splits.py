"""Telling a split from a crash, in prices that record neither."""

from collections.abc import Callable
from math import log

import numpy as np
import pandas as pd

from backtester.sources.prices.shares import COUNT_WINDOW, COVER_LAG

FORWARD = (1.25, 4 / 3, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50)
RATIOS = (*FORWARD, *(1 / ratio for ratio in (*FORWARD[3:], 12, 100, 200)))
JUMP = log(1.18)
COUNT_DRIFT = 0.04  # by which buybacks and grants move a count between two filings
REVERSE_JUMP = log(1.7)
LOWEST_AFTER_A_SPLIT = 10.0  # dollars; boards split a dear stock, and leave it respectable
BEYOND_A_CRASH = 4  # a fall to a quarter at once, and still above that price
DAILY_MOVE = 0.02
CALM = 0.03  # the mean move in a day, among the prices around a jump
PRICES_WATCHED = 5  # on each side
LONGEST_GAP = 20  # weekdays; in more, an ordinary decline can match any small ratio


def splits_in(rows: pd.DataFrame, share_counts: Callable[[], pd.Series]) -> pd.Series:
    """New shares per old, on the first day priced on the new basis, and 1 on the others.

    `rows` has `price` and `cusip` by date. `share_counts` gives the filed counts by filing date, and is
    called only if the price jumps. Where the counts span the jump they decide; elsewhere the prices do.
    """
    days, prices, cusips = pd.DatetimeIndex(rows.index), rows["price"].to_numpy(), rows["cusip"].to_numpy()
    dates = days.to_numpy().astype("datetime64[D]")
    falls, gaps = -np.diff(np.log(prices)), np.busday_count(dates[:-1], dates[1:]).clip(1)
    reverse = (falls < -REVERSE_JUMP) & (cusips[:-1] != cusips[1:])  # those always bring a new CUSIP
    forward = (falls > JUMP) & (prices[1:] >= LOWEST_AFTER_A_SPLIT)
    ratios = np.ones(len(rows))
    for step in np.flatnonzero(reverse | forward):
        fall, change = falls[step], _count_change(share_counts(), days[step], days[step + 1])
        if reverse[step]:
            counted = change is not None and change < -JUMP and abs(change - fall) < log(2)
            ratios[step + 1] = _nearest(change if change and counted else fall)
        elif change is not None:
            ratio = _nearest(change)
            # A company that crashes often sells new shares next, but seldom a round multiple of the old.
            is_round = ratio > 1 and abs(log(ratio) - change) < COUNT_DRIFT
            if is_round and abs(log(ratio) - fall) < _leeway(gaps[step]) * min(2 * (ratio - 1), 2):
                ratios[step + 1] = ratio
        elif not _after_last_filing(share_counts(), days[step + 1], days[-1]):
            ratios[step + 1] = _by_prices(falls, gaps, int(step))
    return pd.Series(ratios, days)


def _after_last_filing(counts: pd.Series, day: pd.Timestamp, last_priced: pd.Timestamp) -> bool:
    """Whether the company never filed a count again, and its prices soon ended. Then it was failing, not splitting."""
    return not counts.empty and counts.index[-1] < day and last_priced - day < COUNT_WINDOW


def _by_prices(falls: np.ndarray, gaps: np.ndarray, step: int) -> float:
    """A split is a fall by a round ratio in calm trading. A crash has wild days around it, or none after."""
    ratio = _nearest(falls[step])
    miss, leeway = abs(log(ratio) - falls[step]), _leeway(gaps[step])
    if ratio < 2:  # a fall of a third is more often bad news than a split: only the share counts can say otherwise
        return 1
    if ratio >= BEYOND_A_CRASH:
        return ratio if miss < 2 * leeway else 1
    moves = abs(falls) / np.sqrt(gaps)
    before, after = moves[:step][-PRICES_WATCHED:], moves[step + 1 :][:PRICES_WATCHED]
    calm = len(after) > 0 and np.concatenate([before, after]).mean() < CALM
    fits = miss < leeway * min(ratio - 1, 1.5)  # the smaller the ratio, the more crashes resemble it
    return ratio if calm and fits and gaps[step] <= LONGEST_GAP else 1


def _leeway(gap: int) -> float:
    """How far, in logs, an ordinary price moves in `gap` weekdays."""
    return DAILY_MOVE * (2 + gap**0.5)


def _nearest(log_ratio: float) -> float:
    return min(RATIOS, key=lambda ratio: abs(log(ratio) - log_ratio))


def _count_change(counts: pd.Series, last_old: pd.Timestamp, first_new: pd.Timestamp) -> float | None:
    """The log of the change in the filed count, if one was filed on each side."""
    if counts.empty:
        return None
    before = counts.loc[last_old - COUNT_WINDOW : last_old - COVER_LAG]
    after = counts.loc[first_new + COVER_LAG : first_new + COUNT_WINDOW]
    return log(after.iloc[0] / before.iloc[-1]) if len(before) and len(after) else None
