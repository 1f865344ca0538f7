"""What the report's picker shows of each period: what was bought, kept and sold, and any peer groups."""

import datetime
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.clustering.peers import PeerGroups
from backtester.portfolio.reasons import Reason, reasons_to_keep
from backtester.record import Record
from backtester.report.peers import PeerView, peer_view
from backtester.scoring.schedule import FILL_LAG

MOVES = 40_000  # over all periods, which keeps the report small whatever the size of the run


class Action(StrEnum):
    """In the order in which they are listed."""

    BOUGHT = "bought"
    SOLD = "sold"
    SHORTED = "shorted"
    COVERED = "covered"
    UNFILLED = "unfilled"
    KEPT = "kept"


_OPENING = {Reason.TOP_SCORE: Action.BOUGHT, Reason.BOTTOM_SCORE: Action.SHORTED}


class Move(NamedTuple):
    company: int  # a place among the history's tickers
    action: Action
    reason: Reason
    rank: int | None
    score: float | None
    amount: int  # money traded, negative for a sale
    later: datetime.date | None = None  # the day of a trade made after the decision's fill; see `with_later_days`


class PeriodView(Record):
    date: datetime.date
    moves: list[Move]
    move_count: int  # those left out too


class PeriodWithPeers(PeerView, PeriodView):
    pass


def period_views(backtest: Backtest) -> list[PeriodWithPeers | PeriodView]:
    decisions, history = backtest.walk.decisions, backtest.timeline.history
    trades = backtest.book.ledger.trades
    # A trade belongs to the last decision before it.
    numbers = np.searchsorted([period.day for period in backtest.book.periods], trades["day"]) - 1
    # Peer groups are large and change slowly, so only the first decision of each quarter shows its own.
    quarters = backtest.timeline.schedule.quarter_days.searchsorted(backtest.walk.dates, "right")
    mapped = set(np.unique(quarters, return_index=True)[1].tolist())
    views = []
    for number, decision in enumerate(decisions):
        own = numbers == number
        moves = _moves(backtest, number, trades[own], backtest.book.reasons[own])
        view = PeriodView(date=decision.date, moves=moves[: MOVES // len(decisions)], move_count=len(moves))
        if number in mapped and (peers := decision.diagnostics.exhibit(PeerGroups)) and len(peers.groups):
            sectors = history.until(decision.date).sectors.astype(object)
            view = PeriodWithPeers(**dict(view), **dict(peer_view(peers, sectors, len(mapped))))
        views.append(view)
    return views


def with_later_days(
    views: Sequence[PeriodView], tickers: list[str], trades: pd.DataFrame, calendar: pd.DatetimeIndex
) -> list[PeriodView]:
    """With the day of each trade that came after its decision's fill. Every result has these, in its trades."""
    decided, days = (
        calendar.get_indexer(pd.to_datetime([view.date for view in views])),
        calendar.get_indexer(trades["date"]),
    )
    numbers = decided.searchsorted(days) - 1
    late = trades.assign(number=numbers)[days > decided[numbers] + FILL_LAG]
    later = dict(
        zip(zip(late["number"], late["ticker"], late["reason"], strict=True), late["date"].dt.date, strict=True)
    )

    def dated(number: int, move: Move) -> Move:
        return move._replace(later=later.get((number, tickers[move.company], move.reason)))

    return [view.model_copy(update={"moves": [dated(n, move) for move in view.moves]}) for n, view in enumerate(views)]


def _moves(backtest: Backtest, number: int, trades: np.ndarray, reasons: np.ndarray) -> list[Move]:
    book, scores = backtest.book, backtest.walk.decisions[number].scores.tolist()
    ranking = book.rankings[number]
    places = ranking.places(np.arange(book.weights.shape[1])).tolist()

    def move(company: int, action: Action, reason: Reason, amount: float) -> Move:
        place = places[company]
        rank, score = (None, None) if place < 0 else (place + 1, float(f"{scores[place]:.4g}"))
        return Move(company, action, reason, rank, score, round(amount))

    moves, rebalanced = [], {}
    for (company, amount), reason in zip(trades[["column", "amount"]].tolist(), reasons, strict=True):
        if reason is Reason.REBALANCE:
            rebalanced[company] = amount
        else:
            closing = Action.COVERED if amount > 0 else Action.SOLD
            moves.append(move(company, _OPENING.get(reason, closing), reason, amount))
    opened = [each.company for each in moves if each.reason in _OPENING]
    others = np.setdiff1d(np.flatnonzero(book.weights[number]), opened)
    kept_for = reasons_to_keep(others, book.weights[number, others], ranking, book.policy)
    for company, reason in zip(others.tolist(), kept_for, strict=True):
        if company in rebalanced or (number and book.weights[number - 1, company]):
            moves.append(move(company, Action.KEPT, reason, rebalanced.get(company, 0)))
        else:
            moves.append(move(company, Action.UNFILLED, Reason.UNFILLED, 0))
    actions = list(Action)
    return sorted(moves, key=lambda each: (actions.index(each.action), each.rank or np.inf, each.company))
