"""The ledger's orders, replayed in vectorbt: an independent check, and an object to analyse."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Account
from backtester.data.spacing import year_length
from backtester.errors import InputError

CASH = "(cash at the risk-free rate)"


def why_no_replay() -> str:
    """Empty if vectorbt is there. It is left out on platforms for which numba has no wheel."""
    return "" if find_spec("vectorbt") else "vectorbt is not installed"


def replay(trades: pd.DataFrame, account: Account, first: pd.Timestamp) -> Any:
    """A `vectorbt.Portfolio` that makes `trades` at total-return closes.

    vectorbt pays no interest, so where there is a rate, spare cash is held as one more asset.
    """
    if cause := why_no_replay():
        raise InputError(f"{cause}. It needs numba, which conda-forge builds for Intel Macs.")
    valuation, history = account.valuation, account.valuation.history
    start = history.calendar.get_loc(first)
    column, tickers = pd.factorize(trades["ticker"], sort=True)
    day = history.calendar.get_indexer(trades["date"]) - start
    marks = valuation.marks[start:, history.tickers.get_indexer(tickers)]
    # A total loss is sold for next to nothing: vectorbt refuses a price of zero.
    close = pd.DataFrame(np.maximum(marks, 1e-12 * marks.max(axis=0, initial=0)), history.calendar[start:], tickers)

    bought = np.where(trades["side"] == "buy", 1, -1) * trades["value"].to_numpy()
    size, fees = np.full(close.shape, np.nan), np.zeros(close.shape)
    size[day, column] = bought / close.to_numpy()[day, column]
    # A sale that leaves only dust sells everything, so that vectorbt counts the position as closed.
    left = np.nancumsum(size, axis=0) * close.to_numpy()
    size[(size <= 0) & (np.abs(left) < 1e-9 * np.maximum(np.abs(size * close.to_numpy()), account.capital))] = -np.inf
    fees[day, column] = (trades["cost"] / trades["value"]).fillna(0)
    if valuation.daily_rate[start:].any() or tickers.empty:
        close[CASH] = valuation.cash_index[start:]
        spare = -np.bincount(day, bought + trades["cost"].to_numpy(), minlength=len(close)).astype(float)
        spare[0] += account.capital
        units = np.where(np.abs(spare) > 1e-11 * account.capital, spare / close[CASH], np.nan)
        size, fees = np.column_stack([size, units]), np.column_stack([fees, np.zeros(len(close))])

    return _trading_year_portfolio(year_length(history.calendar)).from_orders(
        close,
        size,
        fees=fees,
        direction="longonly",
        init_cash=account.capital,
        cash_sharing=True,
        group_by=True,
        call_seq=np.argsort(np.nan_to_num(size), axis=1),  # sales fund purchases
        freq="1D",
    )


@cache
def _trading_year_portfolio(days: int) -> Any:
    """vectorbt's 365-day year inflates a five-day market's Sharpe by 20%, and its setting for that is global."""
    import vectorbt

    year = f"{days} days"

    class TradingYearPortfolio(vectorbt.Portfolio):  # type: ignore[metaclass]
        def get_returns_acc(self, *args: Any, year_freq: Any = None, **options: Any) -> Any:
            return super().get_returns_acc(*args, year_freq=year_freq or year, **options)

        @property
        def stats_defaults(self) -> dict[str, Any]:
            defaults = super().stats_defaults
            return {**defaults, "settings": {**defaults["settings"], "year_freq": year}}

    return TradingYearPortfolio
