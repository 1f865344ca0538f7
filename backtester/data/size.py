"""Companies' prices as traded and market values on a day, without building a snapshot."""

import numpy as np

from backtester.data.filings import day_number
from backtester.data.history import MAX_GAP_DAYS, History


def traded_prices(history: History, day: int, columns: np.ndarray) -> np.ndarray:
    """The close as traded. In a gap of under 30 trading days, the last one, divided by the splits since."""
    if history.raw_close is None:
        return np.full(len(columns), np.nan)
    prices = history.raw_close[day, columns]
    if len(gaps := np.flatnonzero(np.isnan(prices))):
        recent = history.raw_close[max(day + 1 - MAX_GAP_DAYS, 0) : day + 1, columns[gaps]][::-1]
        age = np.isnan(recent).argmin(axis=0)
        quoted = day_number(history.calendar[day - age])
        prices[gaps] = recent[age, np.arange(len(gaps))] / _splits_since(history, day, columns[gaps], quoted)
    return prices


def market_caps(history: History, day: int, columns: np.ndarray) -> np.ndarray:
    """`traded_prices` x the shares last filed x the splits since, unless the dataset has a `market_cap` measure."""
    date = history.calendar[day]
    filings = history.filings.until(date)
    if "market_cap" in filings.names:
        return filings.latest("market_cap", date, columns)[0]
    shares, counted = filings.latest("shares", date, columns)
    shares = np.where(shares > 0, shares, np.nan) * _splits_since(history, day, columns, counted)
    return traded_prices(history, day, columns) * shares


def _splits_since(history: History, day: int, columns: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The shares on `day` for each one on the day numbers in `counted`."""
    since = np.full(len(history.tickers), np.nan)
    since[columns] = counted
    column, dates = history.splits["column"].to_numpy(), day_number(history.splits["date"])
    between = (since[column] < dates) & (dates <= day_number(history.calendar[day]))
    factors = np.ones(len(since))
    np.multiply.at(factors, column[between], history.splits["ratio"].to_numpy()[between])
    return factors[columns]
