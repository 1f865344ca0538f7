"""The walk forward: a score for each company at each decision, from that day's past alone.

A plain strategy is asked for its scores, one snapshot at a time. For a learning strategy:

1. each decision's snapshot gives features, and the returns to the next decision give their labels;
2. a decision trains on the `train_quarters` decisions before it, whose labels have all ended by its close;
3. the fitted estimator scores that decision's features.

Within a step the dates are independent, so they run in parallel.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from backtester.clustering.peers import PeerGroups
from backtester.config import Config
from backtester.data.history import History
from backtester.errors import InputError
from backtester.runtime.workers import Workers
from backtester.scoring.fitting import (
    Examples,
    Lesson,
    Prediction,
    estimator_key,
    fit_and_predict,
    lesson_key,
)
from backtester.scoring.loading import LoadedStrategy
from backtester.scoring.schedule import snapshot_on
from backtester.scoring.strategy import GROUP, LearningStrategy
from backtester.scoring.timeline import Timeline
from backtester.scoring.validation import best_first, clean_features, clean_labels, clean_scores

MIN_TRAINING_QUARTERS = 4


@dataclass(frozen=True)
class Decision:
    date: pd.Timestamp
    scores: pd.Series = field(default_factory=lambda: pd.Series(index=pd.Index([], dtype=object), dtype=float))
    peers: PeerGroups | None = None
    features: pd.DataFrame | None = None
    importance: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Walk:
    decisions: list[Decision]  # their scores are sorted, best first
    training_only: list[Decision] = field(default_factory=list)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex([decision.date for decision in self.decisions])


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
    dates = timeline.candidates(config, history_days(strategy))
    if since is not None:
        dates = dates[max(dates.searchsorted(since, "right") - 1, 0) :]
    walk = score_dates(strategy, timeline, dates, workers, may_start_later=config.start is None)
    if walk.decisions[0].date == timeline.calendar[-1]:
        raise InputError("Too little history: the only decision falls on the last day, so no order can fill.")
    if all(decision.scores.empty for decision in walk.decisions):
        raise InputError(
            f"{strategy.name} scored no company at any decision. Does the dataset have what it reads? "
            "Valuation ratios need fundamentals with shares, and raw_close in prices."
        )
    return walk


def history_days(strategy: LoadedStrategy) -> int:
    with strategy.fresh() as user:
        return int(user.history_days)


def score_dates(
    strategy: LoadedStrategy,
    timeline: Timeline,
    dates: pd.DatetimeIndex,
    workers: Workers,
    may_start_later: bool = False,
) -> Walk:
    """Score `dates` in the order given. They need not be scheduled decisions."""
    if strategy.learns:
        return _learn(strategy, timeline, dates, workers, may_start_later)
    task = partial(_score, strategy, timeline.decisions)
    return Walk(list(workers.map(task, timeline.history, dates, "Scoring")))


def _score(strategy: LoadedStrategy, schedule: pd.DatetimeIndex, history: History, date: pd.Timestamp) -> Decision:
    past = snapshot_on(history, schedule, date)
    universe = past.universe.copy(deep=True)
    if universe.empty:
        return Decision(date)
    with strategy.fresh(date) as user:
        scores = clean_scores(user.score(past), universe, history.tickers)
        return Decision(date, best_first(scores, date, strategy.context.seed), user._peers)


def _learn(
    strategy: LoadedStrategy,
    timeline: Timeline,
    dates: pd.DatetimeIndex,
    workers: Workers,
    may_start_later: bool,
) -> Walk:
    quarters = strategy.settings["train_quarters"]
    quarters = len(timeline.decisions) + MIN_TRAINING_QUARTERS if quarters == "all" else quarters
    with strategy.fresh() as user:  # first, so that a bad model is refused before the work
        estimator = estimator_key(user.estimator(), strategy.context)
    usable = timeline.with_history(history_days(strategy))
    # The label clock: a decision's label ends at the next decision, so the latest one to date has none yet.
    windows = {date: usable[usable <= date][:-1][-quarters:] for date in dates}
    taught = {earlier for window in windows.values() for earlier in window}
    needed = sorted(taught.union(dates), reverse=not dates.is_monotonic_increasing)

    items = [(date, timeline.next_returns[date] if date in taught else None) for date in needed]
    task = partial(_describe, strategy, timeline.decisions)
    described = dict(zip(needed, workers.map(task, timeline.history, items, "Features"), strict=True))

    least, lessons = min(MIN_TRAINING_QUARTERS, quarters), {}
    for date, window in windows.items():
        training = [examples for earlier in window if len((examples := described[earlier][1]).labels)]
        today = described[date][1]
        if len(training) >= least and today.values.size:
            lessons[date] = Lesson(training, replace(today, labelled=np.empty(0, int), labels=np.empty(0)))
    dates = _from_first_lesson(strategy, dates, list(lessons), least, may_start_later)

    decisions = {date: described[date][0] for date in dates}
    for date, prediction in _predictions(strategy, estimator, lessons, workers):
        decisions[date] = _scored(strategy, decisions[date], prediction)
    earlier = [described[date][0] for date in windows[dates[0]] if date not in decisions]
    return Walk(list(decisions.values()), earlier)


def _describe(
    strategy: LoadedStrategy,
    schedule: pd.DatetimeIndex,
    history: History,
    item: tuple[pd.Timestamp, pd.Series | None],
) -> tuple[Decision, Examples]:
    date, returns = item
    past = snapshot_on(history, schedule, date)
    universe = past.universe.copy(deep=True)
    features, labels, peers = pd.DataFrame(index=universe), pd.Series(index=universe[:0], dtype=float), None
    if len(universe):
        with strategy.fresh(date) as user:
            features, peers = clean_features(user.features(past), universe, history.tickers), user._peers
    if returns is not None and features.size:
        with strategy.fresh(date) as user:  # another copy: the one that makes features never sees a return
            answer = user.labels(features.copy(), returns.reindex(features.index))
            scores_last_class = type(user).score_predictions is LearningStrategy.score_predictions
            labels = clean_labels(answer, features.index, must_rise=scores_last_class)
    inputs = features.drop(columns=GROUP, errors="ignore")
    values = np.ascontiguousarray(inputs.to_numpy(dtype=float, na_value=np.nan))
    values = np.where(np.isinf(values), np.nan, values)
    examples = Examples(date, list(inputs.columns), values, features.index.get_indexer(labels.index), labels.to_numpy())
    return Decision(date, peers=peers, features=inputs), examples


def _from_first_lesson(
    strategy: LoadedStrategy,
    dates: pd.DatetimeIndex,
    ready: list[pd.Timestamp],
    least: int,
    may_start_later: bool,
) -> pd.DatetimeIndex:
    needs = f"{strategy.name} needs features on a decision and labelled rows from {least} earlier ones"
    if not ready:
        raise InputError(
            f"Too little history: {needs}, which is never so up to {dates.max():%Y-%m-%d}. "
            "Does the dataset have the fundamentals that it reads, and for enough quarters?"
        )
    if min(ready) > dates.min() and not may_start_later:
        raise InputError(
            f"Too little history on {dates.min():%Y-%m-%d}: {needs}. Set start = {min(ready):%Y-%m-%d} or later."
        )
    return dates[dates >= min(ready)]


def _predictions(
    strategy: LoadedStrategy, estimator: str | None, lessons: dict[pd.Timestamp, Lesson], workers: Workers
) -> Iterator[tuple[pd.Timestamp, Prediction]]:
    """The cache is read and written here, not on the workers, which may be on other machines."""
    cache = strategy.context.cache
    keys = {date: lesson_key(estimator, lesson) for date, lesson in lessons.items()} if estimator else {}
    missing = []
    for date, lesson in lessons.items():
        if keys and (stored := cache.get(keys[date])):
            yield date, stored
        else:
            missing.append(lesson)
    fitted = workers.map(partial(fit_and_predict, strategy), None, missing, "Fitting")
    for lesson, prediction in zip(missing, fitted, strict=True):
        if keys:
            cache.put(keys[lesson.today.date], prediction)
        yield lesson.today.date, prediction


def _scored(strategy: LoadedStrategy, decision: Decision, prediction: Prediction) -> Decision:
    assert decision.features is not None
    tickers = decision.features.index
    with strategy.fresh(decision.date) as user:
        answer = user.score_predictions(pd.DataFrame(prediction.values, tickers, prediction.columns))
        scores = clean_scores(answer, tickers, tickers)
    return replace(
        decision,
        scores=best_first(scores, decision.date, strategy.context.seed),
        importance=prediction.importance,
    )
