"""The walk forward of a learning strategy.

1. On days a `horizon` apart, the snapshot gives features, and the returns to the next such day give their labels.
2. On each quarterly decision day, a model is fitted on the last `train_quarters` quarters of labels that have ended.
3. That model scores the features of every decision until the next fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from backtester.config import Rebalance
from backtester.data.history import History
from backtester.diagnostics import GROUP, Diagnostics
from backtester.errors import InputError
from backtester.runtime.workers import Workers
from backtester.scoring.decision import Decision, Walk
from backtester.scoring.fitting import Examples, FitInputs, Prediction, estimator_key, fit_and_predict, prediction_key
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.schedule import Schedule
from backtester.scoring.strategy import Horizon, LearningStrategy, horizon_of
from backtester.scoring.timeline import Timeline
from backtester.scoring.validation import clean_features, clean_labels, clean_scores

MIN_TRAINING_QUARTERS = 4
# The schedule that examples follow, and how many of its days make a quarter.
_SPACING: dict[Horizon, tuple[Rebalance, int]] = {"quarter": ("quarterly", 1), "month": ("monthly", 3)}


def learn_and_score(
    strategy: LoadedStrategy,
    timeline: Timeline,
    dates: pd.DatetimeIndex,
    workers: Workers,
    may_start_later: bool,
) -> Walk:
    quarters = strategy.settings["train_quarters"]
    quarters = len(timeline.schedule.quarter_days) + MIN_TRAINING_QUARTERS if quarters == "all" else quarters
    with strategy.fresh() as user:  # first, so that a bad model is refused before the work
        model = user.estimator()
        estimator = None if strategy.probed else estimator_key(model, strategy.context)
        spacing, per_quarter = _SPACING[horizon_of(user)]
    usable = timeline.spaced(spacing).dates
    usable = usable[timeline.calendar.get_indexer(usable) >= strategy.history_days()]
    refits = {date: refit for date in dates if (refit := timeline.schedule.last_refit(date))}
    # The label clock: an example's label ends at the next example, so the latest one at a refit has none yet.
    windows = {refit: usable[usable <= refit][:-1][-quarters * per_quarter :] for refit in set(refits.values())}
    labelled = {earlier for window in windows.values() for earlier in window}
    needed = sorted(labelled.union(dates), reverse=not dates.is_monotonic_increasing)

    items = [(date, timeline.label_returns(spacing)[date] if date in labelled else None) for date in needed]
    task = partial(_describe, strategy, timeline.schedule)
    described = dict(zip(needed, workers.map(task, timeline.history, items, "Features"), strict=True))

    least = min(MIN_TRAINING_QUARTERS, quarters) * per_quarter
    fits: dict[object, FitInputs] = {}
    for date, refit in refits.items():
        training = [examples for earlier in windows[refit] if len((examples := described[earlier][1]).labels)]
        today = replace(described[date][1], labelled=np.empty(0, int), labels=np.empty(0))
        if len(training) >= least and today.values.size:
            # A model cannot score other columns than its own, so a day that has others needs a fit to match.
            fits.setdefault((refit, *today.columns), FitInputs(training, [])).days.append(today)
    ready = [day.date for inputs in fits.values() for day in inputs.days]
    dates = _from_first_fit(strategy, dates, ready, least, may_start_later)

    decisions = {date: described[date][0] for date in dates}
    for date, prediction in _predictions(strategy, estimator, list(fits.values()), workers):
        decisions[date] = _scored(strategy, decisions[date], prediction)
    earlier = [described[date][0] for date in windows[refits[dates[0]]] if date not in decisions]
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
    strategy: LoadedStrategy, estimator: str | None, fits: list[FitInputs], workers: Workers
) -> Iterator[tuple[pd.Timestamp, Prediction]]:
    """The cache is read and written here, not on the workers, which may be on other machines."""
    cache, keys, missing = strategy.context.cache, {}, []
    for training, days in fits:
        unknown = []
        for day in days:
            if estimator:
                keys[day.date] = prediction_key(estimator, training, day)
            if estimator and (stored := cache.get(keys[day.date])):
                yield day.date, stored
            else:
                unknown.append(day)
        if unknown:
            missing.append(FitInputs(training, unknown))
    fitted = workers.map(partial(fit_and_predict, strategy), None, missing, "Fitting")
    for inputs, predictions in zip(missing, fitted, strict=True):
        for day, prediction in zip(inputs.days, predictions, strict=True):
            if estimator:
                cache.put(keys[day.date], prediction)
            yield day.date, prediction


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
        coefficients=prediction.coefficients,
    )
