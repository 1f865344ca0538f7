"""The walk forward: a score for each company at each decision, from that day's past alone.

The dates are independent, so they run in parallel.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from backtester.config import Config
from backtester.data.history import History
from backtester.data.snapshot import Snapshot
from backtester.errors import InputError
from backtester.runtime.workers import Workers
from backtester.scoring.decision import Decision, Walk
from backtester.scoring.given import score_from_table
from backtester.scoring.learning import learn_and_score
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.schedule import Schedule
from backtester.scoring.timeline import Timeline
from backtester.scoring.validation import clean_scores
from backtester.scoring.walk_key import walk_key


def walk_forward(
    strategy: LoadedStrategy,
    timeline: Timeline,
    config: Config,
    workers: Workers,
    since: pd.Timestamp | None = None,
) -> Walk:
    """Score every decision from `start`, or from the first at which the data and the strategy allow.

    `since` leaves out the decisions before the one in force on that day.
    """
    history_days = max(strategy.history_days(), config.portfolio.history_days)
    dates = timeline.candidates(config, history_days)
    if since is not None:
        dates = dates[max(dates.searchsorted(since, "right") - 1, 0) :]
    walk = score_dates(strategy, timeline, dates, workers, may_start_later=config.start is None)
    if not timeline.schedule.can_fill(walk.decisions[0].date):
        raise InputError("Too little history: the only decision falls on the last day, so no order can fill.")
    if all(decision.scores.empty for decision in walk.decisions):
        raise _scored_nobody(strategy)
    late_start = timeline.late_start(config, history_days, walk.dates[0])
    return replace(walk, notes=[late_start, *walk.notes]) if late_start else walk


def score_dates(
    strategy: LoadedStrategy,
    timeline: Timeline,
    dates: pd.DatetimeIndex,
    workers: Workers,
    may_start_later: bool = False,
) -> Walk:
    """Score `dates` in the order given. They need not be scheduled decisions."""
    if strategy.table:
        return score_from_table(
            strategy.table, strategy.settings["max_age_days"], strategy.context.seed, timeline, dates
        )
    cache, key = strategy.context.cache, walk_key(strategy, timeline, dates, may_start_later)
    if key and (stored := cache.get(key)):
        return stored
    if strategy.learns:
        walk = learn_and_score(strategy, timeline, dates, workers, may_start_later)
    else:
        walk = Walk(list(workers.map(partial(_score, strategy, timeline.schedule), timeline.history, dates, "Scoring")))
    if key:
        cache.put(key, walk)
    return walk


def score_together(
    rules: Sequence[tuple[LoadedStrategy, pd.DatetimeIndex]], timeline: Timeline, workers: Workers
) -> list[Walk | InputError]:
    """Each rule's walk over its own dates, or why it has none.

    A date has one snapshot, whose tables are built once for all the rules. So none of them may change those.
    """
    dates = sorted({date for _, own in rules for date in own})
    task = partial(_score_each, rules, timeline.schedule)
    by_date = list(workers.map(task, timeline.history, dates, "Scoring")) if dates else []
    walks: list[Walk | InputError] = []
    for number, (strategy, _) in enumerate(rules):
        outcomes = [each[number] for each in by_date if number in each]
        decisions = [each for each in outcomes if isinstance(each, Decision)]
        if failures := [each for each in outcomes if isinstance(each, InputError)]:
            walks.append(failures[0])
        else:
            walks.append(Walk(decisions) if any(len(each.scores) for each in decisions) else _scored_nobody(strategy))
    return walks


def _scored_nobody(strategy: LoadedStrategy) -> InputError:
    return InputError(
        f"{strategy.name} scored no company at any decision. Does the dataset have what it reads? "
        "Valuation ratios need fundamentals with shares, and raw_close in prices."
    )


def _score_each(
    rules: Sequence[tuple[LoadedStrategy, pd.DatetimeIndex]], schedule: Schedule, history: History, date: pd.Timestamp
) -> dict[int, Decision | InputError]:
    past = schedule.snapshot(history, date)
    outcomes: dict[int, Decision | InputError] = {}
    for number, (strategy, dates) in enumerate(rules):
        if date in dates:
            try:
                outcomes[number] = _decide(strategy, past, history)
            except InputError as error:
                outcomes[number] = type(error)(*error.args)  # without the traceback, which would keep the snapshot
    return outcomes


def _score(strategy: LoadedStrategy, schedule: Schedule, history: History, date: pd.Timestamp) -> Decision:
    return _decide(strategy, schedule.snapshot(history, date), history)


def _decide(strategy: LoadedStrategy, past: Snapshot, history: History) -> Decision:
    date, universe = past.date, past.universe.copy(deep=True)
    if universe.empty:
        return Decision(date)
    with strategy.fresh(date) as user:
        scores = clean_scores(user.score(past), universe, history.tickers)
        return Decision(date, diagnostics=user._diagnostics).scored(scores, strategy.context.seed)
