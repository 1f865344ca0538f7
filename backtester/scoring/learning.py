"""The walk forward of a learning strategy.

1. Each decision's snapshot gives features, and the returns to the next decision give their labels.
2. A decision trains on the `train_quarters` decisions before it, whose labels have all ended by its close.
3. The fitted estimator scores that decision's features.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from backtester.data.history import History
from backtester.diagnostics import GROUP, Diagnostics
from backtester.errors import InputError
from backtester.runtime.workers import Workers
from backtester.scoring.decision import Decision, Walk
from backtester.scoring.fitting import Examples, FitInputs, Prediction, estimator_key, fit_and_predict, fit_key
from backtester.scoring.loading import LoadedStrategy
from backtester.scoring.schedule import Schedule
from backtester.scoring.strategy import LearningStrategy
from backtester.scoring.timeline import Timeline
from backtester.scoring.validation import clean_features, clean_labels, clean_scores

MIN_TRAINING_QUARTERS = 4


def learn_and_score(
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
    usable = timeline.schedule.quarter_days
    usable = usable[timeline.calendar.get_indexer(usable) >= strategy.history_days()]
    # The label clock: a decision's label ends at the next decision, so the latest one to date has none yet.
    windows = {date: usable[usable <= date][:-1][-quarters:] for date in dates}
    labelled = {earlier for window in windows.values() for earlier in window}
    needed = sorted(labelled.union(dates), reverse=not dates.is_monotonic_increasing)

    items = [(date, timeline.label_returns("quarterly")[date] if date in labelled else None) for date in needed]
    task = partial(_describe, strategy, timeline.schedule)
    described = dict(zip(needed, workers.map(task, timeline.history, items, "Features"), strict=True))

    least, fits = min(MIN_TRAINING_QUARTERS, quarters), {}
    for date, window in windows.items():
        training = [examples for earlier in window if len((examples := described[earlier][1]).labels)]
        today = described[date][1]
        if len(training) >= least and today.values.size:
            fits[date] = FitInputs(training, replace(today, labelled=np.empty(0, int), labels=np.empty(0)))
    dates = _from_first_fit(strategy, dates, list(fits), least, may_start_later)

    decisions = {date: described[date][0] for date in dates}
    for date, prediction in _predictions(strategy, estimator, fits, workers):
        decisions[date] = _scored(strategy, decisions[date], prediction)
    earlier = [described[date][0] for date in windows[dates[0]] if date not in decisions]
    return Walk(list(decisions.values()), earlier)


def _describe(
    strategy: LoadedStrategy,
    schedule: Schedule,
    history: History,
    item: tuple[pd.Timestamp, pd.Series | None],
) -> tuple[Decision, Examples]:
    date, returns = item
    past = schedule.snapshot(history, date)
    universe = past.universe.copy(deep=True)
    features, labels = pd.DataFrame(index=universe), pd.Series(index=universe[:0], dtype=float)
    diagnostics = Diagnostics()
    if len(universe):
        with strategy.fresh(date) as user:
            features, diagnostics = clean_features(user.features(past), universe, history.tickers), user._diagnostics
    if returns is not None and features.size:
        with strategy.fresh(date) as user:  # another copy: the one that makes features never sees a return
            returned = user.labels(features.copy(), returns.reindex(features.index))
            scores_last_class = type(user).score_predictions is LearningStrategy.score_predictions
            labels = clean_labels(returned, features.index, must_rise=scores_last_class)
    inputs = features.drop(columns=GROUP, errors="ignore")
    values = np.ascontiguousarray(inputs.to_numpy(dtype=float, na_value=np.nan))
    values = np.where(np.isinf(values), np.nan, values)
    examples = Examples(date, list(inputs.columns), values, features.index.get_indexer(labels.index), labels.to_numpy())
    return Decision(date, diagnostics=diagnostics, features=inputs), examples


def _from_first_fit(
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
    strategy: LoadedStrategy, estimator: str | None, fits: dict[pd.Timestamp, FitInputs], workers: Workers
) -> Iterator[tuple[pd.Timestamp, Prediction]]:
    """The cache is read and written here, not on the workers, which may be on other machines."""
    cache = strategy.context.cache
    keys = {date: fit_key(estimator, inputs) for date, inputs in fits.items()} if estimator else {}
    missing = []
    for date, inputs in fits.items():
        if keys and (stored := cache.get(keys[date])):
            yield date, stored
        else:
            missing.append(inputs)
    fitted = workers.map(partial(fit_and_predict, strategy), None, missing, "Fitting")
    for inputs, prediction in zip(missing, fitted, strict=True):
        if keys:
            cache.put(keys[inputs.today.date], prediction)
        yield inputs.today.date, prediction


def _scored(strategy: LoadedStrategy, decision: Decision, prediction: Prediction) -> Decision:
    assert decision.features is not None
    tickers = decision.features.index
    with strategy.fresh(decision.date) as user:
        returned = user.score_predictions(pd.DataFrame(prediction.values, tickers, prediction.columns))
        scores = clean_scores(returned, tickers, tickers)
    return replace(
        decision.scored(scores, strategy.context.seed),
        diagnostics=decision.diagnostics | user._diagnostics,
        importance=prediction.importance,
    )
