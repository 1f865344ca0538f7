"""A probe: some decisions made again in a fresh process, perhaps on data whose future has been changed."""

import os
from concurrent.futures import BrokenExecutor
from pickle import PicklingError
from typing import Literal, NamedTuple

import pandas as pd

from backtester.auditing.altered_future import scrambled
from backtester.auditing.opened_files import noting_files
from backtester.config import Config
from backtester.data.cutting import cut_off
from backtester.data.dataset import Dataset
from backtester.errors import InputError
from backtester.runtime.workers import Workers, end_with_parent
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.regimes import walk_regimes
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import score_dates


class Probe(NamedTuple):
    dates: pd.DatetimeIndex  # in the order visited
    future: Literal["intact", "cut off", "scrambled"] = "intact"


class Outcome(NamedTuple):
    scores: dict[pd.Timestamp, pd.Series]
    regimes: dict[pd.Timestamp, pd.Series]  # by the date after which the data were changed
    errors: dict[pd.Timestamp, str]
    files: set[str]  # that the strategy opened


def run_in_fresh_process(
    number: int, dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: Probe
) -> Outcome:
    from joblib.externals.loky import ProcessPoolExecutor

    environment = {"PYTHONHASHSEED": str(number + 1)}  # exposes a reliance on the order of a set
    with ProcessPoolExecutor(1, env=environment, initializer=end_with_parent, initargs=(os.getpid(),)) as process:
        try:
            return process.submit(_run, dataset, config, strategy, probe).result()
        except (PicklingError, BrokenExecutor) as error:
            raise InputError(
                f"{strategy.name} could not be run in a fresh process ({error}) Put it in a .py file, and audit that."
            ) from error


def _run(dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: Probe) -> Outcome:
    outcome, workers = Outcome({}, {}, {}, set()), Workers(jobs=1, quiet=True)

    def score(timeline: Timeline, dates: pd.DatetimeIndex) -> None:
        try:
            with noting_files(outcome.files):
                walk = score_dates(strategy, timeline, dates, workers)
            outcome.scores.update({decision.date: decision.scores for decision in walk.decisions})
        except InputError as error:
            outcome.scores.update(dict.fromkeys(dates, pd.Series()))
            outcome.errors.update(dict.fromkeys(dates, str(error)))

    if probe.future == "intact":
        score(Timeline(dataset, config), probe.dates)
        return outcome
    # Earliest first, so that the process has never held the true future of the date that it scores.
    for date in probe.dates.sort_values():
        altered = cut_off(dataset, date) if probe.future == "cut off" else scrambled(dataset, date, config.seed)
        timeline = Timeline(altered, config)
        refits = timeline.schedule.quarter_days
        if len(year := refits[refits <= date][-4:]):
            regimes = walk_regimes(timeline, year, strategy.context, workers, until=date)
            if regimes is not None:
                outcome.regimes[date] = regimes
        score(timeline, pd.DatetimeIndex([date]))
    return outcome
