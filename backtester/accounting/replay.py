"""The ledger's orders, replayed in vectorbt: an independent check, and an object to analyse."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.costs import BASIS_POINTS
from backtester.accounting.ledger import Account
from backtester.errors import InputError

CASH = "(cash at the risk-free rate)"
BORROW_FEES = "(borrow fees owed)"
_AMOUNT, _TARGET_AMOUNT = 0, 3  # of vectorbt's SizeType


def why_no_replay() -> str:
    """Empty if vectorbt is there. It is left out on platforms for which numba has no wheel."""
    return "" if find_spec("vectorbt") else "vectorbt is not installed"


def replay(trades: pd.DataFrame, account: Account, first: pd.Timestamp) -> Any:
    """A `vectorbt.Portfolio` that makes `trades` at total-return closes.

    vectorbt pays no interest, so where there is a rate, spare cash is held as one more asset. Borrow fees are
    another, sold short at the start, whose price is what is owed.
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
    fees[day, column] = (trades["cost"] / trades["value"]).fillna(0)
    # A trade that leaves only dust leaves nothing, so that vectorbt counts the position as closed.
    held = np.nancumsum(size, axis=0) * close.to_numpy()
    closes = np.abs(held) < 1e-9 * np.maximum(np.abs(size * close.to_numpy()), account.capital)
    assets = {name: (close[name], size[:, n], closes[:, n]) for n, name in enumerate(tickers)}

    cash_index, never = valuation.cash_index[start:], np.zeros(len(close), dtype=bool)
    if valuation.daily_rate[start:].any() or tickers.empty:
        spare = -np.bincount(day, bought + trades["cost"].to_numpy(), minlength=len(close)).astype(float)
        spare[0] += account.capital
        assets[CASH] = cash_index, np.where(np.abs(spare) > 1e-11 * account.capital, spare / cash_index, np.nan), never
    nightly = account.costs.borrow_bps / BASIS_POINTS / valuation.year
    if (short := np.where(held < -1e-9 * account.capital, -held, 0).sum(axis=1)).any() and nightly:
        owed = cash_index * np.cumsum(np.append(0, nightly * short[:-1]) / cash_index)
        assets[BORROW_FEES] = owed + 1e-12 * account.capital, np.append(-1, np.full(len(close) - 1, np.nan)), never
    prices, size, closes = (np.column_stack(each) for each in zip(*assets.values(), strict=True))

    return _trading_year_portfolio(valuation.year).from_orders(
        pd.DataFrame(prices, close.index, list(assets)),
        np.where(closes, 0, size),
        size_type=np.where(closes, _TARGET_AMOUNT, _AMOUNT),
        fees=np.pad(fees, [(0, 0), (0, len(assets) - len(tickers))]),
        direction="both",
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
