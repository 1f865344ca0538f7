"""Decisions from a table of scores, in place of a strategy's."""

import numpy as np
import pandas as pd

from backtester.data.scores import ScoreTable
from backtester.data.symbols import known_as
from backtester.errors import InputError
from backtester.scoring.decision import Decision, Walk
from backtester.scoring.timeline import Timeline


def score_from_table(
    table: ScoreTable, max_age_days: int, seed: int, timeline: Timeline, dates: pd.DatetimeIndex
) -> Walk:
    """Each decision takes each member's latest score dated on or before it, up to `max_age_days` old.

    The dates before the scores begin are left out.
    """
    tickers = timeline.history.tickers
    columns = tickers.get_indexer(known_as(table.tickers.to_series(), tickers))
    _refuse_mismatch(table, columns, tickers)

    def decide(date: pd.Timestamp) -> Decision:
        values = np.full(len(tickers), np.nan)
        values[columns[columns >= 0]] = table.latest(date, max_age_days)[columns >= 0]
        scored = timeline.cross_section(date).tradable & ~np.isnan(values)
        scores = pd.Series(values[scored], tickers[scored], bool if table.is_screen else float, "score")
        return Decision(date).scored(scores, seed)

    decisions = [decide(date) for date in dates]
    with_scores = [decision.date for decision in decisions if len(decision.scores)]
    span = f"The scores of {table.label} run from {table.first:%Y-%m-%d} to {table.last:%Y-%m-%d}"
    if not with_scores:
        raise InputError(
            f"{span}, and no member has one of at most {max_age_days} days at a decision from {dates.min():%Y-%m-%d} "
            f"to {dates.max():%Y-%m-%d}. Check the dates, or raise strategy.max_age_days."
        )
    decisions = [decision for decision in decisions if decision.date >= min(with_scores)]
    notes = []
    if len(strangers := table.tickers[columns < 0]):
        notes.append(
            f"{len(strangers):,} of the {len(columns):,} tickers in {table.label} match nothing in the dataset: "
            f"{', '.join(sorted(strangers)[:20])}{' ...' * (len(strangers) > 20)}."
        )
    if (idle := len(decisions) - len(with_scores)) > 0:
        notes.append(
            f"{span}. At {idle:,} of {len(decisions):,} decisions none is of at most {max_age_days} days, so the book "
            "is cash. Set start, end or strategy.max_age_days to leave those out."
        )
    return Walk(decisions, notes=notes)


def _refuse_mismatch(table: ScoreTable, columns: np.ndarray, tickers: pd.Index) -> None:
    if (columns < 0).all():
        raise InputError(
            f"None of the tickers in {table.label} ({', '.join(table.tickers[:3])} ...) is in the dataset "
            f"({', '.join(tickers[:3])} ...). Name your own with --data, and use the same tickers."
        )
    if len(twice := table.tickers[(columns >= 0) & pd.Index(columns).duplicated(keep=False)]):
        raise InputError(f"{table.label} spells one company in several ways ({', '.join(twice[:4])}). Keep one.")
