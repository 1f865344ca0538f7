"""What one share costs on the calendar's last day."""

import numpy as np

from backtester.data.history import History


def share_prices(history: History) -> np.ndarray:
    """By ticker; NaN without an adjusted close that day, or without any traded close.

    Where the day's traded close is missing: the last one x the total return since / the splits since.
    """
    if history.raw_close is None:
        return history.adj_close[-1]
    prices = np.where(np.isnan(history.adj_close[-1]), np.nan, history.raw_close[-1])
    for column in np.flatnonzero(lacks_traded_close(history)):
        factors = history.raw_close[:, column] / history.adj_close[:, column]
        for day in np.flatnonzero(~np.isnan(factors))[-1:]:
            splits = history.splits
            since = splits["ratio"][(splits["column"] == column) & (splits["date"] > history.calendar[day])]
            prices[column] = history.adj_close[-1, column] * factors[day] / np.prod(since.to_numpy(float))
    return prices


def lacks_traded_close(history: History) -> np.ndarray:
    """Whether each ticker has an adjusted close on the last day, but a gap in `raw_close`."""
    traded = history.adj_close if history.raw_close is None else history.raw_close
    return ~np.isnan(history.adj_close[-1]) & np.isnan(traded[-1])
