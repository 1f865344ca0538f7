"""The scores of the calendar's last day, refused if too few to trade on."""

import numpy as np
import pandas as pd

from backtester.config import Config
from backtester.data.coverage import percent_down
from backtester.errors import InputError
from backtester.runtime.workers import Workers
from backtester.scoring.decision import Decision, Walk
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import score_dates

RECENT_DECISIONS = 4
FAR_FEWER = 0.5  # of the usual number
_REMEDY = "Update the data, or set end to an earlier day."


def score_today(strategy: LoadedStrategy, timeline: Timeline, config: Config, workers: Workers) -> Walk:
    """Raises where orders would sell most of a book only because the data have run out."""
    today = timeline.calendar[-1]
    if len(timeline.calendar) <= (needed := strategy.history_days()):
        raise InputError(f"Too little history: {strategy.name} needs {needed} trading days before {today:%Y-%m-%d}.")
    section = timeline.cross_section(today)
    if (priced := section.tradable.sum()) < FAR_FEWER * (members := section.member.sum()):
        raise InputError(f"No orders: only {priced} of {members} companies have a price on {today:%Y-%m-%d}. {_REMEDY}")
    if (covered := timeline.coverage["coverage"].iloc[-1]) < config.min_coverage:
        raise InputError(
            f"Only {percent_down(covered)} of members have a price on {today:%Y-%m-%d}, under min_coverage = "
            f"{config.min_coverage}. {_REMEDY}"
        )
    walk = score_dates(strategy, timeline, pd.DatetimeIndex([today]), workers)
    (decision,) = walk.decisions
    if decision.scores.empty:
        raise InputError(
            f"{strategy.name} scored no company on {today:%Y-%m-%d}. Are the dataset's reports up to date?"
        )
    _refuse_thin(decision, strategy, timeline, config, workers)
    return walk


def _refuse_thin(
    today: Decision, strategy: LoadedStrategy, timeline: Timeline, config: Config, workers: Workers
) -> None:
    def priced(date: pd.Timestamp) -> int:
        return int(timeline.cross_section(date).tradable.sum())

    def quoted(date: pd.Timestamp) -> int:
        return int(timeline.coverage["priced"][date])  # in the whole index

    def reporting(date: pd.Timestamp) -> int:
        reports = timeline.dataset.fundamentals
        is_current = (reports["filed"] < date) & ((date - reports["period_end"]).dt.days <= config.max_age_days)
        return reports["ticker"][is_current].nunique()

    # Quarters apart on any schedule: data that ran out a month ago leave the last weeks as thin as today.
    earlier, scored = timeline.schedule.quarter_days, len(today.scores)
    earlier = earlier[(earlier < today.date) & (timeline.calendar.get_indexer(earlier) >= strategy.history_days())]
    if scored >= FAR_FEWER * max(map(priced, earlier[-RECENT_DECISIONS:]), default=0):
        return  # no decision can have scored many more, so none is scored again
    # Data that ran out long ago make the last decisions thin too, so the fullest is looked at as well.
    counts = {"a price": quoted, f"a report within max_age_days = {config.max_age_days}": reporting}
    fullest = {what: max(earlier[::-1], key=count) for what, count in counts.items()}
    lost = {what: date for what, date in fullest.items() if counts[what](today.date) < FAR_FEWER * counts[what](date)}
    if timeline.history.screen and not lost and scored >= FAR_FEWER * priced(today.date):
        return  # the data are whole, and the filters pass fewer companies today
    dates = earlier[-RECENT_DECISIONS:].union(pd.DatetimeIndex([*lost.values()]).unique())
    walk = score_dates(strategy, timeline, dates.append(pd.DatetimeIndex([today.date])), workers, may_start_later=True)
    before = [len(decision.scores) for decision in walk.decisions[:-1]] or [0]
    if scored < FAR_FEWER * (usual := max(before) if lost else np.median(before)):
        causes = [f"Only {counts[what](today.date)} have {what}." for what in lost]
        raise InputError(
            f"No orders: {strategy.name} scored {scored} companies on {today.date:%Y-%m-%d}, against {usual:.0f} at "
            f"earlier decisions. {' '.join(causes) or 'What it reads may be missing for the rest.'} {_REMEDY}"
        )
