"""Telling a split from a crash, in prices that record neither."""

from collections.abc import Callable
from math import log, sqrt

import numpy as np
import pandas as pd

from backtester.sources.shares import COUNT_WINDOW, COVER_LAG

FORWARD = (1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50)
RATIOS = (*FORWARD, *(1 / ratio for ratio in (*FORWARD[1:], 12, 100, 200)))
JUMP = log(1.3)
LOWEST_AFTER_A_SPLIT = 10.0  # dollars; boards split a dear stock, and leave it respectable
BEYOND_A_CRASH = 4  # a fall to a quarter at once
DAILY_MOVE = 0.02
CALM = 0.03  # the median move, per day, of the next few prices
PRICES_WATCHED = 6


def splits_in(rows: pd.DataFrame, share_counts: Callable[[], pd.Series]) -> pd.Series:
    """New shares per old, on the first day priced on the new basis, and 1 on the others.

    `rows` has `price` and `cusip` by date. `share_counts` gives the filed counts by filing date, and is
    called only if the price jumps. Where the counts span the jump they decide; elsewhere the prices do.
    """
    days, prices, cusips = pd.DatetimeIndex(rows.index), rows["price"].to_numpy(), rows["cusip"].to_numpy()
    falls = -np.diff(np.log(prices))
    spans = np.sqrt(np.busday_count(*(part.to_numpy().astype("datetime64[D]") for part in (days[:-1], days[1:]))))
    spans = spans.clip(1)
    ratios = np.ones(len(rows))
    for step in np.flatnonzero(abs(falls) > JUMP):
        fall, reissued = falls[step], cusips[step] != cusips[step + 1]
        if fall < 0 and not reissued:  # a reverse split always brings a new CUSIP
            continue
        nearest, leeway = _nearest(fall), DAILY_MOVE * (2 + spans[step])
        change = _count_change(share_counts(), days[step], days[step + 1])
        if fall < 0:
            counted = change is not None and abs(change - fall) < log(2) and change < -JUMP
            ratios[step + 1] = _nearest(change) if change and counted else nearest if fall < -log(1.7) else 1
        elif change is not None:
            counted = change > JUMP and abs(log(_nearest(change)) - fall) < 2 * leeway
            ratios[step + 1] = _nearest(change) if counted and prices[step + 1] >= LOWEST_AFTER_A_SPLIT else 1
        elif prices[step + 1] >= LOWEST_AFTER_A_SPLIT:
            after = (abs(falls) / spans)[step + 1 : step + 1 + PRICES_WATCHED]
            settled = nearest >= BEYOND_A_CRASH or (len(after) > 0 and np.median(after) < CALM)
            fits = abs(log(nearest) - fall) < leeway * sqrt(min(nearest - 1, 2) / 2)
            ratios[step + 1] = nearest if fits and settled else 1
    return pd.Series(ratios, days)


def _nearest(log_ratio: float) -> float:
    return min(RATIOS, key=lambda ratio: abs(log(ratio) - log_ratio))


def _count_change(counts: pd.Series, last_old: pd.Timestamp, first_new: pd.Timestamp) -> float | None:
    """The log of the change in the filed count, if one was filed on either side."""
    if counts.empty:
        return None
    before = counts.loc[last_old - COUNT_WINDOW : last_old - COVER_LAG]
    after = counts.loc[first_new + COVER_LAG : first_new + COUNT_WINDOW]
    return log(after.iloc[0] / before.iloc[-1]) if len(before) and len(after) else None
