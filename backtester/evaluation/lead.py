"""A book against its baseline: how steady its lead is, and what would eat it."""

import math
from collections.abc import Callable

import numpy as np

from backtester.accounting.book import Book
from backtester.accounting.costs import BASIS_POINTS, MAX_RATE, Impact
from backtester.accounting.ledger import TradeKind
from backtester.data.cross_section import CrossSection
from backtester.data.spacing import year_length
from backtester.errors import InputError
from backtester.evaluation.performance import daily_returns, deviation, sharpe
from backtester.record import UNKNOWN, Figure, Record


class Lead(Record):
    """The last two are undefined where the book would trail even without that cost."""

    tracking_error: Figure = UNKNOWN  # the yearly deviation of daily returns less the baseline's
    information_ratio: Figure = UNKNOWN  # their yearly mean over that
    break_even_cost_bps: Figure  # the cost a side at which it would end level with the baseline, to first order
    capacity: Figure = UNKNOWN  # the starting capital at which impact would do that


def lead(own: Book, baseline: Book, section_on: Callable[[int], CrossSection]) -> Lead:
    year = year_length(own.equity.index)
    differences = daily_returns(own.equity) - daily_returns(baseline.equity)
    finals = own.equity.iloc[-1], baseline.equity.iloc[-1]
    log_lead = np.log(finals[0] / finals[1]) if min(finals) > 0 else np.nan
    return Lead(
        tracking_error=deviation(differences) * np.sqrt(year),
        information_ratio=sharpe(differences, year),
        break_even_cost_bps=_break_even_bps(own, baseline, log_lead),
        capacity=np.nan if own.history.volume is None else _capacity(own, baseline, log_lead, section_on),
    )


def _break_even_bps(own: Book, baseline: Book, log_lead: float) -> float:
    """cost_bps + 10,000 x the lead / (shares of the portfolio traded - the baseline's)."""
    extra_trading = own.ledger.turnover[0] - baseline.ledger.turnover[0]
    bps = own.account.costs.bps + BASIS_POINTS * log_lead / extra_trading if extra_trading > 1e-9 else np.nan
    return bps if bps >= 0 else np.nan


def _capacity(own: Book, baseline: Book, log_lead: float, section_on: Callable[[int], CrossSection]) -> float:
    """The same orders at other sizes: each fill's impact grows with the root of the account, and shrinks it in turn.

    Where the run has no impact, its strength is taken as 1.
    """
    from scipy.optimize import brentq

    charged = own.account.costs.impact
    if not (charged or log_lead > 0):
        return np.nan
    try:
        drags = [_drags(book, charged or Impact(1.0, section_on)) for book in (own, baseline)]
    except InputError:  # the volumes begin later than the run
        return np.nan

    def log_size_at_end(multiple: float, by_fill: list[float]) -> float:
        for drag in by_fill:
            multiple *= (1 - min(drag * math.sqrt(multiple), MAX_RATE)) / (1 - min(drag, MAX_RATE) if charged else 1)
        return math.log(max(multiple, 1e-300))

    def lead_at(power: float) -> float:
        return log_lead + log_size_at_end(10.0**power, drags[0]) - log_size_at_end(10.0**power, drags[1])

    for power in range(-15, 15):
        if lead_at(power) > 0 >= lead_at(power + 1):
            return own.account.capital * 10 ** brentq(lead_at, power, power + 1)
    return np.nan


def _drags(book: Book, impact: Impact) -> list[float]:
    """Impact's cost at each fill, as a share of the account."""
    trades, equity = book.ledger.trades, book.equity.to_numpy()
    trades = trades[(trades["kind"] <= TradeKind.CLOSE) & (equity[trades["day"] - book.periods[0].day] > 0)]
    days, starts = np.unique(trades["day"], return_index=True)
    return [
        impact.slopes(day, fill["column"]) @ np.abs(fill["amount"]) ** 1.5 / equity[day - book.periods[0].day]
        for day, fill in zip(days.tolist(), np.split(trades, starts[1:]), strict=False)
    ]
